"""Reductions by label. Exact sums are digits (see `clumpd_kernels.digits`) held in float64."""

import threading

import numpy as np
from scipy.sparse import csc_array

from clumpd_kernels.backend import Array, Magnitudes, Tally
from clumpd_kernels.cpu import threads
from clumpd_kernels.cpu.threads import map_blocks, rows_per_block
from clumpd_kernels.digits import Digits

_DENSE_CELLS = 2**14
"""A matrix this small is quicker dense than the making of a sparse one."""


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
    def __init__(self, points: Array, n_clusters: int, weights: Array | None = None) -> None:
        self._points, self._weights = points, weights
        self._digits = Digits.holding(points, weights, magnitudes)
        self._labels = np.full(len(points), -1, np.int32)
        # Cluster c is at c + 1; the first place takes the points that are in none.
        n_columns = points.shape[1] + (weights is not None)
        self._sums = np.zeros((self._digits.length, n_clusters + 1, n_columns))
        self._sizes = np.zeros(n_clusters + 1)
        self._adding = threading.Lock()

    def assign(self, labels: Array) -> Tally:
        step = rows_per_block(self._points.shape[1] + 2)

        def work(share: slice) -> int:
            moved = (labels[share] != self._labels[share]).nonzero()[0]
            moved += share.start
            for start in range(0, len(moved), step):
                rows = moved[start : start + step]
                old, new = self._labels.take(rows), labels.take(rows)
                self._labels[rows] = new
                self._add(rows, *self._moves(old, new))
            return len(moved)

        # One share a thread, so that the few rows that move still make large blocks.
        n_moved = sum(map_blocks(work, len(labels), max(step, -(-len(labels) // threads.count()))))
        if self._weights is None:
            weights = self._sizes[1:].copy()
        else:
            weights = self._joined(self._sums[:, 1:, -1], 1) / self._digits.weight_scale
        return Tally(n_moved, weights, self._quotients(np.where(weights, weights, 1)[:, None]))

    def sizes(self) -> Array:
        return self._sizes[1:].astype(np.int64)

    def totals(self) -> Array:
        return self._quotients(1)

    def _moves(self, old: Array, new: Array) -> tuple[Array | slice, Array | csc_array]:
        """Some clusters, and a matrix of those by points: 1 for arriving, −1 for leaving."""
        n, n_places = len(new), len(self._sizes)
        if n * n_places <= _DENSE_CELLS:
            places = np.arange(-1, n_places - 1, dtype=np.int32)[:, None]
            return slice(None), np.subtract(new == places, old == places, dtype=np.float64)
        if old.max() < 0:
            ends, signs, each = new + 1, np.ones(n), 1
        else:
            ends, signs, each = np.stack([old, new], axis=1).ravel() + 1, np.tile([-1.0, 1], n), 2
        touched: Array | slice = slice(None)
        if n_places > n:
            touched, ends = np.unique(ends, return_inverse=True)
            n_places = len(touched)
        starts = np.arange(0, len(ends) + 1, each, dtype=np.int32)
        return touched, csc_array((signs, ends, starts), shape=(n_places, n))

    def _add(self, rows: Array, touched: Array | slice, moves: Array | csc_array) -> None:
        def add(sums: Array, values: Array) -> None:
            change = moves @ values
            with self._adding:
                sums[touched] += change

        add(self._sizes, np.ones(len(rows)))
        rest = np.multiply(self._points.take(rows, axis=0), self._digits.scale, dtype=np.float64)
        if self._weights is not None:
            rest = np.column_stack([rest, np.full(len(rows), self._digits.weight_scale)])
            rest *= self._weights.take(rows)[:, None]
        digit = np.empty_like(rest)
        for sums in self._sums:
            add(sums, np.trunc(rest, out=digit))
            if (rest == digit).all():
                break
            rest -= digit
            rest *= 2.0**self._digits.bits

    def _quotients(self, divisors: Array | int) -> Array:
        sums = self._sums[:, 1:, : self._points.shape[1]]
        return self._joined(sums, divisors) / self._digits.scale

    def _joined(self, digits: Array, divisors: Array | int) -> Array:
        """Dividing each digit first makes the mean of equal rows that row."""
        joined: Array = digits[-1] / divisors
        for place in digits[-2::-1]:
            joined *= 2.0**-self._digits.bits
            joined += place / divisors
        return joined


def least_rows(values: Array, labels: Array, n_clusters: int) -> Array:
    """A label of −1 picks the one spare place at the end."""
    least, labels = np.full(n_clusters + 1, np.inf), labels.astype(np.intp)
    np.minimum.at(least, labels, values)
    rows = np.flatnonzero(values == least.take(labels))
    return np.append(rows, -1).astype(np.int32)[first_rows(labels[rows], n_clusters)]


def first_rows(labels: Array, n_clusters: int) -> Array:
    first = np.full(n_clusters + 1, -1, np.int32)
    np.minimum.at(first.view(np.uint32), labels, np.arange(len(labels), dtype=np.uint32))
    return first[:-1]
