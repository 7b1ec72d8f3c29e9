"""A full matrix of distances between clusters, updated in place as they merge."""

from functools import partial

import numpy as np

from clumpd_kernels.backend import Array, MatrixLinkage, Measure, Neighbours
from clumpd_kernels.cpu.best import nearest_in_rows
from clumpd_kernels.cpu.distances import squared_tile
from clumpd_kernels.cpu.threads import map_blocks, rows_per_block

_TILE = 200
_PAIRS_AT_ONCE = 256
_LONG_ROW = 1024
"""From this length, a `take` for each row beats one indexing of them all."""


class DistanceMatrix:
    def __init__(self, points: Array, linkage: MatrixLinkage, measure: Measure) -> None:
        self._linkage, self._measure = linkage, measure
        self._matrix = np.empty((len(points), len(points)))
        points = points.astype(np.float64, copy=False)
        map_blocks(partial(self._fill, points), len(points), _TILE)

    def _fill(self, points: Array, down: slice) -> None:
        """Compute a band of rows from the diagonal on, and mirror it."""
        for left in range(down.start, len(points), _TILE):
            across = slice(left, left + _TILE)
            tile = self._measure(squared_tile(points[down], points[across]))
            self._matrix[down, across] = tile
            self._matrix[across, down] = tile.T

    def nearest(self, slots: Array, rows: Array) -> Neighbours:
        found = Neighbours(np.empty(len(rows), np.int32), np.empty(len(rows)))
        slots = slots.astype(np.intp)

        def work(block: slice) -> None:
            distances = self._gather(slots[rows[block]], slots)
            found.nearest[block], found.distance[block] = nearest_in_rows(distances, rows[block])

        map_blocks(work, len(rows), rows_per_block(len(slots)))
        return found

    def merge(self, slots: Array, sizes: Array, a: Array, b: Array) -> None:
        slots, sizes = slots.astype(np.intp), sizes.astype(np.float64)
        live = np.ones(len(slots), bool)
        for start in range(0, len(a), _PAIRS_AT_ONCE):
            pairs = slice(start, start + _PAIRS_AT_ONCE)
            live[b[pairs]] = False
            ends = slots[a[pairs]], slots[b[pairs]]
            self._merge_some(*ends, sizes[a[pairs]], sizes[b[pairs]], slots[live])

    def _merge_some(self, a: Array, b: Array, size_a: Array, size_b: Array, live: Array) -> None:
        matrix = self._matrix

        def merge_rows(block: slice) -> None:
            sizes = size_a[block, None], size_b[block, None]
            matrix[a[block]] = self._combine(matrix[a[block]], matrix[b[block]], *sizes)

        def copy_to_columns(block: slice) -> None:
            cells = (live[block] * len(matrix))[:, None] + a
            matrix.reshape(-1)[cells] = matrix[a, live[block, None]]

        map_blocks(merge_rows, len(a), rows_per_block(2 * len(matrix)))
        # Between two new clusters the earlier pair merges first, which fixes the rounding.
        among = np.triu(self._combine(matrix[a[:, None], a], matrix[a[:, None], b], size_a, size_b))
        np.fill_diagonal(among, 0)
        matrix[a[:, None], a] = among + among.T
        map_blocks(copy_to_columns, len(live), rows_per_block(4 * len(a)))

    def _combine(self, to_a: Array, to_b: Array, size_a: Array, size_b: Array) -> Array:
        if self._linkage == "complete":
            return np.maximum(to_a, to_b, out=to_a)
        to_a *= size_a
        to_b *= size_b
        to_a += to_b
        to_a /= size_a + size_b
        return to_a

    def _gather(self, rows: Array, columns: Array) -> Array:
        if len(columns) < _LONG_ROW:
            return self._matrix[rows[:, None], columns]
        out = np.empty((len(rows), len(columns)))
        for row, into in zip(rows, out, strict=True):
            self._matrix[row].take(columns, out=into, mode="clip")
        return out
