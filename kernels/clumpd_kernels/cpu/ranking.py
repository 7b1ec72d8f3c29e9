"""The best and the second-best target of each point, by a float32 screen's lower bounds.

Bounds are compared as integers, which is quicker. That reverses the order among those below zero,
which costs nothing: a rival below zero leaves its row open whatever its value.
"""

from typing import NamedTuple

import numpy as np

from clumpd_kernels.backend import Array
from clumpd_kernels.cpu.threads import map_blocks, rows_per_block

_FEW_TARGETS = 32


class Ranking(NamedTuple):
    label: Array
    lower: Array
    """No less than the lower bound of the label's target."""
    rival: Array
    """No more than that of any other target, or else not above zero."""


def rank(packed: Array, rows: Array, targets: Array, guess: Array) -> Ranking:
    """For some rows, which ascend. The guess at their labels is overwritten."""
    n = len(rows)
    ranking = Ranking(guess, np.empty(n, np.float32), np.empty(n, np.float32))
    fill = _among_few if 1 < len(targets) <= _FEW_TARGETS else _among_many

    def work(part: slice) -> None:
        first, last = rows[part][[0, -1]]
        is_run = last - first == part.stop - 1 - part.start
        points = packed[first : last + 1] if is_run else packed.take(rows[part], axis=0)
        fill(points, targets, Ranking(*(column[part] for column in ranking)))

    map_blocks(work, n, max(128, 8 * rows_per_block(len(targets))))
    return ranking


def _among_many(points: Array, targets: Array, out: Ranking) -> None:
    """`argmin` is slower than a minimum, so it is kept for the rows whose guess is beaten."""
    bounds = points @ targets.T
    out.lower[:], out.rival[:] = _own_and_rival(bounds, out.label)
    beaten = np.flatnonzero(out.rival < out.lower)
    if len(beaten):
        bounds = bounds.take(beaten, axis=0)
        out.label[beaten] = labels = bounds.argmin(axis=1)
        lower, rival = _own_and_rival(bounds, labels)
        out.lower[beaten], out.rival[beaten] = lower, np.minimum(rival, out.lower[beaten])


def _own_and_rival(bounds: Array, labels: Array) -> tuple[Array, Array]:
    """Takes each row's bound at its label out of the matrix, and finds the least that is left."""
    cells, starts = bounds.reshape(-1), np.arange(0, bounds.size, bounds.shape[1])
    own = cells.take(starts + labels)
    cells[starts + labels] = np.finfo(np.float32).max
    return own, np.minimum.reduceat(cells.view(np.int32), starts).view(np.float32)


def _among_few(points: Array, targets: Array, out: Ranking) -> None:
    """`argmin` is slow over few, so each bound carries its label in its lowest bits."""
    low_bits = 2 ** (len(targets) - 1).bit_length() - 1
    bits = (targets @ points.T).view(np.int32)
    bits &= ~low_bits
    bits |= np.arange(len(targets), dtype=np.int32)[:, None]
    least = bits.min(axis=0)
    out.label[:] = least & low_bits
    out.lower.view(np.int32)[:] = np.maximum(least, 0) | low_bits
    least += 1
    bits -= least  # As an unsigned number, the least now wraps round to come last.
    second = bits.view(np.uint32).min(axis=0).view(np.int32) + least
    out.rival.view(np.int32)[:] = second & ~low_bits
