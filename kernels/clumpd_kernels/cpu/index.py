"""The searches among points."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from clumpd_kernels.backend import Array, Density, Edges, Nearby, Neighbours, Norm, Quota
from clumpd_kernels.cpu import density, neighbours
from clumpd_kernels.cpu.best import Best, nearest_in_rows
from clumpd_kernels.cpu.contenders import contenders
from clumpd_kernels.cpu.distances import squared_distances
from clumpd_kernels.cpu.grid import Grid
from clumpd_kernels.cpu.leaves import Leaves, leaves_of
from clumpd_kernels.cpu.threads import map_blocks, rows_per_block

_SCAN_CELLS_PER_POINT = 1024
"""Up to this many rows × columns, scanning all points for each row beats building the tree."""


class Index:
    def __init__(self, points: Array, norm: Norm = "euclidean") -> None:
        self._points, self._norm = points, norm

    @cached_property
    def _leaves(self) -> Leaves:
        return leaves_of(self._points, self._norm)

    def density(self, limit: float, quota: Quota) -> Density:
        if grid := Grid.unless_crowded(self._points, self._norm, limit):
            return density.in_grid(grid, quota)
        return density.in_tree(self._leaves, limit, quota)

    def nearest(self, rows: Array, k: int) -> Iterator[Nearby]:
        return neighbours.nearest(self._leaves, rows, k)

    def shortest_exits(self, component: Array, n_components: int, floors: Array) -> Edges:
        row = self._leaves.tree.row
        slot, floor = component[row].astype(np.intp), floors[row] ** 2 if floors.any() else None
        best, bound = Best(n_components), np.full(n_components, np.inf)
        for i, j, distance in contenders(self._leaves, slot, slot, bound, floor=floor):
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
        for i, j, distance in contenders(self._leaves, row, row, bound, weight[row]):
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
