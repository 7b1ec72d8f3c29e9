"""The benchmarks and the GPU check, as far as they run without a GPU. No time is asserted."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import density, gpu, hierarchy, kmeans
from benchmarks.method import Options
from tools import gpu_check


def test_the_benchmarks_run_and_find_the_answers_right():
    arguments = "--backend", "numpy", "--scale", "0.002", "--rounds", "1"
    root = Path(__file__).parents[1]
    table = subprocess.check_output([sys.executable, "-m", "benchmarks", *arguments], cwd=root)
    for work in "k-means, ", "DBSCAN, ", "Ward linkage, ", "POST /v1/dbscan, ":
        assert f"| {work}" in table.decode()


@pytest.mark.parametrize("suite", [kmeans, density, hierarchy], ids=lambda suite: suite.__name__)
def test_the_gpu_benchmarks_run_on_the_host(suite, host_backend, monkeypatch):
    monkeypatch.setattr(gpu, "installed", lambda _: False)
    monkeypatch.setattr(gpu, "_COPIED_CELLS", 1000)
    rows = list(suite.rows(Options(host_backend, seed=0, scale=1e-5, rounds=1)))
    assert [row.right for row in rows] == [True] * len(suite.ON_GPU)
    assert all("floor" in row.cells()[-1] for row in rows)


def test_the_gpu_check_gathers_every_outcome_in_one_table():
    def python(code, seconds=60):
        return gpu_check.run([sys.executable, "-c", code], seconds)

    outcomes = {
        "tests": python("import clumpd; print('9 passed in 1s')"),
        "memcheck": python("print('== ERROR SUMMARY: 2 errors'); exit(1)"),
        "racecheck": gpu_check.run(["no-such-sanitizer"], 60),
        "benchmarks": python("print('| Work |\\n| --- |\\n| DBSCAN | 1 s | | right |')"),
        "endless": python("import time; time.sleep(600)", seconds=0.2),
    }
    assert [row.split("|")[-2].strip() for row in gpu_check.table(outcomes)[2:]] == [
        "passed; 9 passed in 1s",
        "FAILED; ERROR SUMMARY: 2 errors",
        "FAILED; no-such-sanitizer is not installed",
        "passed",
        "right",
        "OUT OF TIME",
    ]
