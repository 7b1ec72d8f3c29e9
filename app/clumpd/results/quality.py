"""How good a clustering is: silhouettes (Rousseeuw, 1987), Davies-Bouldin, and separation.

Each row counts once, whatever its weight, unless that is zero.
"""

from typing import NamedTuple

import numpy as np

from clumpd.results.models import Quality
from clumpd.tables.points import Points
from clumpd_kernels import Array, Backend

SAMPLE_ROWS = 10_000

_CENTROID_PAIRS = 2**22
"""Those whose distances are held at a time."""


class Judged(NamedTuple):
    """The rows that a clustering is judged by."""

    rows: Array
    is_sample: bool

    @classmethod
    def of(cls, points: Points, seed: int) -> "Judged":
        rows = points.counting()
        if len(rows) <= SAMPLE_ROWS:
            return cls(rows, is_sample=False)
        drawn = np.sort(np.random.default_rng(seed).choice(len(rows), SAMPLE_ROWS, replace=False))
        return cls(rows[points.space.backend.xp.asarray(drawn)], is_sample=True)


def quality(points: Points, labels: Array, n_clusters: int, seed: int, backend: Backend) -> Quality:
    rows, is_sample = Judged.of(points, seed)
    points, labels = points.some(rows), backend.to_host(labels[rows])
    (scores,), enclosed = silhouettes(points, labels[None], backend)
    members = labels >= 0
    sizes, sums, breaches = (
        np.bincount(labels[members], each[members], n_clusters)
        for each in (np.ones(len(rows)), scores, ~enclosed)
    )
    unbreached = np.where(is_sample, np.array(None), True)
    return Quality(
        silhouette=mean_silhouette(scores[members]),
        davies_bouldin=_davies_bouldin(points.values, labels, sizes, backend),
        silhouettes=np.divide(sums, sizes, out=np.full(n_clusters, np.nan), where=sizes > 0),
        well_separated=np.where(breaches > 0, False, unbreached).tolist(),
        sample_size=len(rows) if is_sample else None,
    )


def silhouettes(points: Points, ways: Array, backend: Backend) -> tuple[Array, Array]:
    """On the host: each row's score in each way to label, and whether the first encloses it.

    A row alone in its cluster scores 0, and a score is NaN where there is no other cluster.
    """
    found = backend.cohesion(points.values, backend.xp.asarray(ways), points.space.metric.distances)
    own, other, enclosed = map(backend.to_host, found)
    n_fellows = np.stack([np.bincount(labels + 1)[labels + 1] - 1 for labels in ways])
    own /= np.maximum(n_fellows, 1)
    larger = np.maximum(own, other)
    scores = np.where(other < np.inf, 0, np.nan)
    np.divide(other - own, larger, out=scores, where=(n_fellows > 0) & (scores == 0) & (larger > 0))
    return scores, enclosed


def mean_silhouette(scores: Array) -> float | None:
    return float(scores.mean()) if len(scores) and not np.isnan(scores[0]) else None


def _davies_bouldin(values: Array, labels: Array, sizes: Array, backend: Backend) -> float | None:
    """By straight lines. As in scikit-learn, two clusters with the same mean are not compared."""
    xp, present = backend.xp, np.flatnonzero(sizes)
    if (k := len(present)) < 2:
        return None
    members = np.flatnonzero(labels >= 0)
    values, labels = values[xp.asarray(members)], np.searchsorted(present, labels[members])
    placed = xp.asarray(labels, np.int32)
    means = backend.cluster_sums(values, k).assign(placed).means
    errors = backend.to_host(backend.squared_errors(values, means, placed))
    spread = xp.asarray(np.bincount(labels, np.sqrt(errors)) / sizes[present])
    worst, step = xp.empty(k), max(1, _CENTROID_PAIRS // k)
    for some in (slice(start, start + step) for start in range(0, k, step)):
        apart = xp.sqrt(backend.squared_distances(means[some], means))
        worst[some] = ((spread[some, None] + spread) / xp.where(apart > 0, apart, np.inf)).max(
            axis=1
        )
    return float(backend.to_host(worst).mean())
