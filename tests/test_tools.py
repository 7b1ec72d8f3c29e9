"""The benchmarks and the GPU check, as far as they run without a GPU. No time is asserted."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks import density, floors, gpu, hdbscan, hierarchy, kmeans, optima, shapes
from benchmarks.method import Options
from clumpd_kernels.cpu import NumpyBackend
from tests.samples import sample
from tools import gpu_check


def test_the_benchmarks_run_and_find_the_answers_right():
    arguments = "--backend", "numpy", "--scale", "0.002", "--rounds", "1"
    root = Path(__file__).parents[1]
    table = subprocess.check_output([sys.executable, "-m", "benchmarks", *arguments], cwd=root)
    for work in "k-means, ", "DBSCAN, ", "HDBSCAN, ", "Ward linkage, ", "POST /v1/dbscan, ":
        assert f"| {work}" in table.decode()


@pytest.mark.parametrize(
    "suite", [kmeans, density, hdbscan, hierarchy], ids=lambda suite: suite.__name__
)
def test_the_gpu_benchmarks_run_on_the_host(suite, host_backend, monkeypatch):
    monkeypatch.setattr(gpu, "installed", lambda _: False)
    monkeypatch.setattr(floors, "installed", lambda _: False)
    monkeypatch.setattr(floors, "_COPIED_CELLS", 1000)
    rows = list(suite.rows(Options(host_backend, seed=0, scale=1e-5, rounds=1)))
    assert all(row.right for row in rows)
    assert sum("floor" in row.cells()[-1] for row in rows) >= len(suite.ON_GPU)


@pytest.mark.parametrize(("best", "reached"), [("1.0e+00", 100), ("9.9e-01", 0)])
def test_optima_are_counted_against_the_folders_table(tmp_path, best, reached):
    (tmp_path / "sipu").mkdir()
    np.savetxt(tmp_path / "sipu" / "pairs.data.gz", [[0, 0], [0, 1], [9, 0], [9, 1]])
    (tmp_path / "SOURCES.md").write_text(
        f"| sipu/pairs | 4 | 2 | 2 |\n| sipu/pairs | 2 | {best} | - |"
    )
    (row,) = optima.rows(Options(NumpyBackend(), seed=0, scale=1, rounds=1, sets=tmp_path))
    assert (row.check.split()[0], row.right) == (str(reached), bool(reached))


def test_the_shapes_that_the_folder_has_are_run(tmp_path):
    (tmp_path / "fcps").mkdir()
    np.savetxt(tmp_path / "fcps" / "lsun.data.gz", sample("blobs", 300, 2))
    rows = shapes.rows(Options(NumpyBackend(), seed=0, scale=0.01, rounds=1, sets=tmp_path))
    assert [(row.work.split(",")[0], row.right) for row in rows] == [("DBSCAN", 1), ("HDBSCAN", 1)]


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
