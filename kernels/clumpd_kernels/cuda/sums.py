"""Launches sums.cu."""

from functools import partial

import numpy as np

from clumpd_kernels.backend import Array, Magnitudes, Tally
from clumpd_kernels.cuda.launch import BLOCK, Gpu, count_of, narrow_width, real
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
    def __init__(
        self, gpu: Gpu, points: Array, n_clusters: int, weights: Array | None = None
    ) -> None:
        self._gpu, xp, (n, width) = gpu, gpu.xp, points.shape
        digits = Digits.holding(points, weights, partial(magnitudes, gpu))
        n_columns = width + (weights is not None)
        cells = digits.length * n_clusters * n_columns
        self._n_threads = count_of(n, gpu.sizes.rows_per_thread)
        n_blocks = count_of(self._n_threads, BLOCK)
        copies = max(1, min(_MOST_COPIES, n_blocks, _CELLS_WORTH_COPYING // cells))
        self._shape = n_clusters, width
        self._labels = xp.full(n, -1, np.int32)
        self._sizes = xp.zeros((copies, n_clusters), np.uint64)
        self._n_moved, self._report = xp.zeros(1, np.int32), xp.empty(n_clusters + 1)
        self._points = points, n, width, self._report if weights is None else weights
        self._real = real(points)
        self._kernel = "add_rows" if narrow_width(width) else "move_rows"
        self._sums = gpu.struct(
            *(xp.zeros(copies * cells, np.uint64), self._sizes, digits.scale, 2.0**digits.bits),
            *(copies, digits.length, n_clusters, n_columns),
        )

    def assign(self, labels: Array) -> Tally:
        gpu, means = self._gpu, self._gpu.xp.empty(self._shape)
        arguments = *self._points, gpu.ints(labels), self._labels, self._sums, self._n_moved
        gpu.launch("sums.cu", f"{self._kernel}<{self._real}>", self._n_threads, *arguments)
        self._kernel = "move_rows"
        outputs = self._n_moved, means, self._report
        gpu.launch("sums.cu", "cluster_means", means.size, self._sums, self._shape[1], *outputs)
        report = gpu.xp.asnumpy(self._report)
        return Tally(int(report[-1]), report[:-1], means)

    def sizes(self) -> Array:
        sizes: Array = self._sizes.view(np.int64).sum(axis=0)
        return sizes

    def totals(self) -> Array:
        totals: Array = self._gpu.xp.empty(self._shape)
        arguments = self._sums, self._shape[1], totals
        self._gpu.launch("sums.cu", "cluster_totals", totals.size, *arguments)
        return totals


def least_rows(gpu: Gpu, values: Array, labels: Array, n_clusters: int) -> Array:
    least = gpu.xp.full(n_clusters, -1, np.int64).view(np.uint64)
    first: Array = gpu.xp.full(n_clusters, -1, np.int32)
    arguments = values, gpu.ints(labels), len(values), least
    gpu.launch("sums.cu", "least_values", len(values), *arguments)
    gpu.launch("sums.cu", "least_rows", len(values), *arguments, first.view(np.uint32))
    return first


def first_rows(gpu: Gpu, labels: Array, n_clusters: int) -> Array:
    first: Array = gpu.xp.full(n_clusters, -1, np.int32)
    arguments = gpu.ints(labels), len(labels), first.view(np.uint32)
    gpu.launch("sums.cu", "first_rows", len(labels), *arguments)
    return first
