"""The ways to choose the first centres. Each gives fewer than k if it runs out of distinct rows."""

import math
from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np

from clumpd.algorithms.hierarchy.cuts import cut
from clumpd.algorithms.hierarchy.duplicates import without_duplicates
from clumpd.algorithms.hierarchy.tree import tree
from clumpd.algorithms.kmeans.partition import Partition, greatest
from clumpd.algorithms.kmeans.sampling import drawn, sample, whole
from clumpd.algorithms.sums import summed
from clumpd.results.summary import numbered
from clumpd.tables.points import Points
from clumpd_kernels import Array, Backend

Seeding: TypeAlias = Literal["k-means++", "random", "farthest", "hierarchical"]

_BATCH_SHARE = 4
"""A round adds at most one centre for each so many that are chosen, or left to choose."""

_MOST_IN_BATCH = 4096
_FEW_CANDIDATES = 64

_DRAWN_PER_CENTRE = 8
"""The rows that `farthest` chooses among, and the least that `hierarchical` builds a tree of."""

_LEAST_TREE = 2048


def kmeans_plus_plus(
    points: Points, k: int, random: np.random.Generator, backend: Backend
) -> Array:
    """Greedy k-means++ (Arthur and Vassilvitskii, 2007).

    Each round draws a few rows for each new centre, by their squared distance to those before, and
    prefers those that lower inertia most. A row's gain goes to its nearest candidate alone.
    """
    xp, weights, trial = backend.xp, points.weights_or_ones(), Partition(points, backend)

    def preferred(errors: Array, count: int) -> Array:
        draws = random.random(count * (2 + int(math.log(k))))
        candidates = drawn(whole(errors * weights, backend), draws, backend)
        if len(candidates) > _FEW_CANDIDATES:  # Equal centres tie for every row, which is slow.
            candidates = candidates[without_duplicates(points.values[candidates], backend)[0]]
        trial.move_to(points.as_centres(candidates))
        saved = whole(xp.maximum(errors - trial.errors, 0) * weights, backend)
        gains = backend.to_host(summed(saved, trial.labels, len(candidates), backend))
        rows: Array = candidates[xp.asarray(greatest(gains, count))]
        return rows

    return _grown(trial, drawn(whole(weights, backend), random.random(1), backend), k, preferred)


def farthest(points: Points, k: int, random: np.random.Generator, backend: Backend) -> Array:
    """Of some random rows, again and again the farthest from those chosen (Gonzalez, 1985)."""

    def preferred(errors: Array, count: int) -> Array:
        rows: Array = backend.xp.asarray(greatest(backend.to_host(errors), count))
        return rows

    points = points.some(_shuffled(points, _DRAWN_PER_CENTRE * k, random, backend))
    return _grown(Partition(points, backend), backend.xp.arange(1), k, preferred)


def at_random(points: Points, k: int, random: np.random.Generator, backend: Backend) -> Array:
    centres = points.as_centres(_shuffled(points, k, random, backend))
    distinct: Array = centres[without_duplicates(centres, backend)[0]]
    return distinct


def hierarchical(points: Points, k: int, random: np.random.Generator, backend: Backend) -> Array:
    """The means of the clusters that a cut of a sample's Ward tree leaves."""
    points, size = points.some(points.counting()), max(_LEAST_TREE, _DRAWN_PER_CENTRE * k)
    if len(points) > size:
        points = sample(points, None, size, random, backend)
    merges = tree(points, "ward", backend)
    k = min(k, 1 + int(backend.xp.count_nonzero(merges[:, 2])))
    labels, _ = numbered(cut(merges, k, backend), backend)
    means = backend.cluster_sums(points.values, k, points.weights).assign(labels).means
    return points.space.metric.centres(means, points.as_centres(backend.xp.arange(k)))[0]


SEEDINGS: dict[str, Callable[[Points, int, np.random.Generator, Backend], Array]] = {
    "k-means++": kmeans_plus_plus,
    "random": at_random,
    "farthest": farthest,
    "hierarchical": hierarchical,
}


def _grown(
    trial: Partition, first: Array, k: int, preferred: Callable[[Array, int], Array]
) -> Array:
    """Add centres in rounds, so that their number grows with log k.

    From each row's squared distance to the centres so far, `preferred` gives at most some rows, the
    best first. A row is passed over if a better one is nearer to it than any centre so far.
    """
    points, backend, xp = trial.points, trial.backend, trial.backend.xp
    chosen, count, errors = [points.as_centres(first)], 1, xp.full(len(points), np.inf)
    while count < k and len(chosen[-1]):
        trial.move_to(chosen[-1])
        errors = xp.minimum(errors, trial.errors)
        batch = min(count // _BATCH_SHARE, (k - count) // _BATCH_SHARE, _MOST_IN_BATCH)
        centres = points.as_centres(rows := preferred(errors, max(1, batch)))
        if len(rows) > 1:
            turn, near = xp.arange(len(rows)), backend.squared_distances(centres, centres)
            centres = centres[~((near < errors[rows]) & (turn[:, None] < turn)).any(axis=0)]
        chosen.append(centres)
        count += len(centres)
    seeds: Array = xp.concatenate(chosen)
    return seeds


def _shuffled(points: Points, count: int, random: np.random.Generator, backend: Backend) -> Array:
    """At most so many different rows, each drawn by weight from those left (Efraimidis, 2006)."""
    rows = backend.to_host(points.counting())
    keys = random.exponential(size=len(rows)) / backend.to_host(points.weights_or_ones())[rows]
    shuffled: Array = backend.xp.asarray(rows[np.argsort(keys, kind="stable")[:count]])
    return shuffled
