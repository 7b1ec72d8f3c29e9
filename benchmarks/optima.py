"""How often the default k-means request reaches the best known inertia of a published set.

The folder holds `sipu/NAME.data.gz` from Gagolewski's clustering-data-v1, and a SOURCES.md with a
table whose rows start `| sipu/NAME | k | best inertia |`.
"""

import re
import time
from collections.abc import Callable, Iterator

import numpy as np
from sklearn.cluster import KMeans

import clumpd
from benchmarks.method import OURS, Options, Row
from clumpd_kernels import Array

_BEST = re.compile(r"^\| (sipu/\w+) \| (\d+) \| (\d\.\d+e[+-]\d+) \|", re.MULTILINE)
_SEEDS = 100
_NEAR = 1.001
_OFTEN = 0.95


def rows(options: Options) -> Iterator[Row]:
    if options.sets:
        for name, k, best in _BEST.findall((options.sets / "SOURCES.md").read_text("utf-8")):
            points = np.loadtxt(options.sets / f"{name}.data.gz")
            yield _row(name, points, int(k), float(best), options)


def _row(name: str, points: Array, k: int, best: float, options: Options) -> Row:
    def ours(seed: int) -> float:
        return clumpd.kmeans(
            points, n_clusters=k, random_state=seed, backend=options.backend
        ).inertia

    runs: dict[str, Callable[[int], float]] = {
        OURS: ours,
        "scikit-learn": lambda seed: KMeans(k, random_state=seed).fit(points).inertia_,
    }
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    successes = dict.fromkeys(runs, 0)
    for contestant, run in runs.items():
        for seed in range(options.seed * _SEEDS, (options.seed + 1) * _SEEDS):
            started = time.perf_counter()
            successes[contestant] += run(seed) <= best * _NEAR
            seconds[contestant].append(time.perf_counter() - started)
    check = f"{successes[OURS]} of {_SEEDS} seeds within {_NEAR - 1:.1%}"
    notes = [f"scikit-learn {successes['scikit-learn']}"]
    work = f"{name}, {len(points):,} rows, k={k}"
    return Row(work, seconds, check, successes[OURS] >= _OFTEN * _SEEDS, notes)
