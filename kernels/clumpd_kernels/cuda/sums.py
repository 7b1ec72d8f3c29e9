"""Launches sums.cu."""

import numpy as np

from clumpd_kernels.backend import Array, Magnitudes
from clumpd_kernels.cuda.launch import BLOCK, Gpu, count_of, real
from clumpd_kernels.digits import Digits

_MOST_COPIES = 32
_CELLS_WORTH_COPYING = 2**17


def magnitudes(gpu: Gpu, points: Array) -> Magnitudes:
    whole = np.dtype(f"u{points.itemsize}")
    ends = gpu.xp.zeros(2, whole)
    kernel = f"magnitudes<{'unsigned' if points.itemsize == 4 else 'Bits'}>"
    n_threads = min(points.size, gpu.sizes.stride_blocks * BLOCK)
    gpu.launch("sums.cu", kernel, n_threads, points.view(whole), np.int64(points.size), ends)
    ends = gpu.xp.asnumpy(ends)
    ends[:1] = ~ends[:1] + 1
    return Magnitudes(*ends.view(points.dtype).tolist())


class ClusterSums:
    def __init__(self, gpu: Gpu, points: Array, n_clusters: int) -> None:
        self._gpu, self._points = gpu, points
        n, width = points.shape
        digits = Digits.holding(points, magnitudes(gpu, points))
        cells = digits.length * n_clusters * width
        copies = max(1, min(_MOST_COPIES, count_of(n, BLOCK), _CELLS_WORTH_COPYING // cells))
        self._shape = n_clusters, width
        self._labels = gpu.xp.full(n, -1, np.int32)
        self._sizes = gpu.xp.zeros((copies, n_clusters), np.uint64)
        arrays = gpu.xp.zeros(copies * cells, np.uint64), self._sizes
        self._sums = *arrays, digits.scale, 2.0**digits.bits, copies, digits.length, *self._shape

    def assign(self, labels: Array) -> int:
        gpu, points, n = self._gpu, self._points, len(self._points)
        moved = gpu.xp.zeros(1, np.int32)
        arguments = points, n, gpu.ints(labels), self._labels, self._sums, moved
        gpu.launch("sums.cu", f"move_rows<{real(points)}>", n, *arguments)
        return int(moved[0])

    def sizes(self) -> Array:
        sizes: Array = self._sizes.view(np.int64).sum(axis=0)
        return sizes

    def means(self) -> Array:
        means: Array = self._gpu.xp.empty(self._shape)
        self._gpu.launch("sums.cu", "cluster_means", means.size, self._sums, means)
        return means
