"""Launches packing.cu."""

from typing import NamedTuple

import numpy as np

from clumpd_kernels.backend import Array
from clumpd_kernels.cuda.launch import TILE, Gpu, count_of, narrow_width, real
from clumpd_kernels.screen import Frame, Precision


class Packed(NamedTuple):
    cells: Array
    bias: Array
    margin: Array
    n_rows: int
    depth: int


class Screen:
    """Packs points into the frame of a data set: as float32 if narrow, else as float16."""

    def __init__(self, gpu: Gpu, points: Array) -> None:
        self._gpu = gpu
        frame = Frame.around(gpu.xp.asnumpy(Frame.sample(points)))
        self.origin, self.scale = gpu.xp.asarray(frame.origin), frame.scale

    def pack(self, points: Array) -> Packed:
        gpu, (n, width) = self._gpu, points.shape
        if depth := narrow_width(width):
            precision, cell, dtype, lanes = Precision.single(depth), "float", "float32", 1
        else:
            depth = count_of(width, gpu.sizes.chunk) * gpu.sizes.chunk
            precision, cell, dtype, lanes = Precision.half(depth), "Half", "uint16", 32
        n_rows = count_of(n, TILE) * TILE
        bias, margin = gpu.xp.empty(n_rows, np.float32), gpu.xp.empty(n_rows, np.float32)
        packed = Packed(gpu.xp.empty((n_rows, depth), dtype), bias, margin, n, depth)
        placement = (self.origin, self.scale, *precision)
        kernel = f"pack<{real(points)}, {cell}, {lanes}>"
        gpu.launch("packing.cu", kernel, n_rows * lanes, points, width, placement, packed)
        return packed
