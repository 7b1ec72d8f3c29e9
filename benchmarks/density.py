"""DBSCAN."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN

import clumpd
from benchmarks import floors, gpu
from benchmarks.data import Table
from benchmarks.method import OURS, Options, Row, Runs, installed, peak_bytes, race, shape_of
from clumpd_kernels import Array

# With no eps, it is the median distance to the twentieth neighbour.
ON_CPU: list[tuple[Table, float | None]] = [
    (Table("blobs", 1_000_000, 2), None),
    (Table("blobs", 500_000, 3), None),
    (Table("blobs", 200_000, 6), None),
    (Table("blobs", 50_000, 16), None),
    (Table("gaussian", 50_000, 16), None),
    (Table("blobs", 30_000, 128), None),
    (Table("cities"), 0.1000001),
    (Table("digits"), 20.5),
]
TOO_DENSE_FOR_SCIKIT_LEARN = [(Table("gaussian", n, 2), 0.3) for n in (400_000, 4_000_000)]
ON_GPU: list[tuple[Table, float | None]] = [
    (Table("gaussian", 10_000_000, 2, "float32"), 0.3),
    (Table("blobs", 10_000_000, 2, "float32"), None),
    (Table("blobs", 10_000_000, 3, "float32"), None),
    (Table("blobs", 1_000_000, 16, "float32"), None),
    (Table("blobs", 1_000_000, 128, "float32"), None),
]

_MIN_SAMPLES = 10
_PROBES = 31


def rows(options: Options) -> Iterator[Row]:
    for table, eps in ON_GPU if options.on_gpu else ON_CPU + TOO_DENSE_FOR_SCIKIT_LEARN:
        yield _row(table, eps, options)


def _row(table: Table, eps: float | None, options: Options) -> Row:
    backend, points = options.backend, options.load(table)
    probes = cdist(points[:_PROBES], points)
    eps = eps or float(f"{np.median(np.partition(probes, 20)[:, 20]):.3g}")
    placed = backend.xp.asarray(points)
    ours = partial(clumpd.dbscan, placed, eps=eps, min_samples=_MIN_SAMPLES, backend=backend)
    if options.on_gpu:
        peers = gpu.dbscan_peers(placed, eps, _MIN_SAMPLES)
    else:
        peers = _cpu_peers(points, eps, (table, eps) not in TOO_DENSE_FOR_SCIKIT_LEARN)
    seconds, answers, notes = race({OURS: ours, **peers}, options)

    result = answers.pop(OURS)
    labels, core = backend.to_host(result.labels), backend.to_host(result.core)
    right = all(_probe_holds(row, probes[row], eps, labels, core) for row in range(_PROBES))
    for name, answer in answers.items():
        theirs = gpu.to_host(answer, backend).ravel()
        differ = np.count_nonzero((theirs < 0) != (labels < 0))
        pairings = len(np.unique(theirs[core].astype(np.int64) << 32 | labels[core]))
        same = not differ and pairings == len(np.unique(theirs[core])) == result.n_clusters
        right &= same or name != "scikit-learn"
        notes.append(f"equal to {name}'s" if same else f"{name} differs ({differ:,} noise rows)")
    notes.append(
        floors.floor(backend, points.nbytes)
        if options.on_gpu
        else f"peak {peak_bytes(ours) / 1e6:,.0f} MB"
    )
    work = f"DBSCAN, {shape_of(table, points)}, eps {eps:.3g}"
    return Row(work, seconds, "probes hold", right, notes)


def _probe_holds(row: int, distances: Array, eps: float, labels: Array, core: Array) -> bool:
    """The definition of DBSCAN at one row, by brute force."""
    near = distances <= eps
    cores = np.flatnonzero(near & core)
    if near.sum() >= _MIN_SAMPLES:
        return bool(core[row] and (labels[cores] == labels[row]).all())
    nearest = cores[distances[cores] == distances[cores].min(initial=np.inf)]
    return bool(not core[row] and labels[row] in (labels[nearest] if len(cores) else [-1]))


def _cpu_peers(points: Array, eps: float, pairs_fit: bool) -> Runs:
    def dbscan() -> Array:
        from dbscan import DBSCAN as parallel_dbscan

        return np.asarray(parallel_dbscan(points, eps=eps, min_samples=_MIN_SAMPLES)[0])

    model = DBSCAN(eps, min_samples=_MIN_SAMPLES, n_jobs=-1)
    runs = {"scikit-learn": lambda: model.fit_predict(points)} if pairs_fit else {}
    return {**runs, "dbscan": dbscan} if points.shape[1] <= 3 and installed("dbscan") else runs
