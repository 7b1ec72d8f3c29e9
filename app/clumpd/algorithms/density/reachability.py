"""The single-linkage tree of mutual reachability: a distance, raised to both core distances."""

from typing import NamedTuple

import numpy as np

from clumpd.algorithms.density.core_distances import CoreDistances
from clumpd.algorithms.density.distinct import distinct_rows
from clumpd.algorithms.hierarchy.dendrogram import linkage_matrix
from clumpd.algorithms.hierarchy.spanning import spanning_tree
from clumpd.algorithms.sums import summed
from clumpd_kernels import Array, Backend, Edges, Norm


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
    rows, leaf = distinct_rows(points, backend)
    sizes = summed(1, leaf, len(rows), backend)
    cores = CoreDistances(points[rows], norm, min_samples, xp.minimum(sizes, min_samples), backend)
    core = xp.sqrt(cores.squared(xp.arange(len(rows)), min_samples - 1))
    rounds = [Edges(leaf[:0], leaf[:0], core[:0]), *spanning_tree(cores.index, core, backend)]
    edges, sizes = Edges(*map(xp.concatenate, zip(*rounds, strict=True))), sizes.astype(np.int32)
    return Reachability(leaf, sizes, core, linkage_matrix(edges, backend, sizes))
