"""Launches tiled.cu."""

import numpy as np

from clumpd_kernels.backend import Array, Norm
from clumpd_kernels.cuda.centres import CentreSearch
from clumpd_kernels.cuda.launch import TILE, Gpu, count_of, real, real_and_norm
from clumpd_kernels.cuda.packing import Screen
from clumpd_kernels.cuda.search import TreeSearch

_POINTS_PER_PIVOT = 16
_MOST_PIVOTS = 2048


class TiledSearch(TreeSearch):
    windows = TILE, 16 * TILE

    def __init__(self, gpu: Gpu, points: Array, norm: Norm) -> None:
        super().__init__(gpu, _pivot_order(gpu, points), TILE)
        self.type_name = f"TiledSearch<{real_and_norm(points, norm)}>"
        self._points, screen = points[self.row], Screen(gpu, points)
        self._unit = screen.scale**2
        self._packed = screen.half(self._points if norm == "euclidean" else points[:0])
        self._target_boxes = self._boxes(self.everyone())

    def struct(self, queries: Array) -> tuple[object, ...]:
        boxes = self._target_boxes if len(queries) == len(self.row) else self._boxes(queries)
        arrays = (queries, len(queries)), self._points, self._packed, boxes, self._target_boxes
        return *arrays, self._unit, self._points.shape, self._first_leaf

    def _boxes(self, positions: Array) -> tuple[Array, Array, int]:
        gpu, points, width = self.gpu, self._points, self._points.shape[1]
        n_tiles = count_of(len(positions), TILE)
        boxes = gpu.xp.empty((width, n_tiles)), gpu.xp.empty((width, n_tiles)), n_tiles
        kernel, members = f"fit_tile_boxes<{real(points)}>", (positions, len(positions))
        gpu.launch("tiled.cu", kernel, n_tiles * width, points, width, members, boxes)
        return boxes


def _pivot_order(gpu: Gpu, points: Array) -> Array:
    """By nearest pivot, with the pivots ordered in the same way, so that tiles have small boxes."""
    xp = gpu.xp
    step = max(_POINTS_PER_PIVOT, count_of(len(points), _MOST_PIVOTS))
    order: Array = xp.arange(len(points))
    if len(points) > 4 * step:
        pivots = xp.ascontiguousarray(points[::step])
        pivots = pivots[_pivot_order(gpu, pivots)].astype(np.float64)
        order = xp.argsort(CentreSearch(gpu, points).nearest(pivots))
    return order
