"""Greedy k-means++ (Arthur and Vassilvitskii, 2007), on a weighted sample of a large table.

Random numbers come from the host, and weights are summed as integers, so every backend draws the
same rows.
"""

import math

import numpy as np

from clumpd_kernels import Array, Backend

_LEAST_SAMPLE = 8192
_SAMPLE_PER_CENTRE = 32


def kmeans_plus_plus(points: Array, k: int, random: np.random.Generator, backend: Backend) -> Array:
    """Each centre is the best of a few rows drawn by their squared distance to those before."""
    xp = backend.xp
    sample, weight = _weighted_sample(points, k, random, backend)
    draws = xp.asarray(random.random((k, 2 + int(math.log(k)))))
    chosen = [_drawn(_whole(weight, weight, backend), draws[0, :1], backend)]
    cost = backend.squared_distances(sample[chosen[0]], sample)[0] * weight
    for centre in range(1, k):
        candidates = _drawn(_whole(cost, cost, backend), draws[centre], backend)
        costs = xp.minimum(backend.squared_distances(sample[candidates], sample) * weight, cost)
        best = _whole(costs, cost, backend).sum(axis=1).argmin().reshape(1)
        chosen.append(candidates[best])
        cost = costs[best][0]
    centres: Array = sample[xp.concatenate(chosen)].astype(np.float64)
    return centres


def _weighted_sample(
    points: Array, k: int, random: np.random.Generator, backend: Backend
) -> tuple[Array, Array]:
    """A lightweight coreset (Bachem, Lucic and Krause, 2018), which keeps small far groups.

    Half the draws are uniform, and half by squared distance from the mean. Weights undo the bias.
    """
    xp, n = backend.xp, len(points)
    size = max(_LEAST_SAMPLE, _SAMPLE_PER_CENTRE * k)
    if n <= 2 * size:
        return points, xp.full(n, 1.0)
    together = xp.zeros(n, np.int32)
    sums = backend.cluster_sums(points, 1)
    sums.assign(together)
    spread = backend.squared_errors(points, sums.means(), together)
    shares = _whole(spread, spread, backend)
    uniform = shares.sum() // n + 1
    shares += uniform
    rows = _drawn(shares, xp.asarray(np.sort(random.random(size))), backend)
    return points[rows], uniform / shares[rows]


def _whole(weights: Array, at_most: Array, backend: Backend) -> Array:
    """The weights as integers in proportion, as large as leaves room for twice their sum."""
    unit = backend.xp.maximum(at_most.max(), 1e-280) / 2.0 ** (61 - len(at_most).bit_length())
    whole: Array = (weights / unit).astype(np.int64)
    return whole


def _drawn(shares: Array, draws: Array, backend: Backend) -> Array:
    """A row for each draw from [0, 1), with chances in proportion to the shares."""
    ends = backend.xp.cumsum(shares)
    rows: Array = backend.xp.searchsorted(ends[:-1], (draws * ends[-1]).astype(np.int64), "right")
    return rows
