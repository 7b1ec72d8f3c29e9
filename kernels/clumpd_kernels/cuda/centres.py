"""Launches drift.cu, nearest_narrow.cu and nearest_wide.cu. The host never waits for them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from clumpd_kernels.backend import Array
from clumpd_kernels.cuda.launch import BLOCK, TILE, WARP, Gpu, Struct, count_of, narrow_width, real
from clumpd_kernels.cuda.packing import Packed, Screen
from clumpd_kernels.screen import Precision

MIDDLE_WIDTH = 16
"""Up to here, float32 beats the tensor cores if the centres are few."""

_FEW_CENTRES = 2 * TILE

_WORTH_BOUNDS = 256
"""Below so many operations for a row, examining it costs no more than keeping its bounds."""

_FEW_MOVED = 0.75
"""Up to this share of the centres, rows are first compared with those that moved."""

_CENTRES_SHARE = 2.0
"""Rows lie farther from the origin than means do, and margins in this proportion add up to less."""


class _Lists(NamedTuple):
    to_compare: Struct
    to_search: Struct
    contests: Struct
    to_recheck: Struct


class CentreSearch:
    def __init__(self, gpu: Gpu, points: Array) -> None:
        self._gpu, self._points, self._screen = gpu, points, Screen(gpu, points)
        xp, n = gpu.xp, len(points)
        self._labels: Array = xp.empty(n, np.int32)
        self._kept = gpu.struct(self._labels, xp.empty(n, np.float32), xp.empty(n, np.float32))
        # The lengths of the lists, then how many centres moved, and the longest move.
        self._counts = xp.zeros(len(_Lists._fields) + 2, np.int32)
        self._all_rows = gpu.struct(self._labels, self._counts, n)
        self._before: Array | None = None
        """The centres that the bounds hold for."""

    def nearest(self, centres: Array) -> Array:
        k, width = centres.shape
        is_middling = width <= MIDDLE_WIDTH and k <= _FEW_CENTRES
        dim = narrow_width(width) or (MIDDLE_WIDTH if is_middling else None)
        keeps_bounds = not dim or k * (dim + 4) > _WORTH_BOUNDS
        few = 0 if dim else int(k * _FEW_MOVED) // TILE * TILE
        rows, drift = self._all_rows, None
        if keeps_bounds:
            self._counts.fill(0)
        if self._before is not None and len(self._before) == k:
            rows, drift = self._lists.to_search, self._list_due(centres, self._before, few)
        else:
            self._before = centres.copy() if keeps_bounds else None
        if dim:
            self._search_narrow(centres, dim, rows, keeps_bounds)
        else:
            targets = self._screen.half(centres, _CENTRES_SHARE)
            if drift and few:
                self._compare_with_moved(targets, drift)
            self._search_wide(centres, targets, rows)
        return self._labels

    @cached_property
    def _lists(self) -> _Lists:
        gpu, n = self._gpu, len(self._points)
        lists = range(len(_Lists._fields))
        return _Lists(*(gpu.struct(gpu.xp.empty(n, np.int32), self._counts[k:], 0) for k in lists))

    @cached_property
    def _cells(self) -> Array:
        dim = narrow_width(self._points.shape[1]) or MIDDLE_WIDTH
        return self._screen.single(self._points, dim).cells

    @cached_property
    def _halves(self) -> Struct:
        return self._gpu.struct(*self._screen.half(self._points, 1 / _CENTRES_SHARE))

    def _list_due(self, centres: Array, before: Array, few: int) -> Struct:
        gpu, n, k = self._gpu, len(self._points), len(centres)
        counts = self._counts[-2:], self._counts[-1:].view(np.uint32)
        drift = gpu.struct(gpu.xp.empty(k, np.float32), gpu.xp.empty(k, np.int32), *counts)
        arguments = centres, before, *centres.shape, self._screen.scale, drift
        gpu.launch("drift.cu", "note_moves", k * WARP, *arguments)
        n_threads = count_of(n, gpu.sizes.rows_per_thread)
        gpu.launch("drift.cu", "list_due", n_threads, self._kept, n, drift, few, *self._lists[:2])
        return drift

    def _search_narrow(self, centres: Array, dim: int, rows: Struct, keeps_bounds: bool) -> None:
        gpu, points = self._gpu, self._points
        precision = tuple(map(np.float32, Precision.single(dim)))
        screened = self._cells, precision, self._screen.single(centres, dim)
        arguments = points, centres, points.shape[1], *screened, rows, self._kept, keeps_bounds
        n_threads = count_of(len(points), gpu.sizes.rows_per_thread)
        kernel = f"nearest_narrow<{real(points)}, {dim}>"
        gpu.launch("nearest_narrow.cu", kernel, n_threads, *arguments)

    def _compare_with_moved(self, targets: Packed, drift: Struct) -> None:
        gpu, lists = self._gpu, self._lists
        moved = Packed._make([*map(gpu.xp.empty_like, targets[:3]), *targets[3:]])
        gpu.launch("nearest_wide.cu", "gather_moved", moved.cells.size // 8, targets, drift, moved)
        arguments = self._halves, moved, drift, lists.to_compare, self._kept, lists.to_search
        gpu.launch("nearest_wide.cu", "compare_with_moved", len(self._points), *arguments)

    def _search_wide(self, centres: Array, targets: Packed, rows: Struct) -> None:
        gpu, lists, (n, width) = self._gpu, self._lists, self._points.shape
        exact, screened = (self._points, centres, width), (self._halves, gpu.struct(*targets))
        contests, kind = (lists.contests, gpu.xp.empty((n, 4), np.int32)), real(self._points)

        def launch(kernel: str, n_threads: int, *arguments: object) -> None:
            gpu.launch("nearest_wide.cu", kernel, n_threads, *arguments)

        launch("nearest_wide", n, *screened, rows, self._kept, *contests, lists.to_recheck)
        n_threads = min(n * WARP, gpu.sizes.stride_blocks * BLOCK)
        launch(f"decide_contests<{kind}>", n_threads, *exact, *contests, self._labels)
        unit = self._screen.scale**2
        launch(f"recheck_wide<{kind}>", n, *exact, *screened, unit, lists.to_recheck, self._labels)
