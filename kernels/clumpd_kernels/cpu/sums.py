"""Exact sums by label, as digits (see `clumpd_kernels.digits`) held in float64."""

import threading

import numpy as np
from scipy.sparse import csc_array

from clumpd_kernels.backend import Array, Magnitudes
from clumpd_kernels.cpu.threads import map_blocks, rows_per_block
from clumpd_kernels.digits import Digits


def magnitudes(points: Array) -> Magnitudes:
    cells = points.reshape(-1)
    whole = np.dtype(f"u{cells.itemsize}")

    def work(block: slice) -> tuple[Array, Array]:
        # Absolute values order like their bits, and less one, zero wraps round to come last.
        bits = np.abs(cells[block]).view(whole)
        largest = bits.max()
        bits -= 1
        return bits.min(), largest

    lows, highs = np.array(map_blocks(work, len(cells), rows_per_block(1)), whole).T
    ends = np.concatenate([lows.min(keepdims=True) + 1, highs.max(keepdims=True)])
    return Magnitudes(*ends.view(cells.dtype).tolist())


class ClusterSums:
    def __init__(self, points: Array, n_clusters: int) -> None:
        self._points = points
        self._digits = Digits.holding(points, magnitudes(points))
        self._labels = np.full(len(points), -1, np.int32)
        # The last cluster, which -1 names, takes the points that are in none.
        self._sums = np.zeros((self._digits.length, n_clusters + 1, points.shape[1]))
        self._sizes = np.zeros(n_clusters + 1, np.int64)
        self._adding = threading.Lock()

    def assign(self, labels: Array) -> int:
        moved = np.flatnonzero(labels != self._labels)

        def work(block: slice) -> None:
            rows = moved[block]
            self._move(self._points.take(rows, axis=0), self._labels[rows], labels[rows])
            self._labels[rows] = labels[rows]

        map_blocks(work, len(moved), rows_per_block(self._points.shape[1] + 2))
        return len(moved)

    def _move(self, points: Array, old: Array, new: Array) -> None:
        n = len(points)
        ends = np.empty(2 * n, np.intp)
        ends[::2], ends[1::2] = old, new
        touched = np.arange(len(self._sizes)) if len(self._sizes) <= n else np.unique(ends)
        if len(self._sizes) <= n:
            ends[ends < 0] = len(touched) - 1
        else:
            ends = np.searchsorted(touched, ends)
        signs = np.tile([-1.0, 1.0], n)
        moves = csc_array((signs, ends, np.arange(0, 2 * n + 1, 2)), shape=(len(touched), n))
        with self._adding:
            self._sizes[touched] += np.bincount(ends, signs, len(touched)).astype(np.int64)
        rest = np.multiply(points, self._digits.scale, dtype=np.float64)
        for sums in self._sums:
            digit = np.trunc(rest)
            change = moves @ digit
            with self._adding:
                sums[touched] += change
            rest -= digit
            if not rest.any():
                break
            rest *= 2.0**self._digits.bits

    def sizes(self) -> Array:
        return self._sizes[:-1].copy()

    def means(self) -> Array:
        sizes = np.maximum(self._sizes[:-1, None], 1).astype(np.float64)
        means = np.zeros_like(self._sums[0, :-1])
        for sums in self._sums[::-1, :-1]:
            means *= 2.0**-self._digits.bits
            means += sums / sizes
        return means / self._digits.scale
