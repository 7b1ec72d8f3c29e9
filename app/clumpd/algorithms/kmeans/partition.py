"""Rows shared out among centres, and the figures by cluster that follow."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from clumpd.tables.points import Points
from clumpd_kernels import Array, Backend
from clumpd_kernels.backend import ClusterSums, Tally


class Spread(NamedTuple):
    """By cluster, on the host. The sums are exact, so every backend has the same."""

    weights: Array
    errors: Array


class Partition:
    """Each row belongs to its nearest centre. What follows from that is worked out on demand."""

    centres: Array
    labels: Array

    def __init__(self, points: Points, backend: Backend) -> None:
        self.points, self.backend = points, backend
        self._search = backend.centre_search(points.values)
        self._capacity = 0

    def move_to(self, centres: Array) -> None:
        self.centres, self.labels = centres, self._search.nearest(centres)
        for name in "tally", "errors", "spread":
            vars(self).pop(name, None)

    @cached_property
    def tally(self) -> Tally:
        """Its moves are those since the last tally."""
        self.reserve(k := len(self.centres))
        n_moved, weights, means = self._sums.assign(self.labels)
        return Tally(n_moved, weights[:k], means[:k])

    def reserve(self, n_clusters: int) -> None:
        """Make room for so many centres, so that adding some does not start the sums anew."""
        if n_clusters > self._capacity:
            self._sums = self._sums_of(self.points.values, n_clusters)
            self._capacity = n_clusters

    def sizes(self) -> Array:
        n_clusters = len(self.tally.weights)
        return self._sums.sizes()[:n_clusters]

    @cached_property
    def errors(self) -> Array:
        """Each row's squared distance to its centre."""
        return self.backend.squared_errors(self.points.values, self.centres, self.labels)

    @cached_property
    def spread(self) -> Spread:
        return self.summed(self.errors)

    @property
    def inertia(self) -> float:
        return math.fsum(self.spread.errors)

    def summed(self, errors: Array) -> Spread:
        sums = self._sums_of(errors[:, None], len(self.centres))
        return Spread(sums.assign(self.labels).weights, self.backend.to_host(sums.totals())[:, 0])

    def farthest(self, clusters: Array) -> Array:
        """Each of some clusters' farthest row that has weight, as a centre."""
        xp, weights = self.backend.xp, self.points.weights
        labels = (
            self.labels if weights is None else xp.where(weights > 0, self.labels, np.int32(-1))
        )
        rows = self.backend.least_rows(-self.errors, labels, len(self.centres))
        return self.points.as_centres(rows[xp.asarray(clusters)])

    def _sums_of(self, values: Array, n_clusters: int) -> ClusterSums:
        return self.backend.cluster_sums(values, n_clusters, self.points.weights)


def greatest(values: Array, count: int) -> Array:
    """On the host: the places of at most so many of the greatest values that are not zero."""
    return np.argsort(-values, kind="stable")[: min(count, np.count_nonzero(values))]
