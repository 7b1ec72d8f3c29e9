"""Drawing rows by weight.

Random numbers come from the host, and weights are summed as integers, so every backend draws the
same rows.
"""

import numpy as np

from clumpd.algorithms.kmeans.partition import Partition
from clumpd.tables.points import Points
from clumpd_kernels import Array, Backend


def whole(weights: Array, backend: Backend) -> Array:
    """The weights as integers in proportion, as large as leaves room for their sum."""
    unit = backend.xp.maximum(weights.max(), 1e-280) / 2.0 ** (62 - len(weights).bit_length())
    shares: Array = (weights / unit).astype(np.int64)
    return shares


def drawn(shares: Array, draws: Array, backend: Backend) -> Array:
    """A row for each of the host's draws from [0, 1), with chances in proportion to the shares."""
    xp, ends = backend.xp, backend.xp.cumsum(shares)
    marks = xp.minimum((xp.asarray(draws) * ends[-1]).astype(np.int64), ends[-1] - 1)
    rows: Array = xp.searchsorted(ends, marks, "right")
    return rows


def sample(
    points: Points,
    importance: Array | None,
    size: int,
    random: np.random.Generator,
    backend: Backend,
) -> Points:
    """At most so many rows, drawn by importance or else by weight, and weighted to stand for all.

    There is one draw from each of `size` equal stretches of the table's total importance.
    """
    xp, draws = backend.xp, (np.arange(size) + random.random(size)) / size
    if importance is None and points.weights is None:
        return points.some(xp.asarray(np.minimum(draws * len(points), len(points) - 1), np.int64))
    weights = points.weights_or_ones()
    shares = whole(weights if importance is None else importance, backend)
    rows, counts = map(
        xp.asarray, np.unique(backend.to_host(drawn(shares, draws, backend)), return_counts=True)
    )
    return points.some(rows).weighted(counts * weights[rows] / shares[rows])


def importance_to(pilot: Partition) -> Array:
    """For a sample that misses nothing that matters to inertia (Bachem, Lucic and Krause, 2017).

    A row's importance is its part of the pilot's inertia, so that what the pilot missed is drawn,
    plus its part of its cluster, so that what it found is not lost, plus its part of the table.
    """
    points, backend, weights = pilot.points, pilot.backend, pilot.spread.weights
    by_cluster = 1 / np.where(weights, weights * len(weights), 1) + 1 / weights.sum()
    importance: Array = pilot.errors / (pilot.inertia or 1)
    importance += backend.xp.asarray(by_cluster)[pilot.labels]
    if points.weights is not None:
        importance *= points.weights
    return importance
