"""Nearest centre: float32 matrix products screen, and float64 decides what they leave open.

Between calls each point keeps its label and its slack: by how much the runner-up is farther, at
least. Moving centres use that up, and only then is the point examined again (Hamerly, 2010).
"""

from functools import cached_property, partial

import numpy as np

from clumpd_kernels.backend import Array
from clumpd_kernels.cpu.best import Best
from clumpd_kernels.cpu.distances import squared_pairs, squared_tile
from clumpd_kernels.cpu.packing import Packed, opposite, pack
from clumpd_kernels.cpu.threads import map_blocks, rows_per_block
from clumpd_kernels.screen import Frame

_FEW_CELLS = 2**18
"""Up to this much work, measuring everything is quicker than setting up a screen."""

_SAFETY = 2.0**-20
"""Far more than the rounding in a slack or a move, as a fraction of it."""


class CentreSearch:
    def __init__(self, points: Array) -> None:
        self._points = points
        self._centres = np.empty((0, 0))
        self._labels = np.empty(len(points), np.intp)
        self._slack = np.empty(len(points))

    @cached_property
    def _frame(self) -> Frame:
        return Frame.around(Frame.sample(self._points))

    @cached_property
    def _packed(self) -> Packed:
        return pack(self._points, self._frame)

    def nearest(self, centres: Array) -> Array:
        if (self._points.size + 4 * len(self._points)) * len(centres) <= _FEW_CELLS:
            labels: Array = np.sqrt(squared_tile(self._points, centres)).argmin(axis=1)
            return labels.astype(np.int32)
        follows = centres.shape == self._centres.shape
        moves = np.linalg.norm(centres - (self._centres if follows else centres), axis=1)
        # A point's own centre may have left it, and the fastest of the others come nearer.
        second, first = np.sort(np.append(moves, 0))[-2:]
        used = moves + np.where(moves == first, second, first) + 2.0**-500
        used *= self._frame.scale * (1 + _SAFETY)
        self._centres = centres.copy()
        packed = pack(centres, self._frame)
        examine = partial(self._examine, opposite(packed.rows), packed.margin, follows)
        cells_per_row = len(centres) + self._packed.rows.shape[1]
        step = min(max(256, 8 * rows_per_block(cells_per_row)), rows_per_block(4))
        out = np.empty(len(self._points), np.int32)

        def work(block: slice) -> None:
            if follows:
                self._slack[block] -= used.take(self._labels[block])
                rows = np.flatnonzero(self._slack[block] <= 0) + block.start
            else:
                rows = np.arange(block.start, block.stop)
            for part in np.array_split(rows, -(-len(rows) // step)) if len(rows) else []:
                examine(part)
            out[block] = self._labels[block]

        map_blocks(work, len(out), 2 * step)
        return out

    def _examine(self, targets: Array, target_margin: Array, follows: bool, rows: Array) -> None:
        # Centres by points, so that every reduction runs along long rows.
        lower = targets @ self._packed.rows.take(rows, axis=0).T
        if follows:
            rows, lower, _ = self._confirm(rows, lower, self._labels.take(rows), target_margin)
        self._labels[rows] = labels = _some_least(lower).astype(np.intp)
        rows, lower, upper = self._confirm(rows, lower, labels, target_margin)
        if len(rows):
            centre, slot = np.nonzero(lower <= upper)
            best = Best(len(rows))
            squared = squared_pairs(self._points, rows[slot], self._centres, centre)
            best.offer(slot, np.sqrt(squared), centre)
            self._labels[rows], self._slack[rows] = best.tie, 0

    def _confirm(
        self, rows: Array, lower: Array, labels: Array, target_margin: Array
    ) -> tuple[Array, Array, Array]:
        """Set the slack of these labels. Return the rows it leaves open, with their bounds."""
        cells = lower.reshape(-1)
        own = labels * len(rows) + np.arange(len(rows))
        own_lower = cells.take(own)
        upper = own_lower + 2 * (self._packed.margin.take(rows) + target_margin.take(labels))
        cells[own] = np.inf
        rival = lower.min(axis=0, initial=np.finfo(np.float32).max)
        slack = np.sqrt(np.maximum(rival, 0)) * (1 - _SAFETY) - np.sqrt(upper)
        self._slack[rows] = slack.astype(np.float64)
        doubtful = np.flatnonzero(rival <= upper)
        cells[own.take(doubtful)] = own_lower.take(doubtful)
        return rows.take(doubtful), lower.take(doubtful, axis=1), upper.take(doubtful)


def _some_least(lower: Array) -> Array:
    """Like `argmin(axis=0)`, which transposes first and is several times slower."""
    numbers = np.arange(len(lower), dtype=np.min_scalar_type(len(lower) - 1))
    least: Array = ((lower == lower.min(axis=0)) * numbers[:, None]).max(axis=0)
    return least
