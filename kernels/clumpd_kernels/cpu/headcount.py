"""The weight around each point, as its neighbours are found."""

import numpy as np

from clumpd_kernels.backend import Array, Quota
from clumpd_kernels.cpu.tree import Tree
from clumpd_kernels.limbs import LIMB_BITS, joined_up_to, limbs


class Headcount:
    """Starts from each position's own weight. Large weights are held as limbs."""

    def __init__(self, quota: Quota, present: Array) -> None:
        self._need, self._plain = quota.need, quota.weights is None
        weights = np.multiply(
            present, 1 if quota.weights is None else quota.weights, dtype=np.int64
        )
        self._weights = np.stack(limbs(weights) if quota.need >> LIMB_BITS else [weights])
        self._sums = self._weights.copy()

    def add(self, i: Array, j: Array) -> None:
        """Count each of a pair towards the other."""
        i, j = i.astype(np.intp, copy=False), j.astype(np.intp, copy=False)
        for sums, weights in zip(self._sums, self._weights, strict=True):
            for own, other in (i, j), (j, i):
                np.add.at(sums, own, 1 if self._plain else weights.take(other))

    def enough(self) -> Array:
        return self._holds_quota(self._sums)

    def _holds_quota(self, sums: Array) -> Array:
        total = joined_up_to(self._need, *sums) if len(sums) > 1 else sums[0]
        holds: Array = total >= self._need
        return holds


class TreeHeadcount(Headcount):
    """Also counts whole nodes, so that many neighbours cost little more than few."""

    def __init__(self, quota: Quota, tree: Tree, limit: float) -> None:
        super().__init__(quota.of(tree.row), tree.present)
        self._tree, self._limit = tree, limit
        self._of_node = [level.T for level in tree.by_node(np.add, self._weights.T)]
        self._owed = [np.zeros_like(level) for level in self._of_node]
        """To every position of each node."""
        crowded = np.zeros(1, bool)
        for level, weights in enumerate(self._of_node):
            crowded = np.repeat(crowded, 2 if level else 1)
            nodes = np.flatnonzero(self._holds_quota(weights) & ~crowded)
            crowded[nodes] = tree.squared_spans(level, nodes, nodes) <= limit
        self._crowded = np.repeat(crowded, tree.leaf_size)

    def add_nodes(self, level: int, a: Array, b: Array) -> Array:
        """Count the pairs of nodes that are wholly within reach, and say which they were."""
        whole: Array = (a != b) & (self._tree.squared_spans(level, a, b) <= self._limit)
        a, b = a[whole], b[whole]
        for owed, weights in zip(self._owed[level], self._of_node[level], strict=True):
            np.add.at(owed, np.r_[a, b], weights.take(np.r_[b, a]))
        return whole

    def enough(self) -> Array:
        owed = self._owed[0]
        for level in self._owed[1:]:
            owed = np.repeat(owed, 2, axis=1) + level
        sums = self._sums + np.repeat(owed, self._tree.leaf_size, axis=1)
        enough: Array = (self._holds_quota(sums) | self._crowded) & self._tree.present
        return enough
