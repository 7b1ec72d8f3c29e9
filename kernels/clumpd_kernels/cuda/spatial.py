"""Launches spatial.cu."""

from typing import cast

import numpy as np

from clumpd_kernels.backend import Array, Norm, Quota
from clumpd_kernels.cuda.launch import Gpu, real
from clumpd_kernels.cuda.search import TreeSearch, quota_struct

_LONG_RUN_LEAVES = 4
_MOST_SORTS = 16


class SpatialSearch(TreeSearch):
    def __init__(self, gpu: Gpu, points: Array, norm: Norm, dim: int) -> None:
        super().__init__(gpu, _hilbert_order(gpu, points), gpu.sizes.leaf)
        self.type_name, self.windows = f"SpatialSearch<{real(points)}, {dim}>", (gpu.sizes.leaf,)
        n, points = len(points), self._in_order(points, dim)
        boxes = gpu.xp.empty((2 * self._first_leaf, 2, dim), points.dtype)
        kernel = f"fit_boxes<{real(points)}, {dim}>"
        self._fold("spatial.cu", kernel, points, n, self._first_leaf, boxes)
        self._fields = points, boxes, n, self._first_leaf, int(norm == "manhattan")

    def struct(self, queries: Array) -> tuple[object, ...]:
        return (queries, len(queries)), *self._fields

    def quota(self, by_row: Quota) -> tuple[object, ...]:
        quota, of_node = by_row.of(self.row), None
        if quota.weights is not None:
            of_node = self.gpu.xp.empty(2 * self._first_leaf, np.int64)
            weights = quota.weights, len(self.row), np.int64(quota.need)
            self._fold("spatial.cu", "weigh_nodes", *weights, self._first_leaf, of_node)
        return quota_struct(self.gpu, quota, of_node)


def _hilbert_order(gpu: Gpu, points: Array) -> Array:
    """A key has few bits for each column, so each long run of one key is ordered again, up close.

    Outliers, sentinels and far, tight clusters thus cost a sort or two, and no search is slower.
    """
    xp, (n, width) = gpu.xp, points.shape
    order, places, lead = xp.arange(n, dtype=np.int32), xp.arange(n), xp.zeros(n, np.int32)
    long = _LONG_RUN_LEAVES * gpu.sizes.leaf
    for depth in range(_MOST_SORTS):
        count, rows = len(places), order[places]
        radii, keys = xp.zeros(count), xp.empty(count, np.uint64)
        runs, bits = (points, rows, lead, radii, count, width), min(32, 64 // width)
        gpu.launch("spatial.cu", f"measure_runs<{real(points)}>", count, runs)
        gpu.launch("spatial.cu", f"hilbert_keys<{real(points)}>", count, runs, bits, keys)
        by_key = xp.argsort(keys)
        if depth:
            by_key = by_key[xp.argsort(lead[by_key], kind="stable")]
        order[places], keys = rows[by_key], keys[by_key]
        if not ((keys[long:] == keys[:-long]) & (radii[lead[long:]] > 0)).any():
            break

        starts = xp.full(count + 1, True)
        starts[1:-1] = (keys[1:] != keys[:-1]) | (lead[1:] != lead[:-1])
        first, run = xp.flatnonzero(starts), xp.cumsum(starts[:-1]) - 1
        crowded = xp.flatnonzero((first[run + 1] - first[run] > long) & (radii[lead] > 0))
        if not len(crowded):
            break
        places, lead = places[crowded], gpu.ints(xp.searchsorted(crowded, first[run[crowded]]))
    return cast(Array, order)
