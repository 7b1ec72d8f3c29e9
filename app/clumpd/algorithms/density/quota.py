"""`min_samples` and the rows' weights, as whole numbers."""

import math

import numpy as np

from clumpd_kernels import Array, Backend, Quota

_BITS = 61
_HALF = 31


def quota_of(min_samples: int, weights: Array | None, backend: Backend) -> Quota:
    """Met by weights whose exact sum rounds to at least `min_samples` in float64.

    So ten rows of 0.1 make 1 in any order, although a float64 running total falls short.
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
    if quota.weights is None or not quota.need >> _HALF:
        return quota
    return Quota((quota.need >> _HALF) + 1, quota.weights >> _HALF)


def total_weight(quota: Quota, n_rows: int) -> int:
    if quota.weights is None:
        return n_rows
    high, low = quota.weights >> _HALF, quota.weights & 2**_HALF - 1
    return (int(high.sum()) << _HALF) + int(low.sum())
