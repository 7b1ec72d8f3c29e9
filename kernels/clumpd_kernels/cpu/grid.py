"""Points of few columns, sorted into a grid."""

import math
from typing import Self

import numpy as np

from clumpd_kernels.backend import Array, Binned, Cells, Norm, Quota
from clumpd_kernels.buckets import FARTHEST, GRID_COLUMNS, Buckets
from clumpd_kernels.cpu.distances import squared_blocks
from clumpd_kernels.cpu.sorting import sorted_with_order
from clumpd_kernels.cpu.threads import map_blocks, rows_per_block

_STEPS = 4
_RUN = 2 * _STEPS + 1
_MOST_CANDIDATES = {1: 30, 2: 60, 3: 130}
"""For each point on average, by columns. Past that the tree is quicker, since it skips pairs."""


def binned(points: Array, cells: Cells, quota: Quota) -> Binned:
    n_cells, cell = math.prod(cells.shape), np.zeros(len(points), np.intp)

    def work(block: slice) -> None:
        for column, corner, size in zip(points[block].T, cells.corner, cells.shape, strict=True):
            place = np.subtract(column, corner, dtype=np.float64)
            place *= cells.per_unit
            place += cells.margin
            cell[block] *= size
            cell[block] += place.clip(0, size - 1, out=place).astype(np.intp)

    map_blocks(work, len(points), rows_per_block(2))
    member, held = np.full(n_cells, -1, np.int32), np.zeros(n_cells, np.int64)
    member[cell] = np.arange(len(points), dtype=np.int32)
    np.add.at(held, cell, 1 if quota.weights is None else quota.weights)
    return Binned(cell, member, held >= quota.need)


class Grid:
    """Points in the order of their buckets; see `clumpd_kernels.buckets`."""

    @classmethod
    def unless_crowded(cls, points: Array, norm: Norm, limit: float) -> Self | None:
        n, width = points.shape
        if width > GRID_COLUMNS:
            return None
        buckets = Buckets.of(n, limit, _STEPS)
        bucket = _buckets_of(points, buckets)
        sizes = np.bincount(bucket, minlength=buckets.mask + 1)
        # A pair that shares a bucket stands for about so many that share a run.
        spread = _RUN * 3 ** (width - 1) / 2
        if (sizes @ sizes / n - 1) * spread > _MOST_CANDIDATES[width]:
            return None
        return cls(points, norm, limit, buckets, bucket, sizes)

    def __init__(
        self, points: Array, norm: Norm, limit: float, buckets: Buckets, bucket: Array, sizes: Array
    ) -> None:
        self.norm, self._limit, self._buckets = norm, limit, buckets
        self._bucket, self.row = sorted_with_order(bucket)
        """The bucket and the row of the points at each position."""
        self._starts = np.zeros(len(sizes) + 1, np.int32)
        np.cumsum(sizes, out=self._starts[1:])
        self.points = points.take(self.row, axis=0)
        # A run may pass the end of the table, and go on from its start.
        again = self.points[: _RUN * sizes.max()]
        self._columns = [
            np.concatenate(x, dtype=np.float64) for x in zip(self.points.T, again.T, strict=True)
        ]

    def pairs(self) -> list[tuple[Array, Array]]:
        """Batches of positions that hold each pair of neighbours once."""
        _, _, second, third, _ = self._buckets
        ahead = [[], [second], [second, third - second, third, third + second]]
        lines = [0, *ahead[len(self._columns) - 1]]

        def work(block: slice) -> tuple[Array, Array]:
            own, found = np.arange(block.start, block.stop), []
            for line in lines:
                low = self._bucket[block] + (line - _STEPS) & self._buckets.mask
                high = low + _RUN & self._buckets.mask
                first = self._starts.take(low) if line else own + 1
                count = self._starts.take(high) - first
                count[high < (low if line else self._bucket[block])] += len(self.row)
                found += self._near(own, first, count)
            i, j = (np.concatenate(ends, dtype=np.int32) for ends in zip(*found, strict=True))
            return i, j

        return map_blocks(work, len(self.row), rows_per_block(4))

    def _near(self, own: Array, first: Array, count: Array) -> list[tuple[Array, Array]]:
        """Among `count` positions from `first`, in rectangles of runs of about equal length."""
        order = np.argsort(count.clip(max=2**16 - 1).astype(np.uint16), kind="stable")
        own, first, count = own.take(order), first.take(order), count.take(order)
        found, end = [(own[:0], own[:0])], len(own)
        while end and count[end - 1]:
            some = slice(max(0, end - rows_per_block(2 * int(count[end - 1]))), end)
            ahead = np.arange(count[some].max())[:, None]
            j = first[some] + ahead
            queries, targets = ([x.take(end) for x in self._columns] for end in (own[some], j))
            near = squared_blocks(targets, queries, self.norm) <= self._limit
            near &= ahead < count[some]
            cells = np.flatnonzero(near)
            j = j.reshape(-1).take(cells)
            j[j >= len(self.row)] -= len(self.row)
            found.append((np.tile(own[some], len(ahead)).take(cells), j))
            end = some.start
        return found


def _buckets_of(points: Array, buckets: Buckets) -> Array:
    bucket = np.zeros(len(points), np.int64)
    per_unit = buckets.steps_per_unit, buckets.lines_per_unit, buckets.lines_per_unit
    strides = 1, buckets.second_stride, buckets.third_stride

    def work(block: slice) -> None:
        for column, scale, stride in zip(points[block].T, per_unit, strides, strict=False):
            place = np.multiply(column, scale, dtype=np.float64)
            whole = np.floor(place.clip(-FARTHEST, FARTHEST, out=place), out=place).astype(np.int64)
            whole *= stride
            bucket[block] += whole
        bucket[block] &= buckets.mask

    map_blocks(work, len(points), rows_per_block(2))
    return bucket
