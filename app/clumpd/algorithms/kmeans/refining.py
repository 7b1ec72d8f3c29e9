"""Escaping local optima by breathing (after Fritzke, 2020).

A breath splits the clusters with the largest errors, lets the centres settle, merges as many of the
pairs that cost least to merge, and lets them settle again. A split that gained nothing is merged
again, so one breath can mend many faults at once. It is kept only if inertia fell.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from clumpd.algorithms.hierarchy.clusters import in_wards_range
from clumpd.algorithms.kmeans.lloyd import lloyd
from clumpd.algorithms.kmeans.partition import Partition, Spread, greatest
from clumpd_kernels import Array, Backend

_MOST_BREATHS = 16
_ITERATIONS_IN, _ITERATIONS_OUT = 5, 10


class _Tactic(NamedTuple):
    share: float
    """Of the clusters, to split."""
    promise: Callable[[Spread, int, np.random.Generator], Array]
    """Which, from their spread and the number of columns."""
    reach: float
    """How far a new centre starts towards the farthest row. From near the old one it takes half."""


def _likely_gain(spread: Spread, width: int, _: np.random.Generator) -> Array:
    """A split gains about one column's worth of a round cluster, and all of any excess."""
    weights, errors = spread
    gain: Array = np.maximum(errors / width, errors - weights * np.median(errors / weights))
    return gain


def _by_chance(spread: Spread, _: int, random: np.random.Generator) -> Array:
    return spread.errors * random.random(len(spread.errors))


_TACTICS = (
    _Tactic(0.25, _likely_gain, 2.0**-6),
    _Tactic(0.1, lambda spread, *_: spread.errors / spread.weights, 2.0**-6),
    _Tactic(0.6, _by_chance, 1),
    _Tactic(0.2, _by_chance, 2.0**-6),
)
"""Each is used until it fails."""


def refined(
    partition: Partition, start: Array, k: int, max_iter: int, random: np.random.Generator
) -> Array:
    xp, worthwhile = partition.backend.xp, min(1e-3, 0.1 / k)  # A lesser gain is a failure.
    least, tactics = math.inf, list(_TACTICS)

    def settle(centres: Array, n_clusters: int, iterations: int) -> None:
        lloyd(
            partition, centres, n_clusters, min(iterations, max_iter), worthwhile / 4, inertia=least
        )

    partition.reserve(k + math.ceil(k * max(tactic.share for tactic in tactics)))
    settle(start, k, _ITERATIONS_OUT)
    best, least = partition.centres, partition.inertia
    for _ in range(_MOST_BREATHS):
        if not tactics or not least:
            break
        if partition.centres is not best:
            partition.move_to(best)
        share, promise, reach = tactics[0]
        split = greatest(promise(partition.spread, best.shape[1], random), math.ceil(k * share))
        own = best[xp.asarray(split)]
        grown = xp.concatenate([best, own + (partition.farthest(split) - own) * reach])
        settle(grown, len(grown), _ITERATIONS_IN)
        _, weights, means = partition.tally
        settle(_merged(means.copy(), weights.copy(), k, partition.backend), k, _ITERATIONS_OUT)
        if partition.inertia > least * (1 - worthwhile):
            del tactics[0]
        if partition.inertia < least:
            best, least = partition.centres, partition.inertia
    return best


def _merged(means: Array, weights: Array, k: int, backend: Backend) -> Array:
    """Merge the cheapest pairs of mutual Ward neighbours, in place, until k are left.

    The last means fill the gaps, so that most rows keep their label. Weights are on the host.
    """
    placed = backend.xp.asarray
    while (n := len(means)) > k:
        own, (scaled, sizes, _) = np.arange(n), in_wards_range(means, placed(weights), backend)
        found = backend.index(scaled).nearest_clusters(sizes, placed(own))
        nearest, cost = map(backend.to_host, found)
        a = np.flatnonzero((nearest[nearest] == own) & (own < nearest))
        a = a[np.argsort(cost[a], kind="stable")[: n - k]]
        b, n = nearest[a], n - len(a)
        weights[a] += weights[b]
        share = placed(weights[b] / weights[a])[:, None]
        means[placed(a)] += (means[placed(b)] - means[placed(a)]) * share
        order = own[:n]
        order[np.sort(b[b < n])] = np.setdiff1d(own[n:], b)
        means, weights = means[placed(order)], weights[order]
    return means
