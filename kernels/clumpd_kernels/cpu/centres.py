"""Nearest centre: float32 matrix products screen, and float64 decides what they leave open.

Between calls each point keeps its label, an upper bound on the distance to that centre, and a lower
bound on the distance to any other. Moving centres loosen them, and a point is examined again only
when they meet (Hamerly, 2010). Where few centres moved, it is first compared with those alone.
"""

from functools import cached_property

import numpy as np

from clumpd_kernels.backend import Array
from clumpd_kernels.cpu import threads
from clumpd_kernels.cpu.distances import squared_tile
from clumpd_kernels.cpu.drift import Drift
from clumpd_kernels.cpu.packing import Packed, pack
from clumpd_kernels.cpu.targets import Targets
from clumpd_kernels.cpu.threads import map_blocks, rows_per_block
from clumpd_kernels.screen import Frame

_FEW_CELLS = 2**17
"""Up to this much work, measuring everything is quicker than setting up a screen."""

_FEW_MOVED, _ROW_COST = 0.8, 16
"""The share of centres that are few, if examining a row at all costs as much as so many."""


class CentreSearch:
    def __init__(self, points: Array) -> None:
        self._points, n = points, len(points)
        self._centres = np.empty((0, 0))
        self._labels = np.zeros(n, np.int32)
        self._upper, self._lower = np.empty(n, np.float32), np.empty(n, np.float32)

    @cached_property
    def _frame(self) -> Frame:
        return Frame.around(Frame.sample(self._points))

    @cached_property
    def _packed(self) -> Packed:
        return pack(self._points, self._frame)

    def nearest(self, centres: Array) -> Array:
        (n, width), k = self._points.shape, len(centres)
        if k == 1 or n * (width + 4) * k <= _FEW_CELLS:
            self._centres = centres[:0]
            self._labels[:] = k > 1 and np.sqrt(squared_tile(self._points, centres)).argmin(axis=1)
            return self._labels
        targets = Targets(self._points, self._packed, centres, self._frame)
        before, self._centres = self._centres, centres.copy()
        drift = Drift(before, centres, self._frame) if before.shape == centres.shape else None

        def screen(block: slice) -> Array:
            if drift is None:
                rows, guess = np.arange(block.start, block.stop), None
            else:
                rows = self._due(block, drift, targets)
                guess = self._labels.take(rows)
            found, place = targets.nearest(rows, guess), block if drift is None else rows
            self._labels[place], self._upper[place], self._lower[place] = found
            still_open: Array = rows[found.lower <= found.upper]
            return still_open

        def decide(block: slice) -> None:
            rows = still_open[block]
            self._labels[rows], self._lower[rows] = targets.decided(rows), 0

        # Few, long blocks: threads that make many short calls to NumPy mostly wait for the GIL.
        shared = max(-(-n // threads.count()), 8 * rows_per_block(targets.cost + width))
        step = min(shared, 2 * rows_per_block(1))
        still_open = np.concatenate(map_blocks(screen, n, step))
        map_blocks(decide, len(still_open), max(16, rows_per_block(k)))
        return self._labels

    def _due(self, block: slice, drift: Drift, targets: Targets) -> Array:
        """Loosen the bounds of a block, and give the rows whose label they no longer prove."""
        upper, before = self._upper[block], self._lower[block]
        lower = drift.loosened(self._labels[block], upper, before)
        places = (lower <= upper).nonzero()[0]
        rows: Array = places + block.start
        moved = drift.moves.nonzero()[0]
        if len(moved) + _ROW_COST < _FEW_MOVED * targets.cost:
            labels = self._labels.take(rows)
            own, rival = targets.among(moved, rows, labels)
            upper[places] = own = np.minimum(own, upper.take(places))
            lower[places] = least = np.minimum(rival, before.take(places))
            # A centre that stayed still beats the others that stayed, whatever the bounds say.
            rows = rows[own >= np.where(drift.moves.take(labels), least, rival)]
        before[:] = lower
        return rows
