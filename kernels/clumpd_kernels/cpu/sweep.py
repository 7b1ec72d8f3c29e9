"""The one traversal under every search: a tree against itself, many node pairs at a time.

A search describes the pairs it still wants. The sweep hands them over in batches of linear size,
nearest nodes first, and reads the description again after each. So a search that has learnt enough
about a dense region never sees the rest of that region's pairs.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from clumpd_kernels.backend import Array
from clumpd_kernels.cpu.leaves import Leaves
from clumpd_kernels.cpu.threads import map_blocks, rows_per_block

ABSENT = -1
"""The group of a position that takes no part."""

_BATCH_CELLS_PER_POINT = 32
_LEAST_BATCH_CELLS = 2**23

Digest = Callable[[Array, Array, Array], tuple[Array, ...]]
"""What a thread makes of positions i < j and the lower bounds on their squared distances."""


@dataclass
class Wanted:
    """Pairs of positions in different groups, with a cost within the reach of either.

    The cost is the squared distance, divided by the sum of the two weights if there are any.
    """

    group: Array
    reach: Array | float
    weight: Array | None = None


def sweep(leaves: Leaves, wanted: Wanted, digest: Digest) -> Iterator[list[Array]]:
    """Digests of batches that hold every wanted pair once, and some that are out of reach."""
    tree = leaves.tree
    cells = max(_LEAST_BATCH_CELLS, _BATCH_CELLS_PER_POINT * len(tree.row))
    batch = max(1, cells // tree.leaf_size**2)

    every_leaf = np.arange(tree.n_leaves)
    for start in range(0, tree.n_leaves, batch):
        own = every_leaf[start : start + batch]
        yield from _Snapshot(leaves, wanted).compare(own, own, digest)

    snapshot = _Snapshot(leaves, wanted)
    stack = [(0, every_leaf[:1], every_leaf[:1], np.zeros(1))]
    ready: list[tuple[Array, Array]] = []
    while stack:
        level, a, b, gap = stack.pop()
        keep = np.flatnonzero(snapshot.may_meet(level, a, b, gap))
        if len(keep) > batch:
            # Among boxes that touch, neighbours in tree order go first: they span the most nodes.
            rank = np.where(gap > 0, gap, -1 / (b - a + 1)).take(keep)
            keep, later = np.split(keep.take(rank.argpartition(batch)), [batch])
            keep.sort()
            stack.append((level, a.take(later), b.take(later), gap.take(later)))
        a, b = a.take(keep), b.take(keep)
        if level == tree.depth:
            ready.append((a[a != b], b[a != b]))
        elif len(a):
            a, b = _children(a, b)
            stack.append((level + 1, a, b, tree.squared_gaps(level + 1, a, b)))
        if ready and (not stack or 2 * sum(len(a) for a, _ in ready) >= batch):
            a, b = map(np.concatenate, zip(*ready, strict=True))
            ready.clear()
            yield from snapshot.compare(a, b, digest)
            if stack:
                snapshot = _Snapshot(leaves, wanted)


def _children(a: Array, b: Array) -> tuple[Array, Array]:
    a, b = np.repeat(2 * a, 4), np.repeat(2 * b, 4)
    a[2::4] += 1
    a[3::4] += 1
    b[1::2] += 1
    ordered = a <= b
    return a[ordered], b[ordered]


class _Snapshot:
    """What is wanted at one moment, summarised for each node."""

    def __init__(self, leaves: Leaves, wanted: Wanted) -> None:
        self._leaves, self._group = leaves, wanted.group
        tree, reach, weight = leaves.tree, wanted.reach, wanted.weight
        # As unsigned numbers, absent positions come last and so never count as the least.
        self._least_group = tree.by_node(np.minimum, wanted.group.view(np.uint32))
        self._greatest_group = tree.by_node(np.maximum, wanted.group)
        self._node_reach: list[Array] | float
        if isinstance(reach, float):
            self._node_reach = reach
        else:
            squared = reach if weight is None else reach * (weight + weight.max())
            self._node_reach = tree.by_node(np.maximum, squared)
        with np.errstate(over="ignore"):
            self._reach = np.asarray(np.multiply(reach, leaves.unit), leaves.dtype)
        self._weight = None if weight is None else weight.astype(leaves.dtype)

    def may_meet(self, level: int, a: Array, b: Array, gap: Array) -> Array:
        least, greatest = self._least_group[level], self._greatest_group[level]
        top_a, top_b = greatest.take(a), greatest.take(b)
        mixed = np.minimum(least.take(a), least.take(b)).view(np.int32) < np.maximum(top_a, top_b)
        reach: Array | float
        if isinstance(by_node := self._node_reach, float):
            reach = by_node
        else:
            reach = np.maximum(by_node[level].take(a), by_node[level].take(b))
        meet: Array = mixed & (np.minimum(top_a, top_b) != ABSENT) & (gap <= reach)
        return meet

    def compare(self, a: Array, b: Array, digest: Digest) -> Iterator[list[Array]]:
        tree = self._leaves.tree
        meet = self.may_meet(tree.depth, a, b, np.zeros(len(a)))
        a, b = a[meet], b[meet]
        step = rows_per_block(max(1, tree.leaf_size**2 * self._reach.itemsize // 8))
        if parts := map_blocks(
            lambda block: digest(*self._pairs(a[block], b[block])), len(a), step
        ):
            yield [np.concatenate(column) for column in zip(*parts, strict=True)]

    def _pairs(self, a: Array, b: Array) -> tuple[Array, Array, Array]:
        leaves = self._leaves
        cost = lower = leaves.lower_bounds(a, b)
        if self._weight is not None:
            cost = np.add(*leaves.sides(self._weight, a, b))
            np.divide(lower, cost, out=cost)
        if self._reach.ndim:
            left, right = leaves.sides(self._reach, a, b)
            passed = cost <= left
            passed |= cost <= right
        else:
            passed = cost <= self._reach
        if np.count_nonzero(passed) > passed.size // 64:  # Then this is cheaper than what follows.
            passed &= np.not_equal(*leaves.sides(self._group, a, b))
        cells = np.flatnonzero(passed)
        i, j = leaves.ends(cells, a, b)
        group_i, group_j = self._group.take(i), self._group.take(j)
        keep = np.flatnonzero((i < j) & (group_i != group_j) & ((group_i | group_j) >= 0))
        bounds = np.divide(lower.reshape(-1).take(cells.take(keep)), leaves.unit, dtype=np.float64)
        return i.take(keep), j.take(keep), bounds
