"""Launches matrix.cu."""

import numpy as np

from clumpd_kernels.backend import Array, MatrixLinkage, Measure, Neighbours
from clumpd_kernels.cuda.distances import squared_distances
from clumpd_kernels.cuda.launch import BLOCK, Gpu


class DistanceMatrix:
    def __init__(self, gpu: Gpu, points: Array, linkage: MatrixLinkage, measure: Measure) -> None:
        self._gpu = gpu
        self._cells = measure(squared_distances(gpu, points, points))
        self._average = "true" if linkage == "average" else "false"

    def nearest(self, slots: Array, rows: Array) -> Neighbours:
        gpu, count = self._gpu, len(rows)
        found = Neighbours(gpu.xp.empty(count, np.int32), gpu.xp.empty(count))
        arguments = self._matrix(slots), gpu.ints(rows), *found
        gpu.launch("matrix.cu", "nearest_in_rows", count * BLOCK, *arguments)
        return found

    def merge(self, slots: Array, sizes: Array, a: Array, b: Array) -> None:
        gpu, n_threads = self._gpu, len(a) * len(slots)
        both = self._matrix(slots), (gpu.ints(a), gpu.ints(b), sizes.astype(np.float64), len(a))
        turn = gpu.xp.full(len(slots), -1, np.int32)
        turn[a], turn[b] = gpu.xp.arange(len(a), dtype=np.int32), len(a)
        gpu.launch("matrix.cu", f"merge_rows<{self._average}>", n_threads, *both)
        gpu.launch("matrix.cu", f"merge_columns<{self._average}>", n_threads, *both, turn)

    def _matrix(self, slots: Array) -> tuple[Array, Array, int, int]:
        return self._cells, self._gpu.ints(slots), len(self._cells), len(slots)
