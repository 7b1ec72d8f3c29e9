"""Nearest centre: float32 matrix products screen, and float64 decides what they leave open."""

import numpy as np

from clumpd_kernels.backend import Array
from clumpd_kernels.cpu.best import Best
from clumpd_kernels.cpu.distances import squared_pairs
from clumpd_kernels.cpu.packing import opposite, pack
from clumpd_kernels.cpu.threads import map_blocks, rows_per_block
from clumpd_kernels.screen import Frame


class CentreSearch:
    def __init__(self, points: Array) -> None:
        self._points = points
        self._frame = Frame.around(Frame.sample(points))
        self._packed = pack(points, self._frame)

    def nearest(self, centres: Array, guess: Array | None = None) -> Array:
        packed = pack(centres, self._frame)
        targets = opposite(packed.rows)
        out = np.empty(len(self._points), np.int32)

        def work(block: slice) -> None:
            # Centres by points, so that every reduction runs along long rows.
            lower = targets @ self._packed.rows[block].T
            margin = self._packed.margin[block]
            rows = np.arange(block.start, block.stop)
            if guess is not None:
                out[block] = guess[block]
                doubtful, _ = _contested(lower, guess[block], margin, packed.margin)
                lower, margin, rows = lower.take(doubtful, axis=1), margin[doubtful], rows[doubtful]
            out[rows] = labels = lower.argmin(axis=0)
            doubtful, upper = _contested(lower, labels, margin, packed.margin)
            if len(doubtful):
                rivals = lower.take(doubtful, axis=1) <= upper[doubtful]
                out[rows[doubtful]] = self._decide(rows[doubtful], centres, rivals)

        map_blocks(work, len(out), max(256, 2 * rows_per_block(len(centres) + 4)))
        return out

    def _decide(self, rows: Array, centres: Array, rivals: Array) -> Array:
        centre, slot = np.nonzero(rivals)
        best = Best(len(rows))
        best.offer(slot, np.sqrt(squared_pairs(self._points, rows[slot], centres, centre)), centre)
        return best.tie


def _contested(
    lower: Array, labels: Array, margin: Array, centre_margin: Array
) -> tuple[Array, Array]:
    """The points whose label another centre might beat, and every label's upper bound."""
    cells = lower.reshape(-1)
    labels = labels.astype(np.intp)
    own = labels * len(labels) + np.arange(len(labels))
    own_lower = cells.take(own)
    upper = own_lower + 2 * (margin + centre_margin.take(labels))
    cells[own] = np.inf
    doubtful = np.flatnonzero(lower.min(axis=0) <= upper)
    cells[own[doubtful]] = own_lower[doubtful]
    return doubtful, upper
