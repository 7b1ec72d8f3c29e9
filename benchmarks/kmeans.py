"""k-means from the same start, and default against default."""

import statistics
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin

import clumpd
from benchmarks import floors, gpu
from benchmarks.data import Table
from benchmarks.method import OURS, Options, Row, Runs, installed, peak_bytes, race, shape_of
from clumpd.algorithms.kmeans.kmeans import KMeansResult
from clumpd_kernels import Array

ON_CPU = [
    (Table("blobs", 1_000_000, 2), 16),
    (Table("blobs", 1_000_000, 16), 64),
    (Table("blobs", 200_000, 128), 256),
    (Table("blobs", 50_000, 768), 256),
]
ALSO_ON_CPU = [
    (Table("gaussian", 200_000, 128, "float32"), 256),
    (Table("cities"), 100),
    (Table("digits"), 10),
]
ON_GPU = [
    (Table("blobs", 10_000_000, 2, "float32"), 16),
    (Table("blobs", 1_000_000, 16, "float32"), 64),
    (Table("blobs", 1_000_000, 128, "float32"), 1024),
    (Table("gaussian", 1_000_000, 128, "float32"), 4096),
    (Table("blobs", 1_000_000, 768, "float32"), 1024),
]
BY_DEFAULT_ON_GPU = [
    (Table(kind, 10_000_000, 128, "float32"), 1024) for kind in ("blobs", "gaussian")
]

_CHECKED_AT_ONCE = 2**17
_PASSES = 20


def rows(options: Options) -> Iterator[Row]:
    if options.on_gpu:
        yield from _with_mean([_from_the_same_start(*work, options) for work in ON_GPU])
        yield _full_passes(*ON_GPU[0], options)
        yield from (_by_default(*work, options) for work in BY_DEFAULT_ON_GPU)
        return
    for row in _from_the_same_start, _by_default:
        yield from _with_mean([row(*work, options) for work in ON_CPU])
        yield from (row(*work, options) for work in ALSO_ON_CPU)


def _with_mean(rows: list[Row]) -> list[Row]:
    """Then the geometric means of their times, and of each one's fastest peer's."""
    medians = [{name: statistics.median(t) for name, t in row.seconds.items()} for row in rows]
    for times in medians:
        if len(times) > 2:
            times["the fastest"] = min(time for name, time in times.items() if name != OURS)
    names = [name for name in medians[0] if all(name in times for times in medians)]
    means = {name: [statistics.geometric_mean(times[name] for times in medians)] for name in names}
    return [*rows, Row(f"Geometric mean of those {len(rows)}", means, "", True)]


def _from_the_same_start(table: Table, k: int, options: Options) -> Row:
    backend, points, n_iter = options.backend, options.load(table), 25 if options.on_gpu else 100
    start = points[: min(k, len(points) // 4)] + np.float32(1e-3)  # Off any grid, so nothing ties.
    placed = backend.xp.asarray(points)
    ours = partial(clumpd.kmeans, placed, init=start, max_iter=n_iter, tol=0, backend=backend)
    peers = (gpu.kmeans_peers if options.on_gpu else _cpu_peers)(placed, start, ours().n_iter)
    seconds, answers, notes = race({OURS: ours, **peers}, options)

    result = answers.pop(OURS).with_arrays(backend.to_host)
    for name, theirs in answers.items():
        differ = np.count_nonzero(gpu.to_host(theirs, backend).ravel() != result.labels)
        notes.append(f"{differ:,} of {name}'s differ" if differ else f"equal to {name}'s")
    notes.append(_floor(points, result, options))
    work = f"k-means, {shape_of(table, points)} {points.dtype}, k={len(start)}"
    check = f"{result.n_iter} iterations; labels are float64's"
    return Row(work, seconds, check, _is_float64s(points, result.centroids, result.labels), notes)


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
    backend, points, seed = options.backend, options.load(table), options.seed
    placed, k = backend.xp.asarray(points), min(k, len(points) // 4)
    ours = partial(clumpd.kmeans, placed, n_clusters=k, random_state=seed, backend=backend)
    model = KMeans(k, random_state=seed)
    peers: Runs = {} if options.on_gpu else {"scikit-learn": partial(model.fit, points)}
    seconds, answers, notes = race({OURS: ours, **peers}, options)

    result = answers[OURS].with_arrays(backend.to_host)
    if options.on_gpu:
        notes += [f"{result.n_iter} iterations", _floor(points, result, options)]
    else:
        theirs = ((points - model.cluster_centers_[model.labels_].astype(np.float64)) ** 2).sum()
        notes.append(f"inertia {result.inertia / theirs:.4f} of theirs")
        notes.append(f"peak {peak_bytes(ours) / points.nbytes:.1f} × the data")
    work = f"k-means by default, {shape_of(table, points)} {points.dtype}, k={k}"
    right = _is_float64s(points, result.centroids, result.labels)
    return Row(work, seconds, "labels are float64's", right, notes)


def _full_passes(table: Table, k: int, options: Options) -> Row:
    """The search alone. With so few centres it keeps no bounds, and examines every row."""
    backend, points = options.backend, options.load(table)
    centres = points[:k].astype(np.float64)
    search, placed = backend.centre_search(backend.xp.asarray(points)), backend.xp.asarray(centres)
    runs = {OURS: lambda: [search.nearest(placed) for _ in range(_PASSES)][-1]}
    seconds, answers, notes = race(runs, options)
    labels = backend.to_host(answers[OURS])
    rate = _PASSES * (points.nbytes + labels.nbytes) / statistics.median(seconds[OURS])
    notes.append(f"{rate / floors.copy_rate(backend.xp):.0%} of the copy rate")
    work = f"{_PASSES} full passes, {shape_of(table, points)} {points.dtype}, k={k}"
    return Row(work, seconds, "labels are float64's", _is_float64s(points, centres, labels), notes)


def _floor(points: Array, result: KMeansResult, options: Options) -> str:
    """For a search that examines every row in every pass, as float32."""
    cells = points.size * (result.n_iter + 1)
    return floors.floor(options.backend, 4 * cells, cells * result.n_clusters)


def _is_float64s(points: Array, centres: Array, labels: Array) -> bool:
    """For every row, by float64 products, and by differences where those disagree."""
    for start in range(0, len(points), _CHECKED_AT_ONCE):
        some, found = (whole[start : start + _CHECKED_AT_ONCE] for whole in (points, labels))
        doubtful = pairwise_distances_argmin(some.astype(np.float64), centres) != found
        if (cdist(some[doubtful], centres).argmin(axis=1) != found[doubtful]).any():
            return False
    return True
