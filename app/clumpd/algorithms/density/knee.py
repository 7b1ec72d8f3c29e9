"""Choosing eps from the k-distance curve (Ester, Kriegel, Sander and Xu, 1996)."""

import numpy as np

from clumpd.tables.points import Points
from clumpd_kernels import Array, Backend

_CURVE_POINTS = 1000
_KEPT_PERCENT = 99


def k_distance_curve(squared: Array, points: Points, backend: Backend) -> Array:
    """On the host: the rows' core distances in order, at even steps of their weight."""
    xp, rows = backend.xp, points.counting()
    rows = rows[xp.argsort(squared[rows])]
    below = xp.cumsum(xp.ceil(points.weights_or_ones()[rows] * 2.0**32).astype(np.int64))
    count, last = min(len(rows), _CURVE_POINTS), int(below[-1]) - 1
    steps = xp.asarray([step * last // max(count - 1, 1) for step in range(count)])
    curve = squared[rows[xp.searchsorted(below, steps, side="right")]]
    return points.space.metric.distances(backend.to_host(curve))


def knee(curve: Array) -> float:
    """Where the curve lies farthest below the line between its ends, or 0 if it stays at 0.

    Its very top is left out, or one outlier would flatten all the rest.
    """
    curve = curve[: max(1, len(curve) * _KEPT_PERCENT // 100)]
    if not len(curve := curve[curve > 0]):
        return 0.0
    sag = np.linspace(curve[0], curve[-1], len(curve)) - curve
    return float(curve[::-1][sag[::-1].argmax()])
