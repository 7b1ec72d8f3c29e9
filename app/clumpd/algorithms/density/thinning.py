"""Dense regions of few columns, each cell of them reduced to one heavy row before any search.

Cells are so small that any two rows of cells that share a face are neighbours. A cell that holds
the quota is then all core, as are those at its faces, and such cells join into patches with no
distance measured. If every row within eps of a cell is in that cell's own patch, its rows reach no
border, and link nothing that the faces do not. One of them, as heavy as the quota, stands in.
"""

import math

import numpy as np

from clumpd.algorithms.density.quota import coarse
from clumpd_kernels import Array, Backend, Density, Norm, Quota
from clumpd_kernels.backend import Binned, Cells
from clumpd_kernels.buckets import GRID_COLUMNS, LEAST_LIMIT
from clumpd_kernels.screen import Frame

_LEAST_ROWS = 1000
_ROWS_PER_CELL = 2
_MOST_KEPT = 0.75


def thinned_density(
    points: Array, norm: Norm, limit: float, quota: Quota, backend: Backend
) -> Density | None:
    """What `Index.density` gives; None where too little is dense for thinning to pay."""
    xp, (n, width) = backend.xp, points.shape
    if n < _LEAST_ROWS or width > GRID_COLUMNS or limit < LEAST_LIMIT:
        return None
    # Two cells end to end are this many cells across, with a little to spare for rounding.
    across = (width + 1 if norm == "manhattan" else math.sqrt(width + 3)) * (1 + 2.0**-16)
    reach, sample = math.ceil(across), backend.to_host(Frame.sample(points))
    cells = _around_bulk(sample, across / math.sqrt(limit), reach + 1)
    if math.prod(cells.shape) > n // _ROWS_PER_CELL:
        return None
    binned = backend.binned(points, cells, coarse(quota))
    if not binned.full.any():
        return None
    inner = xp.flatnonzero(_inner(binned, cells.shape, reach, backend))
    is_kept = xp.full(len(binned.full), True)
    is_kept[inner] = False
    is_kept = is_kept[binned.cell]
    is_kept[binned.member[inner]] = True
    if len(kept := xp.flatnonzero(is_kept)) > _MOST_KEPT * n:
        return None

    stand_ins = xp.searchsorted(kept, binned.member[inner])
    weights = xp.full(len(kept), 1, np.int64) if quota.weights is None else quota.weights[kept]
    weights[stand_ins] = quota.need
    found = backend.index(points[kept], norm).density(limit, Quota(quota.need, weights))
    group_of_cell = xp.zeros(len(binned.full), np.int32)
    group_of_cell[inner] = found.group[stand_ins]
    core, group = xp.full(n, True), group_of_cell[binned.cell]
    core[kept], group[kept] = found
    return Density(core, group)


def _around_bulk(sample: Array, per_unit: float, margin: int) -> Cells:
    """Twice as wide as all but the sample's extremes, with a margin that keeps outliers away."""
    extremes = len(sample) // 100
    low, high = np.sort(sample.astype(np.float64), axis=0)[[extremes, ~extremes]]
    shape = tuple(int(span) + 2 + 2 * margin for span in (2 * (high - low) * per_unit).tolist())
    return Cells(tuple((low - (high - low) / 2).tolist()), per_unit, margin + 0.5, shape)


def _inner(binned: Binned, shape: tuple[int, ...], reach: int, backend: Backend) -> Array:
    """Whether a cell is all core, and all rows up to `reach` cells away are in its patch."""
    xp, n_cells = backend.xp, len(binned.full)
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    bounded = xp.zeros(n_cells, bool)
    bounded.reshape(shape)[(slice(1, -1),) * len(shape)] = True
    core, faces = binned.full & bounded, xp.asarray([*strides, *(-stride for stride in strides)])
    core[xp.flatnonzero(core)[:, None] + faces] = True
    core &= bounded & (binned.member >= 0)

    cells = xp.flatnonzero(core)[:, None]
    onward = cells + faces[: len(strides)]
    ends = xp.where(core[onward], cells, onward).reshape(-1), onward.reshape(-1)
    patch = xp.where(core, backend.components(n_cells, *ends), np.int32(-1))

    # The least and the greatest patch around each cell, as one minimum. Empty cells have no say.
    extremes = xp.where(binned.member >= 0, xp.stack([patch, -patch]), np.int32(n_cells))
    for stride in strides:
        before = extremes.copy()
        for shift in range(stride, min((reach + 1) * stride, n_cells), stride):
            later, earlier = extremes[:, shift:], extremes[:, :-shift]
            xp.minimum(later, before[:, :-shift], out=later)
            xp.minimum(earlier, before[:, shift:], out=earlier)
    inner: Array = core & (extremes[0] == -extremes[1])
    return inner
