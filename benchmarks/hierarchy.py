"""Agglomerative clustering: the whole tree, and for clumpd its cut too."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.cluster.hierarchy import linkage as scipy_linkage

import clumpd
from benchmarks import floors, gpu
from benchmarks.data import Table
from benchmarks.method import OURS, Options, Row, Runs, installed, race, shape_of
from clumpd.algorithms.hierarchy.tree import Linkage
from clumpd_kernels import Array

_LINKAGES: list[Linkage] = ["single", "complete", "average", "ward"]
_BY_VECTORS: list[Linkage] = ["single", "ward"]

ON_CPU = [
    *((Table("blobs", 20_000, 16), linkage) for linkage in _LINKAGES),
    *((Table("gaussian", 10_000, 128), linkage) for linkage in _LINKAGES),
    *((Table("blobs", 50_000, 2), linkage) for linkage in _BY_VECTORS),
    *((Table("blobs", 1_000_000, 2), linkage) for linkage in _BY_VECTORS),
]
ON_GPU = [
    *((Table("gaussian", 20_000, 32, "float32"), linkage) for linkage in _LINKAGES[1:3]),
    *((Table("gaussian", 100_000, 32, "float32"), linkage) for linkage in _BY_VECTORS),
    *((Table("blobs", 1_000_000, 2, "float32"), linkage) for linkage in _BY_VECTORS),
]

_MOST_FOR_A_MATRIX = 30_000
_MOST_FOR_QUADRATIC_TIME = 100_000
_CHECKED_ROWS = 3000


def rows(options: Options) -> Iterator[Row]:
    for table, linkage in ON_GPU if options.on_gpu else ON_CPU:
        yield _row(table, linkage, options)


def _row(table: Table, linkage: Linkage, options: Options) -> Row:
    backend, points = options.backend, options.load(table)
    placed = backend.xp.asarray(points)

    def ours(rows: Array) -> Array:
        result = clumpd.agglomerative(rows, linkage=linkage, n_clusters=8, backend=backend)
        return result.dendrogram.merges

    peers = (gpu.linkage_peers if options.on_gpu else _cpu_peers)(points, linkage)
    seconds, answers, notes = race({OURS: partial(ours, placed), **peers}, options)

    merges, part = backend.to_host(answers.pop(OURS)), points[:_CHECKED_ROWS]
    right = _same_tree(ours(part), scipy_linkage(part, linkage))
    for name, answer in answers.items():
        theirs = gpu.to_host(answer, backend)
        error = np.abs(theirs[:, 2] - merges[:, 2]).max() / merges[-1, 2]
        same = _same_tree(merges, theirs)
        right &= same or name != "SciPy"
        notes.append(f"equal to {name}'s" if same else f"{name}'s heights differ by {error:.0e}")
    if options.on_gpu:
        matrix_bytes = 0 if linkage in _BY_VECTORS else 8 * len(points) ** 2
        notes.append(floors.floor(backend, points.nbytes + matrix_bytes))
    work = f"{linkage.capitalize()} linkage, {shape_of(table, points)}"
    return Row(work, seconds, f"{len(part):,} rows give SciPy's tree", right, notes)


def _same_tree(ours: Array, theirs: Array) -> bool:
    same_merges = (ours[:, [0, 1, 3]] == theirs[:, [0, 1, 3]]).all()
    return bool(same_merges and np.allclose(ours[:, 2], theirs[:, 2], rtol=1e-9, atol=0))


def _cpu_peers(points: Array, linkage: Linkage) -> Runs:
    """fastcluster runs on the vectors where it can, and otherwise on a matrix."""
    runs = {}
    if len(points) <= _MOST_FOR_A_MATRIX:
        runs["SciPy"] = partial(scipy_linkage, points, linkage)
    if installed("fastcluster") and len(points) <= _MOST_FOR_QUADRATIC_TIME:
        import fastcluster

        form = fastcluster.linkage_vector if linkage in _BY_VECTORS else fastcluster.linkage
        runs["fastcluster"] = partial(form, points, linkage)
    return runs
