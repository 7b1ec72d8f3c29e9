"""k-means from the same start, and default against default."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

import clumpd
from benchmarks import gpu
from benchmarks.data import Table
from benchmarks.method import OURS, Options, Row, Runs, installed, race, shape_of
from clumpd_kernels import Array

ON_CPU = [
    (Table("blobs", 1_000_000, 2), 16),
    (Table("blobs", 1_000_000, 16), 64),
    (Table("blobs", 200_000, 128), 256),
    (Table("blobs", 50_000, 768), 256),
    (Table("gaussian", 1_000_000, 16), 64),
    (Table("gaussian", 200_000, 128, "float32"), 256),
    (Table("cities"), 100),
    (Table("digits"), 10),
]
BY_DEFAULT = [(Table("blobs", 1_000_000, 2), 16), (Table("blobs", 200_000, 128), 64), ON_CPU[-2]]
ON_GPU = [
    (Table("blobs", 10_000_000, 2, "float32"), 16),
    (Table("blobs", 1_000_000, 16, "float32"), 64),
    (Table("blobs", 1_000_000, 128, "float32"), 1024),
    (Table("gaussian", 1_000_000, 128, "float32"), 4096),
    (Table("blobs", 1_000_000, 768, "float32"), 1024),
]

_CHECKED_ROWS = 2000


def rows(options: Options) -> Iterator[Row]:
    for table, k in ON_GPU if options.on_gpu else ON_CPU:
        yield _from_the_same_start(table, k, options)
    for table, k in [] if options.on_gpu else BY_DEFAULT:
        yield _by_default(table, k, options)


def _from_the_same_start(table: Table, k: int, options: Options) -> Row:
    backend, points, n_iter = options.backend, options.load(table), 25 if options.on_gpu else 20
    start = points[: min(k, len(points) // 4)] + np.float32(1e-3)  # Off any grid, so nothing ties.
    placed = backend.xp.asarray(points)
    peers = (gpu.kmeans_peers if options.on_gpu else _cpu_peers)(placed, start, n_iter)
    ours = partial(clumpd.kmeans, placed, init=start, max_iter=n_iter, tol=0, backend=backend)
    seconds, answers, notes = race({OURS: ours, **peers}, options)

    result = answers.pop(OURS)
    labels, sample = backend.to_host(result.labels), slice(0, _CHECKED_ROWS)
    nearest = cdist(points[sample], backend.to_host(result.centroids)).argmin(axis=1)
    for name, theirs in answers.items():
        differ = np.count_nonzero(gpu.to_host(theirs, backend).ravel() != labels)
        notes.append(f"{differ:,} of {name}'s differ" if differ else f"equal to {name}'s")
    if options.on_gpu:
        passes = result.n_iter + 1
        notes.append(gpu.floor(backend, points.nbytes * passes, points.size * len(start) * passes))
    work = f"k-means, {shape_of(table, points)} {points.dtype}, k={len(start)}"
    return Row(work, seconds, "labels are float64's", (nearest == labels[sample]).all(), notes)


def _cpu_peers(points: Array, start: Array, n_iter: int) -> Runs:
    def faiss() -> Array:
        from faiss import Kmeans

        single = points.astype(np.float32, copy=False)
        model = Kmeans(points.shape[1], len(start), niter=n_iter, max_points_per_centroid=10**6)
        model.cp.min_points_per_centroid = 1
        model.train(single, init_centroids=start.astype(np.float32))
        return np.asarray(model.assign(single)[1])

    model = KMeans(len(start), init=start, max_iter=n_iter, tol=0)
    runs = {"scikit-learn": lambda: model.fit_predict(points)}
    return {**runs, "faiss": faiss} if installed("faiss") else runs


def _by_default(table: Table, k: int, options: Options) -> Row:
    points, seed = options.load(table), options.seed
    runs: Runs = {
        OURS: lambda: clumpd.kmeans(points, n_clusters=k, random_state=seed, backend="numpy"),
        "scikit-learn": lambda: KMeans(k, random_state=seed).fit(points),
    }
    seconds, answers, notes = race(runs, options)
    ours, theirs = answers[OURS], answers["scikit-learn"]
    inertia = ((points - ours.centroids[ours.labels]) ** 2).sum()
    check = (
        f"inertia {inertia / theirs.inertia_:.3f} of theirs, "
        f"after {ours.n_iter} iterations to their {theirs.n_iter_}"
    )
    work = f"k-means by default, {shape_of(table, points)}, k={k}"
    return Row(work, seconds, check, np.isclose(inertia, ours.inertia, rtol=1e-9), notes)
