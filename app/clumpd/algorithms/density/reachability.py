"""The single-linkage tree of mutual reachability: a distance, raised to both core distances."""

from typing import NamedTuple

import numpy as np

from clumpd.algorithms.density.core_distances import squared_core_distances
from clumpd.algorithms.hierarchy.dendrogram import linkage_matrix
from clumpd.algorithms.hierarchy.duplicates import without_duplicates
from clumpd.algorithms.hierarchy.spanning import spanning_tree
from clumpd_kernels import Array, Backend, Edges, Norm, Quota


class Reachability(NamedTuple):
    """A leaf is a set of equal rows. Heights are in the points' norm."""

    leaf_of_row: Array
    leaf_sizes: Array
    core_distances: Array
    merges: Array


def reachability(points: Array, norm: Norm, min_samples: int, backend: Backend) -> Reachability:
    """Many edges tie, and ties go by leaf number. So leaves are numbered by their coordinates,
    and the order of the rows does not matter."""
    xp = backend.xp
    rows, sets, _ = without_duplicates(points, backend)
    n, order = len(rows), _by_coordinates(points, rows, backend)
    leaf_of_set, sizes = xp.empty(n, np.int32), xp.zeros(n, np.int32)
    leaf_of_set[order] = xp.arange(n, dtype=np.int32)
    xp.add.at(sizes, leaf := leaf_of_set[sets], 1)

    weights = None if n == len(points) else xp.minimum(sizes, min_samples).astype(np.int64)
    index = backend.index(points[rows[order]], norm)
    core = xp.sqrt(squared_core_distances(index, n, Quota(min_samples, weights), backend))
    rounds = [Edges(sizes[:0], sizes[:0], core[:0]), *spanning_tree(index, core, backend)]
    edges = Edges(*map(xp.concatenate, zip(*rounds, strict=True)))
    return Reachability(leaf, sizes, core, linkage_matrix(edges, backend, sizes))


def _by_coordinates(points: Array, rows: Array, backend: Backend) -> Array:
    """The lexicographic order of some rows. Columns are read only until no two tie."""
    xp = backend.xp
    order, rank = xp.arange(len(rows)), xp.zeros(len(rows), np.int64)
    for column in range(points.shape[1]):
        values = points[rows[order], column] + 0.0  # A radix sort parts −0.0 from 0.0.
        within = xp.argsort(values)
        if column:
            within = within[xp.argsort(rank[within], kind="stable")]
        order, values = order[within], values[within]
        rank[1:] = xp.cumsum((rank[1:] != rank[:-1]) | (values[1:] != values[:-1]))
        if int(rank[-1]) == len(rows) - 1:
            break
    by_coordinates: Array = order
    return by_coordinates
