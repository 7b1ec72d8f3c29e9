"""Launches centres.cu."""

import numpy as np

from clumpd_kernels.backend import Array
from clumpd_kernels.cuda.launch import Gpu, count_of, narrow_width, real
from clumpd_kernels.cuda.packing import Screen


class CentreSearch:
    def __init__(self, gpu: Gpu, points: Array) -> None:
        self._gpu, self._points = gpu, points
        self._screen = Screen(gpu, points)
        self._rows = self._screen.pack(points)

    def nearest(self, centres: Array) -> Array:
        gpu, points, (n, width) = self._gpu, self._points, self._points.shape
        exact, packed = (points, centres, width), (self._rows, self._screen.pack(centres))
        labels: Array = gpu.xp.empty(n, np.int32)
        if dim := narrow_width(width):
            kernel = f"nearest_narrow<{real(points)}, {dim}>"
            n_threads = count_of(n, gpu.sizes.rows_per_thread)
            gpu.launch("centres.cu", kernel, n_threads, *exact, *packed, labels)
        else:
            open_rows = gpu.xp.empty(n, np.int32), gpu.xp.zeros(1, np.int32)
            gpu.launch("centres.cu", "nearest_wide", n, *packed, labels, *open_rows)
            kernel, unit = f"recheck_wide<{real(points)}>", self._screen.scale**2
            gpu.launch("centres.cu", kernel, n, *exact, *packed, unit, *open_rows, labels)
        return labels
