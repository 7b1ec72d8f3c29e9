"""Keeping the least of many offers."""

import numpy as np

from clumpd_kernels.backend import Array

_NO_TIE = np.iinfo(np.int64).max


class Best:
    """For each slot, the least (distance, tie) offered so far."""

    def __init__(self, n_slots: int) -> None:
        self.distance = np.full(n_slots, np.inf)
        self.tie = np.full(n_slots, _NO_TIE)

    def offer(self, slot: Array, distance: Array, tie: Array) -> None:
        before = self.distance[slot]
        np.minimum.at(self.distance, slot, distance)
        now = self.distance[slot]
        self.tie[slot[now < before]] = _NO_TIE
        level = distance == now
        np.minimum.at(self.tie, slot[level], tie[level])


def nearest_in_rows(distances: Array, rows: Array) -> tuple[Array, Array]:
    """The least entry of each row of a matrix, and its column. Overwrites the matrix.

    Row r describes cluster rows[r]: that column is left out, and the least XOR with it wins a tie.
    """
    each = np.arange(len(rows))
    distances[each, rows] = np.inf
    nearest = distances.argmin(axis=1)
    least = distances[each, nearest]
    level = distances == least[:, None]
    if np.count_nonzero(level) > len(rows):
        ties = rows[:, None] ^ np.arange(distances.shape[1])
        nearest = np.where(level, ties, _NO_TIE).argmin(axis=1)
    return nearest, least
