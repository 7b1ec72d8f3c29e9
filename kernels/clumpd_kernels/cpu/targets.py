"""One set of centres, prepared for finding the nearest of them to some points.

Rows are numbers of the points, and ascend. Bounds are float32, on distances in the screen's frame.
"""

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


class Nearest(NamedTuple):
    """A label is right where its bounds are apart."""

    label: Array
    upper: Array
    """To the label's centre."""
    lower: Array
    """To any other."""


class TreeTargets:
    def __init__(self, centres: Array, frame: Frame) -> None:
        self._tree, self._frame = KDTree(centres), frame

    def nearest(self, points: Array, rows: Array) -> Nearest:
        distances, nearest = map(np.asarray, self._tree.query(points.take(rows, axis=0), k=2))
        upper, lower = distances.T
        return Nearest(nearest[:, 0], above(upper, self._frame), below(lower, self._frame))


class ScreenedTargets:
    def __init__(self, centres: Array, frame: Frame, dtype: type[np.floating]) -> None:
        rows, self._margin = pack(centres, frame, dtype)
        self._centres, self._rows = centres, opposite(rows)

    def nearest(self, packed: Packed, rows: Array, guess: Array | None) -> Nearest:
        labels, own, rival = ranking.rank(packed.rows, rows, self._rows, guess)
        return Nearest(labels, self._upper(own, packed.margin.take(rows), labels), _lower(rival))

    def among(self, some: Array, packed: Packed, rows: Array, labels: Array) -> tuple[Array, Array]:
        """Bounds from some centres alone: to a row's own, if it is one, and to any other."""
        place = np.full(len(self._rows), len(some))
        place[some] = np.arange(len(some))
        absent = np.zeros_like(self._rows[:1])
        absent[0, -1] = np.finfo(absent.dtype).max / 2
        targets = np.concatenate([self._rows[some], absent])
        own, rival = ranking.own_and_rival(packed.rows, rows, targets, place.take(labels))
        return self._upper(own, packed.margin.take(rows), labels), _lower(rival)

    def decided(self, points: Array, packed: Packed, rows: Array) -> Array:
        """The labels by exact distances, among the centres that the screen does not rule out."""
        lower = packed.rows[rows] @ self._rows.T
        least = (lower + 2 * self._margin).min(axis=1) + 2 * packed.margin[rows]
        slot, centre = np.divmod(np.flatnonzero(lower <= least[:, None]), len(self._rows))
        best = Best(len(rows))
        best.offer(slot, np.sqrt(squared_pairs(points, rows[slot], self._centres, centre)), centre)
        return best.tie

    def _upper(self, lower: Array, margins: Array, labels: Array) -> Array:
        margins += self._margin.take(labels)
        lower += margins
        lower += margins
        upper: Array = np.sqrt(lower, out=lower).astype(np.float32, copy=False)
        return upper


def _lower(lower: Array) -> Array:
    """Lowered by enough to cover the rounding of an upper bound too."""
    distances: Array = np.sqrt(np.maximum(lower, 0, out=lower), out=lower)
    distances *= 1 - SAFETY
    return distances.astype(np.float32, copy=False)
