"""The one traversal under every search: a tree against itself, many node pairs at a time.

A search describes the pairs it still wants. The sweep hands them over in batches of linear size,
nearest nodes first, and reads the description again after each. So a search that has learnt enough
about a dense region never sees the rest of that region's pairs.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from clumpd_kernels.backend import Array
from clumpd_kernels.cpu.leaves import Leaves
from clumpd_kernels.cpu.threads import map_blocks, rows_per_block
from clumpd_kernels.cpu.tree import Tree

ABSENT = -1
"""The group of a position that takes no part."""

_BATCH_CELLS_PER_POINT = 64
_BATCH_PAIRS_PER_POINT = 2
_LEAST_BATCH_POINTS = 2**17
"""Smaller tables get batches as if they had this many, to keep the threads fed."""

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
    glance: Callable[[Array, Array], bool] | None = None
    """Is shown one pair of positions from pairs of nodes first, and says if it wants less."""
    whole: Callable[[int, Array, Array], Array] | None = None
    """Is shown pairs of nodes of a level, and says which it has dealt with, pairs and all."""

    @classmethod
    def among(cls, tree: Tree, group: Array, reach: Array | float) -> Self:
        return cls(np.where(tree.present, group.astype(np.int32), ABSENT), reach)


def sweep(leaves: Leaves, wanted: Wanted, digest: Digest) -> Iterator[list[Array]]:
    """Digests of batches that hold every wanted pair once, and some that are out of reach."""
    n = max(len(leaves.tree.row), _LEAST_BATCH_POINTS)
    snapshot = _Snapshot(leaves, wanted)
    batch = max(1, _BATCH_CELLS_PER_POINT * n // leaves.tree.leaf_size**2)
    for a, b in _leaf_pairs(leaves.tree, batch, snapshot, wanted.whole):
        while len(a):
            found, a, b = snapshot.compare(a, b, digest, _BATCH_PAIRS_PER_POINT * n)
            if found:
                yield found
                snapshot.refresh()


def both_ways(reach: Array, i: Array, j: Array, cost: Array, *more: Array) -> tuple[Array, ...]:
    """The same columns, with a pair once for each end that reaches the other, that end first."""
    forth, back = (np.flatnonzero(cost <= reach.take(end)) for end in (i, j))
    columns = (i, j), (j, i), *((column, column) for column in (cost, *more))
    return tuple(np.concatenate([x.take(forth), y.take(back)]) for x, y in columns)


def successive(group: Array) -> tuple[Array, Array]:
    """Each position and the next one present, where their groups differ."""
    present = np.flatnonzero(group != ABSENT)
    border = np.flatnonzero(np.diff(group.take(present)))
    return present.take(border), present.take(border + 1)


def _leaf_pairs(
    tree: Tree,
    batch: int,
    snapshot: "_Snapshot",
    whole: Callable[[int, Array, Array], Array] | None,
) -> Iterator[tuple[Array, Array]]:
    """Each leaf with itself, and then depth first, with about `batch` node pairs at each step."""
    every_leaf = np.arange(tree.n_leaves)
    yield every_leaf, every_leaf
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
        if (level == tree.depth or len(keep) > tree.n_leaves // 8) and snapshot.glance(
            level, a.take(keep), b.take(keep)
        ):
            keep = keep[snapshot.may_meet(level, a.take(keep), b.take(keep), gap.take(keep))]
        if whole:
            keep = keep[~whole(level, a.take(keep), b.take(keep))]
        a, b = a.take(keep), b.take(keep)
        if level == tree.depth:
            ready.append((a[a != b], b[a != b]))
        elif len(a):
            a, b = _children(a, b)
            stack.append((level + 1, a, b, tree.squared_gaps(level + 1, a, b)))
        if ready and (not stack or 2 * sum(len(a) for a, _ in ready) >= batch):
            a, b = map(np.concatenate, zip(*ready, strict=True))
            ready.clear()
            yield a, b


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
        self._leaves, self._wanted, self._group = leaves, wanted, wanted.group
        self.refresh()

    def refresh(self) -> None:
        leaves, wanted = self._leaves, self._wanted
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

    def glance(self, level: int, a: Array, b: Array) -> bool:
        """Show the search the middle positions of some nodes, and say if it then wants less."""
        tree, glance = self._leaves.tree, self._wanted.glance
        size = tree.leaf_size << tree.depth - level
        if changed := bool(glance and glance(a * size + size // 2, b * size + size // 2)):
            self.refresh()
        return changed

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

    def compare(
        self, a: Array, b: Array, digest: Digest, enough: int
    ) -> tuple[list[Array], Array, Array]:
        """The digest of leaf pairs until it has `enough` entries, and the leaf pairs left over."""
        tree = self._leaves.tree
        meet = self.may_meet(tree.depth, a, b, np.zeros(len(a)))
        a, b = a[meet], b[meet]
        left_over, parts = np.ones(len(a), bool), []
        n_found = 0

        def work(block: slice) -> None:
            nonlocal n_found
            if n_found < enough:
                parts.append(part := digest(*self._pairs(a[block], b[block])))
                left_over[block] = False
                n_found += len(part[0])

        cell_bytes = tree.leaf_size**2 * self._reach.itemsize
        map_blocks(work, len(a), rows_per_block(max(1, cell_bytes // 16)))
        found = [np.concatenate(column) for column in zip(*parts, strict=True)] if n_found else []
        return found, a[left_over], b[left_over]

    def _pairs(self, a: Array, b: Array) -> tuple[Array, Array, Array]:
        leaves = self._leaves
        cost = lower = leaves.lower_bounds(a, b)
        if self._weight is not None:
            cost = np.add(*leaves.sides(self._weight, a, b))
            with np.errstate(over="ignore"):  # Such a cost is beyond any finite reach.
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
