"""Choosing eps from the k-distance curve (Ester, Kriegel, Sander and Xu, 1996)."""

import numpy as np

from clumpd.algorithms.density.core_distances import CoreDistances
from clumpd.algorithms.density.distinct import distinct_rows
from clumpd.algorithms.density.quota import total_weight, weights_of_sets
from clumpd.algorithms.sums import summed
from clumpd.tables.points import Points
from clumpd_kernels import Array, Backend, Quota

_CURVE_POINTS = 1000
_KEPT_PERCENT = 99
_FLAT_SHARE = 0.9

_GROWTH = 4
_MOST_NEIGHBOURS = 2**23
_MOST_NEIGHBOURS_PER_ROW = 64
_SAMPLE_ROWS = 2000


def k_distance_curve(points: Points, quota: Quota, backend: Backend) -> Array:
    """On the host: the rows' core distances in order, at even steps of their weight."""
    xp = backend.xp
    rows, sets = distinct_rows(points.values, backend)
    weights = weights_of_sets(quota, sets, len(rows), backend)
    shares = xp.ceil(points.weights_or_ones() * 2.0**32).astype(np.int64)
    count = min(int(xp.count_nonzero(shares)), _CURVE_POINTS)
    shares, counting = summed(shares, sets, len(rows), backend), xp.flatnonzero(weights)

    squared, shares = _core_distances(
        points.some(rows[counting]), quota.need, weights[counting], shares[counting], backend
    )
    order = xp.argsort(squared)
    last = int(shares.sum()) - 1
    steps = [step * last // max(count - 1, 1) for step in range(count)]
    curve = squared[order[_at(steps, shares[order], backend)]]
    return points.space.metric.distances(backend.to_host(curve))


def knee(curve: Array) -> float:
    """Where the curve lies farthest below the line between its ends; 0 if it is nearly all 0.

    Its very top is left out, or one outlier would flatten all the rest.
    """
    if (n_zeros := int(np.count_nonzero(curve == 0))) >= _FLAT_SHARE * len(curve):
        return 0.0
    curve = curve[n_zeros : max(n_zeros + 1, len(curve) * _KEPT_PERCENT // 100)]
    sag = np.linspace(curve[0], curve[-1], len(curve)) - curve
    return float(curve[::-1][sag[::-1].argmax()])


def _core_distances(
    points: Points, need: int, weights: Array, shares: Array, backend: Backend
) -> tuple[Array, Array]:
    """Squared core distances, and the share of the curve that each stands for.

    Rows whose nearest k are too light search again for more. Where that would take more than
    linear time, a sample of them stands for all.
    """
    xp, n, whole = backend.xp, len(points), int(shares.sum())
    cores = CoreDistances(points.values, points.space.metric.norm, need, weights, backend)
    k = min(-(-need * n // total_weight(Quota(need, weights), n)), max(need - 1, 1))
    rows, found = xp.flatnonzero(shares), []
    shares = shares[rows]
    while len(rows):
        if len(rows) * min(k, n) > max(_MOST_NEIGHBOURS, _MOST_NEIGHBOURS_PER_ROW * n):
            drawn, shares = _sample(shares, whole, backend)
            rows = rows[drawn]
        squared = cores.squared(rows, k)
        done = squared < np.inf
        found.append((squared[done], shares[done]))
        rows, shares, k = rows[~done], shares[~done], k * _GROWTH
    squared, shares = map(xp.concatenate, zip(*found, strict=True))
    return squared, shares


def _sample(shares: Array, whole: int, backend: Backend) -> tuple[Array, Array]:
    """Places at even steps of the shares, and the share that each then stands for."""
    total = int(shares.sum())
    count = -(-_SAMPLE_ROWS * total // whole)
    steps = [(2 * step + 1) * total // (2 * count) for step in range(count)]
    places, times = np.unique(backend.to_host(_at(steps, shares, backend)), return_counts=True)
    return backend.xp.asarray(places), backend.xp.asarray(times * max(total // count, 1))


def _at(steps: list[int], shares: Array, backend: Backend) -> Array:
    """The place whose share holds each step, when the shares are laid end to end."""
    xp = backend.xp
    places: Array = xp.searchsorted(xp.cumsum(shares), xp.asarray(steps), side="right")
    return places
