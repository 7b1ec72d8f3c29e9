"""Launches neighbours.cu and linkage.cu, over the search that suits the points."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from clumpd_kernels.backend import Array, Density, Edges, Nearby, Neighbours, Norm, Quota
from clumpd_kernels.cuda.density import density
from clumpd_kernels.cuda.grid import GridSearch
from clumpd_kernels.cuda.launch import Gpu, narrow_width
from clumpd_kernels.cuda.search import TreeSearch
from clumpd_kernels.cuda.spatial import SpatialSearch
from clumpd_kernels.cuda.tiled import TiledSearch


class Index:
    def __init__(self, gpu: Gpu, points: Array, norm: Norm = "euclidean") -> None:
        self._gpu, self._xp, self._n = gpu, gpu.xp, len(points)
        self._points, self._norm = points, norm

    @cached_property
    def _search(self) -> TreeSearch:
        arguments, dim = (self._gpu, self._points, self._norm), narrow_width(self._points.shape[1])
        return SpatialSearch(*arguments, dim) if dim else TiledSearch(*arguments)

    def density(self, limit: float, quota: Quota) -> Density:
        grid = GridSearch.unless_crowded(self._gpu, self._points, self._norm, limit)
        return density(grid or self._search, limit, quota)

    def nearest(self, rows: Array, k: int) -> Iterator[Nearby]:
        search, xp, step = self._search, self._xp, max(1, self._gpu.sizes.heap_cells // k)
        queries = self._positions(rows)
        for start in range(0, len(queries), step):
            some = queries[start : start + step]
            squared, others = xp.full((k, len(some)), np.inf), xp.zeros((k, len(some)), np.int32)
            search.run("neighbours.cu", "find_nearest", some, k, squared, others)
            yield Nearby(search.row[some], search.row[others], squared)

    def shortest_exits(self, component: Array, n_components: int, floors: Array) -> Edges:
        search, xp, n = self._search, self._xp, self._n
        groups = search.groups(component[search.row])
        length = xp.full(n_components, np.inf)
        ends = xp.full(n_components, np.iinfo(np.int64).max, np.uint64)
        found = length, xp.empty(n), xp.empty(n, np.uint64)
        arguments = groups, search.row, floors[search.row]
        search.run("linkage.cu", "find_exits", search.everyone(), *arguments, *found)
        self._gpu.launch("linkage.cu", "choose_exits", n, groups.of_point, n, *found, ends)
        halves = ends.view(np.int32)
        return Edges(halves[1::2], halves[::2], length)

    def nearest_clusters(self, sizes: Array, rows: Array) -> Neighbours:
        search, xp = self._search, self._xp
        weights = 0.5 / sizes[search.row].astype(np.float64)
        nearest, distance = xp.empty(self._n, np.int32), xp.empty(self._n)
        rounded = search.filled_up(weights, 0.5, np.float32)
        arguments = weights, rounded, search.row, nearest, distance
        search.run("linkage.cu", "find_ward_neighbours", self._positions(rows), *arguments)
        return Neighbours(nearest[rows], distance[rows])

    def _positions(self, rows: Array) -> Array:
        asked = self._xp.zeros(self._n, bool)
        asked[rows] = True
        positions: Array = self._xp.flatnonzero(asked[self._search.row])
        return positions
