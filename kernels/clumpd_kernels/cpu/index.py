"""The searches among points, each a small loop over the one sweep."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from clumpd_kernels.backend import Array, Edges, Neighbours
from clumpd_kernels.cpu.best import Best, nearest_in_rows
from clumpd_kernels.cpu.distances import squared_distances, squared_pairs
from clumpd_kernels.cpu.forest import unite
from clumpd_kernels.cpu.leaves import Leaves, leaves_of
from clumpd_kernels.cpu.sweep import ABSENT, Wanted, sweep
from clumpd_kernels.cpu.threads import map_blocks, rows_per_block
from clumpd_kernels.screen import squared_limit

_SCAN_CELLS_PER_POINT = 1024
"""Up to this many rows × columns, scanning all points for each row beats building the tree."""


class Index:
    def __init__(self, points: Array) -> None:
        self._points = points

    @cached_property
    def _leaves(self) -> Leaves:
        return leaves_of(self._points)

    def dense(self, eps: float, min_samples: int) -> Array:
        tree = self._leaves.tree
        limit = squared_limit(eps)
        count = np.where(tree.crowded(limit, min_samples), min_samples, tree.present)
        # Dense points share group 0, so pairs of them are skipped; each other is alone in its own.
        wanted = Wanted(self._groups(np.arange(1, len(count) + 1)), limit)
        wanted.group[count >= min_samples] = 0
        for ends in self._pairs_within(wanted):
            for end in ends:
                count += np.bincount(end, minlength=len(count))
            wanted.group[count >= min_samples] = 0
        dense: Array = count[tree.position] >= min_samples
        return dense

    def link(self, eps: float, members: Array) -> Array:
        tree = self._leaves.tree
        root, member = np.arange(len(tree.row)), members[tree.row]
        group, limit = self._groups(np.where(member, root, ABSENT)), squared_limit(eps)

        def join(i: Array, j: Array) -> None:
            unite(root, i, j)
            np.copyto(group, root, where=group != ABSENT)

        def join_if_near(i: Array, j: Array) -> bool:
            near = (np.minimum(group.take(i), group.take(j)) >= 0) & (
                group.take(i) != group.take(j)
            )
            near[near] = self._squared(i[near], j[near]) <= limit
            if any_near := bool(near.any()):
                join(i[near], j[near])
            return any_near

        # These few pairs make a dense region one group, whose other pairs are then skipped.
        join_if_near(*_successive(group))
        for i, j in self._pairs_within(Wanted(group, limit, glance=join_if_near)):
            join(i, j)
        return np.where(members, tree.row[root[tree.position]], -1).astype(np.int32)

    def nearest_member(self, eps: float, members: Array) -> Array:
        tree = self._leaves.tree
        member = members[tree.row]
        bound = np.where(member, -np.inf, squared_limit(eps))
        least = np.full(len(member), eps, np.float64)
        kept: list[Array] = [np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0)]
        for found in self._contenders(self._groups(member), np.arange(len(member)), bound):
            np.minimum.at(least, found[0], found[2])
            kept = [np.concatenate(parts) for parts in zip(kept, found, strict=True)]
            level = kept[2] == least[kept[0]]
            kept = [column[level] for column in kept]
        return self._first_by_coordinates(tree.row[kept[0]], tree.row[kept[1]])

    def shortest_exits(self, component: Array, n_components: int) -> Edges:
        row = self._leaves.tree.row
        slot = component[row].astype(np.intp)
        best, bound = Best(n_components), np.full(n_components, np.inf)
        for i, j, distance in self._contenders(self._groups(slot), slot, bound):
            a, b = row[i], row[j]
            best.offer(slot[i], distance, np.minimum(a, b) << 32 | np.maximum(a, b))
        return Edges((best.tie >> 32).astype(np.int32), best.tie.astype(np.int32), best.distance)

    def nearest_clusters(self, sizes: Array, rows: Array) -> Neighbours:
        weight = 0.5 / sizes
        if len(rows) * self._points.shape[1] <= _SCAN_CELLS_PER_POINT:
            return self._scan(weight, rows)
        row = self._leaves.tree.row
        best, bound = Best(len(sizes)), np.full(len(sizes), -np.inf)
        bound[rows] = np.inf
        for i, j, distance in self._contenders(self._groups(row), row, bound, weight[row]):
            best.offer(row[i], distance, row[i] ^ row[j])
        return Neighbours((best.tie[rows] ^ rows).astype(np.int32), best.distance[rows])

    def _scan(self, weight: Array, rows: Array) -> Neighbours:
        found = Neighbours(np.empty(len(rows), np.int32), np.empty(len(rows)))

        def work(block: slice) -> None:
            cost = squared_distances(self._points[rows[block]], self._points)
            cost /= weight[rows[block], None] + weight
            found.nearest[block], found.distance[block] = nearest_in_rows(
                np.sqrt(cost, out=cost), rows[block]
            )

        map_blocks(work, len(rows), rows_per_block(len(weight)))
        return found

    def _groups(self, group: Array) -> Array:
        return np.where(self._leaves.tree.present, group.astype(np.int32), ABSENT)

    def _squared(self, i: Array, j: Array) -> Array:
        points = self._leaves.tree.points
        return squared_pairs(points, i, points, j)

    def _pairs_within(self, wanted: Wanted) -> Iterator[list[Array]]:
        """Batches of the pairs whose exact squared distance is at most the one reach."""

        def decide(i: Array, j: Array, lower: Array) -> tuple[Array, Array]:
            if self._leaves.exact:
                return i, j
            within = self._leaves.upper_bounds(lower, i, j) <= wanted.reach
            doubtful = np.flatnonzero(~within)
            within[doubtful] = self._squared(i[doubtful], j[doubtful]) <= wanted.reach
            return i[within], j[within]

        return sweep(self._leaves, wanted, decide)

    def _contenders(
        self, group: Array, slot: Array, bound: Array, weight: Array | None = None
    ) -> Iterator[tuple[Array, Array, Array]]:
        """Batches of (i, j, distance) that hold, for each slot, all the nearest foreign pairs.

        Position i searches for slot[i], up to the cost bound[slot[i]], which shrinks on the way.
        """

        def cost(squared: Array, i: Array, j: Array) -> Array:
            return squared if weight is None else squared / (weight.take(i) + weight.take(j))

        def both_ways(i: Array, j: Array, lower: Array) -> tuple[Array, ...]:
            low, high = cost(lower, i, j), cost(self._leaves.upper_bounds(lower, i, j), i, j)
            forth, back = (np.flatnonzero(low <= reach.take(end)) for end in (i, j))
            columns = (i, j), (j, i), (low, low), (high, high)
            return tuple(np.concatenate([x.take(forth), y.take(back)]) for x, y in columns)

        def tighten(i: Array, high: Array) -> None:
            np.minimum.at(bound, slot.take(i), high)
            # Widened, so that rounding in a quotient or a square root loses no tie.
            reach[:] = bound.take(slot) * (1 + 2.0**-48) + 2.0**-1000

        reach = np.empty(len(slot))
        # Neighbours in tree order give every slot a first bound.
        i, j = _successive(group)
        tighten(np.concatenate([i, j]), np.tile(cost(self._squared(i, j), i, j), 2))

        for i, j, low, high in sweep(self._leaves, Wanted(group, reach, weight), both_ways):
            tighten(i, high)
            keep = np.flatnonzero(low <= reach.take(i))
            i, j = i.take(keep), j.take(keep)
            yield i, j, np.sqrt(cost(self._squared(i, j), i, j))

    def _first_by_coordinates(self, seeker: Array, target: Array) -> Array:
        """For each row, the lexicographically first of the targets paired with it, or -1."""
        out = np.full(len(self._points), -1, np.int32)
        out[seeker] = target
        tied = np.bincount(seeker, minlength=len(out))[seeker] > 1
        seeker, target = seeker[tied], target[tied]
        order = np.lexsort((target, *self._points[target].T[::-1], seeker))
        rows, first = np.unique(seeker[order], return_index=True)
        out[rows] = target[order[first]]
        return out


def _successive(group: Array) -> tuple[Array, Array]:
    """Each position and the next one present, where their groups differ."""
    present = np.flatnonzero(group != ABSENT)
    border = np.flatnonzero(np.diff(group.take(present)))
    return present.take(border), present.take(border + 1)
