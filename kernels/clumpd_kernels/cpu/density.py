"""DBSCAN's three steps: count, link the cores, and attach the borders.

Where points have few neighbours, one search lists the pairs and all three steps read the list.
Where the list would not be linear in the points, each step sweeps for itself, and skips what it
no longer needs.
"""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

import numpy as np

from clumpd_kernels.backend import Array, Density, Norm, Quota
from clumpd_kernels.cpu.contenders import contenders
from clumpd_kernels.cpu.distances import squared_pairs
from clumpd_kernels.cpu.forest import unite
from clumpd_kernels.cpu.grid import Grid
from clumpd_kernels.cpu.headcount import Headcount, TreeHeadcount
from clumpd_kernels.cpu.leaves import Leaves
from clumpd_kernels.cpu.sweep import ABSENT, Wanted, successive, sweep
from clumpd_kernels.cpu.threads import map_blocks

Pairs: TypeAlias = list[tuple[Array, Array]]
Offers: TypeAlias = Iterable[tuple[Array, Array, Array]]
"""Batches of (border, core, distance)."""

_FEW_COLUMNS = 3
"""In so few, three sweeps that skip beat one that keeps pairs."""
_MOST_PAIRS_PER_POINT = 64
_FIRST_LINKS = 6
"""One in so many pairs is linked first. That leaves few of the others anything to join."""


def in_grid(grid: Grid, quota: Quota) -> Density:
    n, pairs = len(grid.row), grid.pairs()
    count = Headcount(quota.of(grid.row), np.ones(n, bool))
    for i, j in pairs:
        count.add(i, j)
    core, root = count.enough(), np.arange(n)
    offers = _settle(pairs, core, root, grid.points, grid.norm)
    position = np.empty(n, np.intp)
    position[grid.row] = np.arange(n)
    return _by_row(core, root, _nearest(offers, grid.points), grid.row, position)


def in_tree(leaves: Leaves, limit: float, quota: Quota) -> Density:
    tree = leaves.tree
    root = np.arange(len(tree.row))
    surveyed = _survey(leaves, limit, quota, root) if tree.points.shape[1] > _FEW_COLUMNS else None
    if surveyed:
        core, pairs = surveyed
        offers = _settle(pairs, core, root, tree.points, tree.norm)
    else:
        core = _cores(leaves, limit, quota)
        _link(leaves, limit, core, root)
        offers = contenders(leaves, core, np.arange(len(core)), np.where(core, -np.inf, limit))
        offers = (_within(offer, tree.squared(*offer[:2]) <= limit) for offer in offers)
    return _by_row(core, root, _nearest(offers, tree.points), tree.row, tree.position)


def _within(columns: tuple[Array, Array, Array], kept: Array) -> tuple[Array, Array, Array]:
    i, j, distance = columns
    return i[kept], j[kept], distance[kept]


def _survey(leaves: Leaves, limit: float, quota: Quota, root: Array) -> tuple[Array, Pairs] | None:
    """The cores, and the pairs that came up before both ends were known for cores.

    The other pairs are linked as they come. None if there are too many to keep.
    """
    tree = leaves.tree
    count, wanted = TreeHeadcount(quota, tree, limit), Wanted.among(tree, root, limit)
    core, waiting, room = count.enough(), [], _MOST_PAIRS_PER_POINT * len(root)
    links = _Links(leaves, wanted, root, core)
    for i, j in _neighbours(leaves, wanted):
        count.add(i, j)
        core[:] = count.enough()
        ready = core.take(i) & core.take(j)
        links.join(i[ready], j[ready])
        waiting.append((i[~ready].astype(np.int32), j[~ready].astype(np.int32)))
        if (room := room - len(waiting[-1][0])) < 0:
            return None
    return core, waiting


def _settle(pairs: Pairs, core: Array, root: Array, points: Array, norm: Norm) -> Offers:
    """Link the listed pairs of cores, and give those of a border and a core."""
    if not pairs:
        return []
    some = [(i[::_FIRST_LINKS], j[::_FIRST_LINKS]) for i, j in pairs]
    i, j = (np.concatenate(ends, dtype=np.intp) for ends in zip(*some, strict=True))
    both = np.flatnonzero(core.take(i) & core.take(j))
    unite(root, i.take(both), j.take(both))
    group = np.where(core, root, ABSENT).astype(np.int32)

    def work(batch: slice) -> tuple[Array, ...]:
        i, j = pairs[batch.start]
        apart = np.flatnonzero(group.take(i) != group.take(j))
        i, j = i.take(apart), j.take(apart)
        is_core = core.take(i)
        both = is_core & core.take(j)
        border, inner = np.where(is_core, j, i)[~both], np.where(is_core, i, j)[~both]
        distance = np.sqrt(squared_pairs(points, border, points, inner, norm))
        return i[both], j[both], border, inner, distance

    i, j, border, inner, distance = map(
        np.concatenate, zip(*map_blocks(work, len(pairs), 1), strict=True)
    )
    unite(root, i, j)
    return [(border, inner, distance)]


def _cores(leaves: Leaves, limit: float, quota: Quota) -> Array:
    count = TreeHeadcount(quota, leaves.tree, limit)
    # Cores share group 0, so pairs of them are skipped; each other point is alone in its own.
    wanted = Wanted.among(leaves.tree, np.arange(1, len(leaves.tree.row) + 1), limit)
    wanted.group[count.enough()] = 0
    wanted.whole = count.add_nodes
    for i, j in _neighbours(leaves, wanted):
        count.add(i, j)
        wanted.group[count.enough()] = 0
    return count.enough()


def _link(leaves: Leaves, limit: float, core: Array, root: Array) -> None:
    wanted = Wanted.among(leaves.tree, np.where(core, root, ABSENT), limit)
    links = _Links(leaves, wanted, root, core)
    for i, j in _neighbours(leaves, wanted):
        links.join(i, j)


class _Links:
    """Keeps a sweep's groups equal to the roots. A few tries make a dense region one group, whose
    other pairs the sweep then skips."""

    def __init__(self, leaves: Leaves, wanted: Wanted, root: Array, core: Array) -> None:
        self._tree, self._wanted, self._root, self._core = leaves.tree, wanted, root, core
        self._try_pairs(*successive(np.where(core, root, ABSENT)))
        wanted.glance = self._try_pairs

    def join(self, i: Array, j: Array) -> None:
        unite(self._root, i, j)
        np.copyto(self._wanted.group, self._root, where=self._core)

    def _try_pairs(self, i: Array, j: Array) -> bool:
        near = self._core.take(i) & self._core.take(j) & (self._root.take(i) != self._root.take(j))
        near[near] = self._tree.squared(i[near], j[near]) <= self._wanted.reach
        if any_near := bool(near.any()):
            self.join(i[near], j[near])
        return any_near


def _neighbours(leaves: Leaves, wanted: Wanted) -> Iterator[list[Array]]:
    """Batches of the pairs whose exact squared distance is at most the one reach."""

    def decide(i: Array, j: Array, lower: Array) -> tuple[Array, Array]:
        if leaves.exact:
            return i, j
        within = leaves.upper_bounds(lower, i, j) <= wanted.reach
        doubtful = np.flatnonzero(~within)
        within[doubtful] = leaves.tree.squared(i[doubtful], j[doubtful]) <= wanted.reach
        return i[within], j[within]

    return sweep(leaves, wanted, decide)


def _nearest(offers: Offers, points: Array) -> Array:
    """For each position, the nearest core offered, and among equals the first by coordinates."""
    least, nearest = np.full(len(points), np.inf), np.full(len(points), -1)
    for border, inner, distance in offers:
        before = least.take(border)
        np.minimum.at(least, border, distance)
        level = np.flatnonzero(distance == least.take(border))
        still = border[level[before[level] == distance[level]]]
        border, inner = np.r_[border.take(level), still], np.r_[inner.take(level), nearest[still]]
        nearest[border] = inner
        tied = np.isin(border, border[nearest[border] != inner])
        border, inner = border[tied], inner[tied]
        order = np.lexsort((*points[inner].T[::-1], border))
        borders, first = np.unique(border[order], return_index=True)
        nearest[borders] = inner[order[first]]
    return nearest


def _by_row(core: Array, root: Array, nearest: Array, row: Array, position: Array) -> Density:
    group = np.where(core, row.take(root), -1).astype(np.int32)
    borders = np.flatnonzero(nearest >= 0)
    group[borders] = group.take(nearest.take(borders))
    return Density(core.take(position), group.take(position))
