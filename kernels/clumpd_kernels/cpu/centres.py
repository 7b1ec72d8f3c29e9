"""Nearest centre: float32 matrix products screen, and float64 decides what they leave open.

Between calls each point keeps its label and its slack: by how much the runner-up is farther, at
least. Moving centres use that up, and only then is the point examined again (Hamerly, 2010).
"""

from functools import cached_property

import numpy as np

from clumpd_kernels.backend import Array
from clumpd_kernels.cpu.best import Best
from clumpd_kernels.cpu.distances import squared_pairs, squared_tile
from clumpd_kernels.cpu.packing import Packed, opposite, pack
from clumpd_kernels.cpu.ranking import rank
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
        self._labels = np.zeros(len(points), np.intp)
        self._slack = np.zeros(len(points))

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
        used = self._slack_used(centres)
        self._centres = centres.copy()
        packed = pack(centres, self._frame)
        targets, out = opposite(packed.rows), np.empty(len(self._points), np.int32)

        def screen(block: slice) -> Array:
            self._slack[block] -= used.take(self._labels[block])
            rows = np.flatnonzero(self._slack[block] <= 0) + block.start
            labels, lower, rival = rank(self._packed.rows, rows, targets, self._labels.take(rows))
            upper = lower + 2 * (self._packed.margin.take(rows) + packed.margin.take(labels))
            slack = np.sqrt(np.maximum(rival, 0)) * (1 - _SAFETY) - np.sqrt(upper)
            self._labels[rows], self._slack[rows] = labels, slack.astype(np.float64)
            out[block] = self._labels[block]
            open_rows: Array = rows[slack <= 0]
            return open_rows

        def decide(block: slice) -> None:
            rows = still_open[block]
            lower = self._packed.rows[rows] @ targets.T
            upper = lower + 2 * (self._packed.margin[rows, None] + packed.margin)
            slot, centre = np.nonzero(lower <= upper.min(axis=1, keepdims=True))
            squared = squared_pairs(self._points, rows[slot], centres, centre)
            best = Best(len(rows))
            best.offer(slot, np.sqrt(squared), centre)
            self._labels[rows] = out[rows] = best.tie

        step = min(max(256, 32 * rows_per_block(sum(targets.shape))), rows_per_block(1))
        still_open = np.concatenate(map_blocks(screen, len(out), step))
        map_blocks(decide, len(still_open), rows_per_block(len(centres)))
        return out

    def _slack_used(self, centres: Array) -> Array:
        """By label: a point's own centre may have left it, and the fastest other come nearer."""
        if centres.shape != self._centres.shape:
            self._labels[:] = 0
            return np.array([np.inf])
        moves = np.linalg.norm(centres - self._centres, axis=1)
        second, first = np.sort(np.append(moves, 0))[-2:]
        used: Array = moves + np.where(moves == first, second, first) + 2.0**-500
        return used * (self._frame.scale * (1 + _SAFETY))
