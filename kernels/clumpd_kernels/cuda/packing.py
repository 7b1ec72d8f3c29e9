"""Launches packing.cu."""

from typing import NamedTuple

import numpy as np

from clumpd_kernels.backend import Array
from clumpd_kernels.cuda.launch import TILE, WARP, Gpu, count_of, real
from clumpd_kernels.screen import HALF_RESIDUAL, Frame, Precision


class Packed(NamedTuple):
    cells: Array
    bias: Array
    margin: Array
    n_rows: int
    depth: int


class Screen:
    """Packs points into the frame of a data set."""

    def __init__(self, gpu: Gpu, points: Array) -> None:
        self._gpu = gpu
        frame = Frame.around(gpu.xp.asnumpy(Frame.sample(points)))
        self.origin, self.scale = gpu.xp.asarray(frame.origin), frame.scale

    def single(self, points: Array, depth: int) -> Packed:
        return self._packed(points, depth, (*Precision.single(depth), 0.0), "float", "float32", 1)

    def half(self, points: Array, share: float = 1.0) -> Packed:
        """Points whose margins have some share are compared with those that have its inverse."""
        depth = count_of(points.shape[1], self._gpu.sizes.chunk) * self._gpu.sizes.chunk
        relative, absolute, ceiling = Precision.half(depth)
        margins = relative * share, absolute, ceiling, HALF_RESIDUAL * share
        return self._packed(points, depth, margins, "Half", "uint16", WARP)

    def _packed(
        self,
        points: Array,
        depth: int,
        margins: tuple[float, ...],
        cell: str,
        dtype: str,
        lanes: int,
    ) -> Packed:
        gpu, (n, width) = self._gpu, points.shape
        n_rows = count_of(n, TILE) * TILE
        bias, margin = gpu.xp.empty(n_rows, np.float32), gpu.xp.empty(n_rows, np.float32)
        packed = Packed(gpu.xp.empty((n_rows, depth), dtype), bias, margin, n, depth)
        placement = (self.origin, self.scale, *margins)
        kernel = f"pack<{real(points)}, {cell}, {lanes}>"
        gpu.launch("packing.cu", kernel, n_rows * lanes, points, width, placement, packed)
        return packed
