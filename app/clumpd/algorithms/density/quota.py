"""`min_samples` and the rows' weights, as whole numbers."""

import math

import numpy as np

from clumpd.algorithms.sums import summed
from clumpd.errors import InvalidInput, counted
from clumpd.tables.points import Points
from clumpd_kernels import Array, Backend, Quota
from clumpd_kernels.limbs import LIMB_BITS, joined_up_to, limbs

_BITS = 61


def quota_of(min_samples: int, weights: Array | None, backend: Backend) -> Quota:
    """Met by weights whose sum rounds to at least `min_samples` in float64.

    Each is first rounded up, by under 2^-60 of `min_samples`, and the sum is then exact. So ten
    rows of 0.1 make 1 in any order, although a float64 running total falls short.
    """
    if weights is None:
        return Quota(min_samples)
    xp = backend.xp
    weights = xp.minimum(weights, float(min_samples))
    if (xp.ceil(weights) == weights).all():
        return Quota(min_samples, weights.astype(np.int64))
    scale = 2 ** (_BITS - min_samples.bit_length())
    need = min_samples * scale - int((min_samples - math.nextafter(min_samples, 0)) * scale / 2)
    return Quota(need, xp.minimum(xp.ceil(weights * float(scale)).astype(np.int64), need))


def coarse(quota: Quota) -> Quota:
    """A quota below 2^31 that is met only where this one is."""
    if quota.weights is None or not quota.need >> LIMB_BITS:
        return quota
    return Quota((quota.need >> LIMB_BITS) + 1, quota.weights >> LIMB_BITS)


def total_weight(quota: Quota, n_rows: int) -> int:
    if quota.weights is None:
        return n_rows
    low, high = limbs(quota.weights)
    return (int(high.sum()) << LIMB_BITS) + int(low.sum())


def weights_of_sets(quota: Quota, sets: Array, n_sets: int, backend: Backend) -> Array:
    """Each row's weight goes to its set, up to the need."""
    if quota.weights is None:
        return summed(1, sets, n_sets, backend).clip(None, quota.need)
    sums = (summed(limb, sets, n_sets, backend) for limb in limbs(quota.weights))
    return joined_up_to(quota.need, *sums)


def require_quota(quota: Quota, points: Points, setting: str) -> None:
    """No row has a core distance unless the table holds the quota."""
    if total_weight(quota, len(points)) < quota.need:
        has = counted(len(points), "row")
        if points.given_weights is not None:
            has = f"{float(points.given_weights.sum()):.10g} in weight"
        raise InvalidInput("too_few_rows", f"{setting}, but the table has only {has}.")
