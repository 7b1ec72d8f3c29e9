"""One set of centres, prepared for finding the nearest of them to some points."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from clumpd_kernels.backend import Array
from clumpd_kernels.cpu import ranking
from clumpd_kernels.cpu.best import Best
from clumpd_kernels.cpu.distances import squared_pairs
from clumpd_kernels.cpu.drift import above, below
from clumpd_kernels.cpu.packing import Packed, opposite, pack
from clumpd_kernels.screen import SAFETY, Frame

_TREE_FROM = 160
"""A tree beats comparing with every centre from this many of them, times two for each column."""


class Nearest(NamedTuple):
    """Bounds are on distances in the screen's frame."""

    label: Array
    upper: Array
    """To the label's centre."""
    lower: Array
    """To any other."""


class Targets:
    """Rows are numbers of the points, and ascend."""

    def __init__(self, points: Array, packed: Packed, centres: Array, frame: Frame) -> None:
        self._points, self._packed, self._centres, self._frame = points, packed, centres, frame
        rows, self._margin = pack(centres, frame)
        self._rows = opposite(rows)
        k, width = centres.shape
        self.cost = min(k, _TREE_FROM << width)
        """Of finding a row's nearest, as the number of centres it could be compared with."""
        self._tree = KDTree(centres) if self.cost < k else None

    def nearest(self, rows: Array, guess: Array | None) -> Nearest:
        """A label is right where its bounds are apart."""
        if self._tree:
            return self._by_tree(self._tree, rows)
        labels, own, rival = ranking.rank(self._packed.rows, rows, self._rows, guess)
        return Nearest(labels, self._upper(own, rows, labels), _lower(rival))

    def decided(self, rows: Array) -> Array:
        """The labels by float64, among the centres that the screen does not rule out."""
        lower = self._packed.rows[rows] @ self._rows.T
        least = (lower + 2 * self._margin).min(axis=1) + 2 * self._packed.margin[rows]
        slot, centre = np.divmod(np.flatnonzero(lower <= least[:, None]), len(self._rows))
        squared = squared_pairs(self._points, rows[slot], self._centres, centre)
        best = Best(len(rows))
        best.offer(slot, np.sqrt(squared), centre)
        return best.tie

    def among(self, some: Array, rows: Array, labels: Array) -> tuple[Array, Array]:
        """Bounds from some centres alone: to a row's own, if it is one, and to any other."""
        place = np.full(len(self._rows), len(some))
        place[some] = np.arange(len(some))
        absent = np.zeros_like(self._rows[:1])
        absent[0, -1] = ranking.FAR
        targets = np.concatenate([self._rows[some], absent])
        own, rival = ranking.own_and_rival(self._packed.rows, rows, targets, place.take(labels))
        return self._upper(own, rows, labels), _lower(rival)

    def _upper(self, lower: Array, rows: Array, labels: Array) -> Array:
        margins = self._packed.margin.take(rows)
        margins += self._margin.take(labels)
        lower += margins
        lower += margins
        upper: Array = np.sqrt(lower, out=lower)
        return upper

    def _by_tree(self, tree: KDTree, rows: Array) -> Nearest:
        distances, nearest = map(np.asarray, tree.query(self._points.take(rows, axis=0), k=2))
        upper, lower = distances.T
        return Nearest(nearest[:, 0], above(upper, self._frame), below(lower, self._frame))


def _lower(lower: Array) -> Array:
    distances: Array = np.sqrt(np.maximum(lower, 0, out=lower), out=lower)
    distances *= 1 - SAFETY
    return distances
