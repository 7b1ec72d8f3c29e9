"""HDBSCAN, with scikit-learn's defaults."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score

import clumpd
from benchmarks import gpu
from benchmarks.data import Table
from benchmarks.density import cost
from benchmarks.method import OURS, Options, Row, Runs, installed, race, shape_of
from clumpd_kernels import Array

ON_CPU = [
    Table("blobs", 100_000, 2),
    Table("blobs", 30_000, 8),
    Table("blobs", 10_000, 128),
    Table("blobs", 1_000_000, 2),
]
ON_GPU = [Table("blobs", 1_000_000, 8, "float32"), Table("gaussian", 1_000_000, 8, "float32")]

_MOST_FOR_SCIKIT_LEARN = 100_000
_CHECKED_ROWS = 3000


def rows(options: Options) -> Iterator[Row]:
    for table in ON_GPU if options.on_gpu else ON_CPU:
        yield row(table, options.load(table), 5, options)


def row(table: Table, points: Array, min_cluster_size: int, options: Options) -> Row:
    backend = options.backend
    placed = backend.xp.asarray(points)
    ours = partial(clumpd.hdbscan, placed, min_cluster_size=min_cluster_size, backend=backend)
    peers = (gpu.hdbscan_peers if options.on_gpu else _cpu_peers)(points, min_cluster_size)
    seconds, answers, notes = race({OURS: ours, **peers}, options)

    labels = backend.to_host(answers.pop(OURS).labels)
    notes += [
        f"ARI {adjusted_rand_score(labels, theirs):.4f} with {name}"
        for name, theirs in answers.items()
    ]
    # With min_samples=2 no core distance exceeds an edge, so distinct distances leave no ties.
    some = points[:_CHECKED_ROWS].astype(np.float64)
    some += np.random.default_rng(options.seed).normal(size=some.shape) * 1e-6
    found = clumpd.hdbscan(some, min_cluster_size=min_cluster_size, min_samples=2, backend=backend)
    expected = HDBSCAN(min_cluster_size, 2, copy=True).fit(some)
    right = adjusted_rand_score(found.labels, expected.labels_) == 1
    right &= np.allclose(found.probabilities, expected.probabilities_)
    work, check = f"HDBSCAN, {shape_of(table, points)}", "equal to scikit-learn's without ties"
    return Row(work, seconds, check, right, [*notes, cost(ours, points, options)])


def _cpu_peers(points: Array, min_cluster_size: int) -> Runs:
    def hdbscan() -> Array:
        from hdbscan import HDBSCAN as BoruvkaHdbscan

        # Its min_samples leaves out the point itself.
        model = BoruvkaHdbscan(
            min_cluster_size, min_cluster_size - 1, approx_min_span_tree=False, core_dist_n_jobs=-1
        )
        return np.asarray(model.fit_predict(points))

    model = HDBSCAN(min_cluster_size, n_jobs=-1, copy=True)
    runs: Runs = {"scikit-learn": partial(model.fit_predict, points), "hdbscan": hdbscan}
    wanted = {
        "scikit-learn": len(points) <= _MOST_FOR_SCIKIT_LEARN,
        "hdbscan": installed("hdbscan"),
    }
    return {name: run for name, run in runs.items() if wanted[name]}
