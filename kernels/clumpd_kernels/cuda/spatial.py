"""Launches spatial.cu."""

import numpy as np

from clumpd_kernels.backend import Array
from clumpd_kernels.cuda.launch import Gpu, real
from clumpd_kernels.cuda.packing import Screen
from clumpd_kernels.cuda.search import Search
from clumpd_kernels.screen import RADIUS


class SpatialSearch(Search):
    def __init__(self, gpu: Gpu, points: Array, dim: int) -> None:
        super().__init__(gpu, _hilbert_order(gpu, points), gpu.sizes.leaf)
        n, width = points.shape
        self.type_name = f"SpatialSearch<{real(points)}, {dim}>"
        self._points = points[self.row]
        if dim > width:
            zeros = gpu.xp.zeros((n, dim - width), points.dtype)
            self._points = gpu.xp.concatenate([self._points, zeros], axis=1)
        self._boxes = gpu.xp.empty((2 * self._first_leaf, 2, dim), points.dtype)
        kernel = f"fit_boxes<{real(points)}, {dim}>"
        self._fold("spatial.cu", kernel, self._points, n, self._first_leaf, self._boxes)

    def _struct(self, queries: Array) -> tuple[object, ...]:
        return (queries, len(queries)), self._points, self._boxes, len(self.row), self._first_leaf


def _hilbert_order(gpu: Gpu, points: Array) -> Array:
    n, width = points.shape
    screen, bits = Screen(gpu, points), min(32, 64 // width)
    # A sixth of the bits go to the tails, beyond the radius that holds the bulk.
    scale = screen.scale / (2 * RADIUS * 2 ** (bits // 6))
    keys = gpu.xp.empty(n, np.uint64)
    kernel = f"hilbert_keys<{real(points)}>"
    gpu.launch("spatial.cu", kernel, n, points, n, width, screen.origin, scale, bits, keys)
    order: Array = gpu.xp.argsort(keys)
    return order
