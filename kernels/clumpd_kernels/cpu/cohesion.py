"""Distances from every point to every cluster, a band of the matrix of all pairs at a time."""

import numpy as np
from scipy.sparse import csr_array

from clumpd_kernels.backend import Array, Cohesion, Measure, Norm
from clumpd_kernels.cpu.distances import squared_pairs, squared_tile
from clumpd_kernels.cpu.packing import opposite, pack
from clumpd_kernels.cpu.threads import map_blocks
from clumpd_kernels.screen import Frame

_BAND = 64
"""Fixed, since a matrix product's rounding may depend on its shape."""

_FEW_COLUMNS = 12
_TRUSTED = 2.0**-32
"""A product stands for a squared distance where its point's margin is at most this part of it."""


class _Pairs:
    """Squared distances from all points to some. Wide points go through a float64 product."""

    def __init__(self, points: Array, norm: Norm) -> None:
        self._points, self._norm, self._rows = points, norm, None
        if norm == "euclidean" and points.shape[1] > _FEW_COLUMNS:
            frame = Frame.around(Frame.sample(points))
            rows, margin = pack(points, frame, np.float64)
            if np.isfinite(margin).all():
                rows[:, -2] += margin
                self._rows, self._unit = rows, frame.scale**-2
                self._least = margin / _TRUSTED * self._unit

    def exact(self, some: Array | slice) -> Array:
        return squared_tile(self._points, self._points[some], self._norm)

    def close(self, some: slice) -> Array:
        if self._rows is None:
            return self.exact(some)
        squared: Array = self._rows @ (opposite(self._rows[some]) * self._unit).T
        doubtful = np.flatnonzero(squared < self._least[some])
        if len(doubtful) > squared.size // 4:
            return self.exact(some)
        i, j = np.divmod(doubtful, squared.shape[1])
        squared[i, j] = squared_pairs(self._points, i, self._points, j + some.start)
        return squared


def cohesion(points: Array, labels: Array, measure: Measure, norm: Norm = "euclidean") -> Cohesion:
    n = len(points)
    order = np.argsort(labels[0], kind="stable")
    pairs, labels = _Pairs(points[order], norm), labels[:, order]
    # Every way's clusters are rows of one matrix, each way's led by its points in no cluster.
    n_places = labels.max(axis=1) + 2
    starts = np.cumsum(n_places) - n_places
    place = labels + 1 + starts[:, None]
    members = csr_array((np.ones(place.size), (place.ravel(), np.arange(place.size) % n)))
    sizes = members.sum(axis=1)
    sizes[starts] = 0
    found = Cohesion(np.empty(labels.shape), np.empty(labels.shape), np.empty(n, bool))

    def work(number: slice) -> None:
        band = slice(number.start * _BAND, min(number.stop * _BAND, n))
        rows, between = order[band], measure(pairs.close(band))
        sums, own = members @ between, (place[:, band], np.arange(len(rows)))
        found.own[:, rows] = sums[own]
        sums /= np.maximum(sizes, 1)[:, None]
        sums[sizes == 0] = sums[own] = np.inf
        found.other[:, rows] = np.minimum.reduceat(sums, starts)
        inner, outer = _extremes(between, labels[0], labels[0, band])
        if len(level := np.flatnonzero(abs(outer - inner) < 1e-8 * inner) + band.start):
            exact = _extremes(measure(pairs.exact(level)), labels[0], labels[0, level])
            inner[level - band.start], outer[level - band.start] = exact
        found.enclosed[rows] = inner < outer

    map_blocks(work, -(-n // _BAND), 1)
    return found


def _extremes(between: Array, labels: Array, own: Array) -> tuple[Array, Array]:
    """In each column, the greatest with its own label and the least with another. Labels ascend."""
    first, end = np.searchsorted(labels, [own[0], own[-1] + 1])
    inner = outer = between[first:end]
    if own[0] == own[-1]:
        outer = outer[:0]
    else:
        same = labels[first:end, None] == own
        inner, outer = np.where(same, inner, 0), np.where(same, np.inf, outer)
    parts = between[:first], outer, between[end:]
    return inner.max(axis=0), np.min([part.min(axis=0, initial=np.inf) for part in parts], axis=0)
