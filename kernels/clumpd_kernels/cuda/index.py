"""Launches density.cu and linkage.cu, over the search that suits the points' width."""

import numpy as np

from clumpd_kernels.backend import Array, Edges, Neighbours
from clumpd_kernels.cuda.forest import roots
from clumpd_kernels.cuda.launch import Gpu, narrow_width
from clumpd_kernels.cuda.search import ABSENT
from clumpd_kernels.cuda.spatial import SpatialSearch
from clumpd_kernels.cuda.tiled import TiledSearch
from clumpd_kernels.screen import squared_limit


class Index:
    def __init__(self, gpu: Gpu, points: Array) -> None:
        self._gpu, self._xp, self._n = gpu, gpu.xp, len(points)
        dim = narrow_width(points.shape[1])
        self._search = SpatialSearch(gpu, points, dim) if dim else TiledSearch(gpu, points)

    def dense(self, eps: float, min_samples: int) -> Array:
        search = self._search
        dense: Array = self._xp.empty(self._n, bool)
        arguments = search.row, squared_limit(eps), min_samples, dense
        search.run("density.cu", "find_dense", search.everyone(), *arguments)
        return dense

    def link(self, eps: float, members: Array) -> Array:
        search, xp = self._search, self._xp
        member = members[search.row]
        queries, parent = xp.flatnonzero(member), search.everyone()
        group = xp.where(member, parent, np.int32(ABSENT))
        for window in search.leaf_size, self._n:
            arguments = search.groups(group), squared_limit(eps), window, parent
            search.run("density.cu", "link_members", queries, *arguments)
            group = xp.where(member, roots(self._gpu, parent), np.int32(ABSENT))
        by_row: Array = xp.empty_like(group)
        by_row[search.row] = group
        return by_row

    def nearest_member(self, eps: float, members: Array) -> Array:
        search, xp = self._search, self._xp
        member = members[search.row]
        nearest: Array = xp.full(self._n, -1, np.int32)
        groups = search.groups(xp.where(member, 0, ABSENT))
        arguments = groups, search.row, squared_limit(eps), nearest
        search.run("density.cu", "find_nearest_member", xp.flatnonzero(~member), *arguments)
        return nearest

    def shortest_exits(self, component: Array, n_components: int) -> Edges:
        search, xp, n = self._search, self._xp, self._n
        groups = search.groups(component[search.row])
        length = xp.full(n_components, np.inf)
        ends = xp.full(n_components, np.iinfo(np.int64).max, np.uint64)
        found = length, xp.empty(n), xp.empty(n, np.uint64)
        search.run("linkage.cu", "find_exits", search.everyone(), groups, search.row, *found)
        self._gpu.launch("linkage.cu", "choose_exits", n, groups.of_point, n, *found, ends)
        halves = ends.view(np.int32)
        return Edges(halves[1::2], halves[::2], length)

    def nearest_clusters(self, sizes: Array, rows: Array) -> Neighbours:
        search, xp = self._search, self._xp
        asked = xp.zeros(self._n, bool)
        asked[rows] = True
        weights = 0.5 / sizes[search.row].astype(np.float64)
        nearest, distance = xp.empty(self._n, np.int32), xp.empty(self._n)
        rounded = search.filled_up(weights, 0.5, np.float32)
        queries = xp.flatnonzero(asked[search.row])
        arguments = weights, rounded, search.row, nearest, distance
        search.run("linkage.cu", "find_ward_neighbours", queries, *arguments)
        return Neighbours(nearest[rows], distance[rows])
