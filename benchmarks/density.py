"""DBSCAN."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from sklearn.metrics import pairwise_distances

import clumpd
from benchmarks import floors, gpu
from benchmarks.data import Table
from benchmarks.method import OURS, Options, Row, Runs, installed, peak_bytes, race, shape_of
from clumpd.tables.metrics import EARTH_RADIUS_KM
from clumpd_kernels import Array


@dataclass(frozen=True)
class Case:
    table: Table
    eps: float | None = None
    """By default the median distance to the twentieth neighbour."""
    metric: str = "euclidean"
    min_samples: int = 10
    pairs_fit: bool = True
    """In memory, as scikit-learn needs them to."""
    outlier: bool = False
    """Whether the last row is moved to 1e15."""


ON_CPU = [
    Case(Table("blobs", 1_000_000, 2)),
    Case(Table("blobs", 500_000, 3)),
    Case(Table("cities"), 10, "haversine"),
    Case(Table("blobs", 200_000, 6)),
    Case(Table("blobs", 50_000, 16)),
    Case(Table("gaussian", 50_000, 16)),
    Case(Table("blobs", 30_000, 128), metric="cosine"),
    Case(Table("blobs", 20_000, 16), metric="manhattan"),
    Case(Table("digits"), 20.5),
    Case(Table("blobs", 1_000_000, 2), pairs_fit=False, outlier=True),
    Case(Table("gaussian", 4_000_000, 2), 0.3, pairs_fit=False),
    Case(Table("gaussian", 1_000_000, 2), 100, pairs_fit=False),
    Case(Table("equal", 1_000_000, 2), 1, pairs_fit=False),
    Case(Table("gaussian", 1_000_000, 16), 100, pairs_fit=False),
    Case(Table("equal", 1_000_000, 16), 1, pairs_fit=False),
]
ON_GPU = [
    Case(Table("gaussian", 10_000_000, 2, "float32"), 0.3, min_samples=5),
    Case(Table("blobs", 10_000_000, 2, "float32")),
    Case(Table("blobs", 10_000_000, 3, "float32")),
    Case(Table("blobs", 1_000_000, 16, "float32")),
    Case(Table("gaussian", 1_000_000, 16, "float32")),
    Case(Table("blobs", 1_000_000, 128, "float32"), metric="cosine"),
    Case(Table("gaussian", 1_000_000, 128, "float32"), metric="cosine"),
    Case(Table("blobs", 10_000_000, 2, "float32"), outlier=True),
    Case(Table("equal", 1_000_000, 16, "float32"), 1),
]

_PROBES = 31
_IN_SCIPY: dict[str, Any] = {"euclidean": "euclidean", "manhattan": "cityblock", "cosine": "cosine"}


def rows(options: Options) -> Iterator[Row]:
    for case in ON_GPU if options.on_gpu else ON_CPU:
        yield row(case, options.load(case.table), options)


def row(case: Case, points: Array, options: Options) -> Row:
    backend = options.backend
    if case.outlier:
        points[-1] = 1e15
    probes = _distances(points[:_PROBES], points, case.metric)
    eps = case.eps or float(f"{np.median(np.partition(probes, 20)[:, 20]):.3g}")
    placed, given = backend.xp.asarray(points), (eps, case.min_samples, case.metric)
    ours = partial(
        clumpd.dbscan,
        placed,
        eps=eps,
        min_samples=case.min_samples,
        metric=case.metric,
        backend=backend,
    )
    peers = gpu.dbscan_peers(placed, *given) if options.on_gpu else _cpu_peers(points, eps, case)
    seconds, answers, notes = race({OURS: ours, **peers}, options)

    result = answers.pop(OURS)
    labels, core = backend.to_host(result.labels), backend.to_host(result.core)
    right = all(
        _probe_holds(probe, probes[probe], eps, case.min_samples, labels, core)
        for probe in range(_PROBES)
    )
    for name, answer in answers.items():
        theirs = gpu.to_host(answer, backend).ravel()
        differ = np.count_nonzero((theirs < 0) != (labels < 0))
        pairings = len(np.unique(theirs[core].astype(np.int64) << 32 | labels[core]))
        same = not differ and pairings == len(np.unique(theirs[core])) == result.n_clusters
        right &= same or name != "scikit-learn"
        notes.append(f"equal to {name}'s" if same else f"{name} differs ({differ:,} noise rows)")
    notes.append(cost(ours, points, options))
    work = [shape_of(case.table, points), case.metric, f"eps {eps:.3g}"]
    work = [part for part in work if part != "euclidean"] + ["one outlier"] * case.outlier
    return Row(f"DBSCAN, {', '.join(work)}", seconds, "probes hold", right, notes)


def cost(run: Callable[[], object], points: Array, options: Options) -> str:
    if not options.on_gpu:
        return f"peak {peak_bytes(run) / 1e6:,.0f} MB"
    n, width = points.shape
    return floors.floor(options.backend, points.nbytes, n * n * width / 2 if width > 8 else 0)


def _distances(some: Array, points: Array, metric: str) -> Array:
    some, points = some.astype(np.float64), points.astype(np.float64)
    if metric != "haversine":
        return cdist(some, points, _IN_SCIPY[metric])
    angles = pairwise_distances(np.radians(some), np.radians(points), metric)
    return np.asarray(angles * EARTH_RADIUS_KM)


def _probe_holds(
    row: int, distances: Array, eps: float, min_samples: int, labels: Array, core: Array
) -> bool:
    """The definition of DBSCAN at one row, by brute force."""
    near = distances <= eps
    cores = np.flatnonzero(near & core)
    if near.sum() >= min_samples:
        return bool(core[row] and (labels[cores] == labels[row]).all())
    nearest = cores[distances[cores] == distances[cores].min(initial=np.inf)]
    return bool(not core[row] and labels[row] in (labels[nearest] if len(cores) else [-1]))


def _cpu_peers(points: Array, eps: float, case: Case) -> Runs:
    on_globe = case.metric == "haversine"
    eps = eps / EARTH_RADIUS_KM if on_globe else eps

    def scikit_learn() -> Array:
        model = DBSCAN(eps, min_samples=case.min_samples, metric=case.metric, n_jobs=-1)
        return np.asarray(model.fit_predict(np.radians(points) if on_globe else points))

    def dbscan() -> Array:
        from dbscan import DBSCAN as parallel_dbscan

        placed, reach = (
            (_unit_vectors(points), 2 * math.sin(eps / 2)) if on_globe else (points, eps)
        )
        return np.asarray(parallel_dbscan(placed, eps=reach, min_samples=case.min_samples)[0])

    runs = {"scikit-learn": scikit_learn} if case.pairs_fit else {}
    suits_dbscan = points.shape[1] <= 3 and not case.outlier and installed("dbscan")
    return {**runs, "dbscan": dbscan} if suits_dbscan else runs


def _unit_vectors(degrees: Array) -> Array:
    latitude, longitude = np.radians(degrees).T
    ring = np.cos(latitude)
    return np.stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)], axis=1)
