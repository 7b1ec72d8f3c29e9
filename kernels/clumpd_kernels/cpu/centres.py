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
from clumpd_kernels.cpu.targets import Nearest, ScreenedTargets, TreeTargets
from clumpd_kernels.cpu.threads import map_blocks, rows_per_block
from clumpd_kernels.screen import Frame

_FEW_CELLS = 2**17
"""Up to this much work, measuring everything is quicker than setting up a screen."""

_FEW_OPEN = 1024

_TREE_FROM = 160
"""Asking a tree costs as much as comparing with this many centres, times two for each column."""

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
        before, self._centres = self._centres, centres.copy()
        drift = Drift(before, centres, self._frame) if before.shape == centres.shape else None
        cost = min(k, _TREE_FROM << width)
        tree = TreeTargets(centres, self._frame) if cost < k else None
        single = ScreenedTargets(centres, self._frame, np.float32)

        def screen(block: slice) -> Array:
            if drift:
                guess = self._labels.take(rows := self._due(block, drift, single, cost))
            else:
                guess, rows = None, np.arange(block.start, block.stop)
            if tree:
                found = tree.nearest(self._points, rows)
            else:
                found = single.nearest(self._packed, rows, guess)
            self._keep(rows if drift else block, found)
            return rows.compress(found.lower <= found.upper)

        # Few, long blocks: threads that make many short calls to NumPy mostly wait for the GIL.
        shared = max(-(-n // threads.count()), 8 * rows_per_block(cost + width))
        still_open = map_blocks(screen, n, min(shared, 2 * rows_per_block(1)))
        self._decide(np.concatenate(still_open), single)
        return self._labels

    def _keep(self, rows: Array | slice, found: Nearest) -> None:
        self._labels[rows], self._upper[rows], self._lower[rows] = found

    def _due(self, block: slice, drift: Drift, targets: ScreenedTargets, cost: int) -> Array:
        """Loosen the bounds of a block, and give the rows whose label they no longer prove."""
        upper, before = self._upper[block], self._lower[block]
        lower = drift.loosened(self._labels[block], upper, before)
        places = (lower <= upper).nonzero()[0]
        rows: Array = places + block.start
        if len(moved := drift.moves.nonzero()[0]) + _ROW_COST < _FEW_MOVED * cost:
            labels = self._labels.take(rows)
            own, rival = targets.among(moved, self._packed, rows, labels)
            upper[places] = own = np.minimum(own, upper.take(places))
            lower[places] = least = np.minimum(rival, before.take(places))
            # A centre that stayed still beats the others that stayed, whatever the bounds say.
            rows = rows[own >= np.where(drift.moves.take(labels), least, rival)]
        before[:] = lower
        return rows

    def _decide(self, all_rows: Array, single: ScreenedTargets) -> None:
        """Many open rows are screened again in float64: tight clusters far apart leave them all."""
        k, width = self._centres.shape

        def measure(block: slice) -> None:
            rows = all_rows[block]
            self._labels[rows] = single.decided(self._points, self._packed, rows)

        def screen_again(block: slice) -> None:
            rows = all_rows[block]
            packed = pack(points := self._points.take(rows, axis=0), self._frame, np.float64)
            found = double.nearest(packed, np.arange(len(rows)), None)
            if len(level := (found.lower <= found.upper).nonzero()[0]):
                found.label[level] = double.decided(points, packed, level)
            self._keep(rows, found)

        if len(all_rows) <= max(_FEW_OPEN, k):
            map_blocks(measure, len(all_rows), max(16, rows_per_block(k)))
        else:
            double = ScreenedTargets(self._centres, self._frame, np.float64)
            map_blocks(screen_again, len(all_rows), max(64, 2 * rows_per_block(k + width)))
