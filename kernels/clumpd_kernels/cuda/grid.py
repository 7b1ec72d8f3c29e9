"""Launches grid.cu."""

import math
from typing import Self

import numpy as np

from clumpd_kernels.backend import Array, Binned, Cells, Norm, Quota
from clumpd_kernels.buckets import GRID_COLUMNS, Buckets
from clumpd_kernels.cuda.launch import Gpu, real
from clumpd_kernels.cuda.search import Search, quota_struct

_ROWS_PER_CROWDED_ROW = 16


def binned(gpu: Gpu, points: Array, cells: Cells, quota: Quota) -> Binned:
    xp, n_cells = gpu.xp, math.prod(cells.shape)
    cell, member = xp.empty(len(points), np.int32), xp.full(n_cells, -1, np.int32)
    axes = [*zip(cells.corner, cells.shape, strict=True), (0.0, 1), (0.0, 1)][:GRID_COLUMNS]
    held = xp.zeros(n_cells, np.uint64)
    box, kernel = (*axes, cells.per_unit, cells.margin), f"fill_cells<{real(points)}>"
    arguments = points, *points.shape, box, quota_struct(gpu, quota)
    gpu.launch("grid.cu", kernel, len(points), *arguments, cell, member, held)
    return Binned(cell, member, held >= quota.need)


class GridSearch(Search):
    @classmethod
    def unless_crowded(cls, gpu: Gpu, points: Array, norm: Norm, limit: float) -> Self | None:
        xp, (n, width) = gpu.xp, points.shape
        if width > GRID_COLUMNS:
            return None
        buckets = Buckets.of(n, limit, 1)
        sizes = xp.zeros(buckets.mask + 2, np.int32)
        patience = xp.full(1, n // _ROWS_PER_CROWDED_ROW, np.int32)
        places = xp.empty(n, np.int32), xp.empty(n, np.int32)
        arguments = points, n, width, buckets, sizes[1:], *places, patience
        gpu.launch("grid.cu", f"count_buckets<{real(points)}>", n, *arguments)
        if int(patience[0]) < 0:
            return None
        starts, order = xp.cumsum(sizes, dtype=np.int32), xp.empty(n, np.int32)
        gpu.launch("grid.cu", "order_by_bucket", n, *places, n, starts, order)
        return cls(gpu, points, norm, order, starts, buckets)

    def __init__(
        self, gpu: Gpu, points: Array, norm: Norm, order: Array, starts: Array, buckets: Buckets
    ) -> None:
        super().__init__(gpu, order)
        dim = max(2, points.shape[1])
        self.type_name = f"GridSearch<{real(points)}, {dim}>"
        points = self._in_order(points, dim)
        self._fields = points, starts, buckets, len(points), int(norm == "manhattan")

    def struct(self, queries: Array) -> tuple[object, ...]:
        return (queries, len(queries)), *self._fields
