"""The best and the second-best target of each point, by a screen's lower bounds.

Bounds are compared as integers, which is quicker. That reverses the order among those below zero,
which costs nothing: a rival below zero leaves its row open whatever its value.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clumpd_kernels.backend import Array
from clumpd_kernels.cpu.threads import rows_per_block

_FEW_TARGETS = 32
_FEW_COLUMNS = 10


class Ranking(NamedTuple):
    label: Array
    lower: Array
    """No less than the lower bound of the label's target."""
    rival: Array
    """No more than that of any other target, or else not above zero."""


def rank(packed: Array, rows: Array, targets: Array, guess: Array | None) -> Ranking:
    """For some rows, which ascend, among two or more targets."""
    n = len(rows)
    ranking = Ranking(np.empty(n, np.intp), np.empty(n, packed.dtype), np.empty(n, packed.dtype))
    few = len(targets) <= _FEW_TARGETS and packed.shape[1] <= _FEW_COLUMNS and packed.itemsize == 4
    for part, points in _parts(packed, rows, len(targets)):
        out = Ranking(*(column[part] for column in ranking))
        if few:
            _among_few(targets @ points.T, out)
        else:
            _among_many(points @ targets.T, None if guess is None else guess[part], out)
    return ranking


def own_and_rival(packed: Array, rows: Array, targets: Array, labels: Array) -> tuple[Array, Array]:
    own, rival = np.empty(len(rows), np.float32), np.empty(len(rows), np.float32)
    for part, points in _parts(packed, rows, len(targets)):
        own[part], rival[part] = _taken_out(points @ targets.T, labels[part])
    return own, rival


def _parts(packed: Array, rows: Array, n_targets: int) -> Iterator[tuple[slice, Array]]:
    step = max(128, 8 * rows_per_block(n_targets + packed.shape[1] // 2))
    for start in range(0, len(rows), step):
        some = rows[start : start + step]
        is_run = some[-1] - some[0] == len(some) - 1
        points = packed[some[0] : some[-1] + 1] if is_run else packed.take(some, axis=0)
        yield slice(start, start + step), points


def _among_many(bounds: Array, guess: Array | None, out: Ranking) -> None:
    """`argmin` is slower than a minimum, so it is kept for the rows whose guess is beaten."""
    out.label[:] = bounds.argmin(axis=1) if guess is None else guess
    out.lower[:], out.rival[:] = _taken_out(bounds, out.label)
    beaten = (out.rival < out.lower).nonzero()[0]
    if len(beaten):
        bounds = bounds.take(beaten, axis=0)
        out.label[beaten] = labels = bounds.argmin(axis=1)
        lower, rival = _taken_out(bounds, labels)
        out.lower[beaten], out.rival[beaten] = lower, np.minimum(rival, out.lower[beaten])


def _taken_out(bounds: Array, labels: Array) -> tuple[Array, Array]:
    """Takes each row's bound at its label out of the matrix, and finds the least that is left."""
    cells, starts = bounds.reshape(-1), np.arange(0, bounds.size, bounds.shape[1])
    places = starts + labels
    own = cells.take(places)
    cells[places] = np.finfo(cells.dtype).max
    return own, np.minimum.reduceat(cells.view(f"i{cells.itemsize}"), starts).view(cells.dtype)


def _among_few(bounds: Array, out: Ranking) -> None:
    """With a row for each target. Each bound carries its label in its lowest bits."""
    low_bits = 2 ** (len(bounds) - 1).bit_length() - 1
    bits = bounds.view(np.int32)
    bits &= ~low_bits
    bits |= np.arange(len(bounds), dtype=np.int32)[:, None]
    least = bits.min(axis=0)
    out.label[:] = least & low_bits
    out.lower.view(np.int32)[:] = np.maximum(least, 0) | low_bits
    least += 1
    bits -= least  # As an unsigned number, the least now wraps round to come last.
    second = bits.view(np.uint32).min(axis=0).view(np.int32) + least
    out.rival.view(np.int32)[:] = second & ~low_bits
