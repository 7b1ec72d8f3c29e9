"""How good a clustering is: silhouettes (Rousseeuw, 1987), Davies-Bouldin, and separation.

Each row counts once, whatever its weight, unless that is zero.
"""

import numpy as np

from clumpd.results.models import Quality
from clumpd.tables.points import Points
from clumpd_kernels import Array, Backend

SAMPLE_ROWS = 10_000

_MOST_COVERED, _COVERING_ROWS = 250, 4

_CENTROID_PAIRS = 2**22
"""Those whose distances are held at a time."""


class Judged:
    """The rows that clusterings are judged by: all, or a sample and some of what it missed.

    Only the first `n_drawn` count towards the whole. The others make their clusters known.
    """

    def __init__(self, points: Points, seed: int) -> None:
        self._backend, self._counting = points.space.backend, points.counting()
        self.rows, self.is_sample = self._counting, len(self._counting) > SAMPLE_ROWS
        if self.is_sample:
            drawn = np.random.default_rng(seed).choice(len(self.rows), SAMPLE_ROWS, replace=False)
            self.rows = self.rows[self._backend.xp.asarray(np.sort(drawn))]
        self.n_drawn = len(self.rows)

    def cover(self, labels: Array, n_clusters: int) -> Array:
        """Add rows of the clusters that have fewer than two, and give those that are too many."""
        backend, xp = self._backend, self._backend.xp
        counts = np.bincount(backend.to_host(labels[self.rows]) + 1, minlength=n_clusters + 1)[1:]
        thin: Array = np.flatnonzero(self.is_sample & (counts < 2))
        if len(covered := thin[:_MOST_COVERED]):
            wanted = xp.asarray(np.isin(np.arange(-1, n_clusters), covered))
            rows = self._counting[wanted[labels[self._counting] + 1]]
            order = xp.argsort(labels[rows], kind="stable")
            rows, of_row = map(backend.to_host, (rows[order], labels[rows][order]))
            leading = rows[np.arange(len(rows)) - np.searchsorted(of_row, of_row) < _COVERING_ROWS]
            extra = np.setdiff1d(leading, backend.to_host(self.rows))
            self.rows = xp.concatenate([self.rows, xp.asarray(extra)])
        return thin[_MOST_COVERED:]


def quality(points: Points, labels: Array, n_clusters: int, seed: int, backend: Backend) -> Quality:
    judged = Judged(points, seed)
    unknown = judged.cover(labels, n_clusters)
    points, labels = points.some(judged.rows), backend.to_host(labels[judged.rows])
    (scores,), enclosed = silhouettes(points, labels[None], backend)
    members = labels >= 0
    scores[~members | np.isin(labels, unknown)] = np.nan
    sizes, sums, breaches = (
        np.bincount(labels[members], each[members], n_clusters)
        for each in (np.ones(len(labels)), scores, ~enclosed)
    )
    unbreached = np.where(judged.is_sample, np.array(None), True)
    return Quality(
        silhouette=_mean_of_known(scores[: judged.n_drawn]),
        davies_bouldin=_davies_bouldin(points.values, labels, sizes, backend),
        silhouettes=np.divide(sums, sizes, out=np.full(n_clusters, np.nan), where=sizes > 0),
        well_separated=np.where(breaches > 0, False, unbreached).tolist(),
        sample_size=judged.n_drawn if judged.is_sample else None,
    )


def silhouettes(points: Points, ways: Array, backend: Backend) -> tuple[Array, Array]:
    """On the host: each row's score in each way to label, and whether the first encloses it.

    A row alone in its cluster scores 0, and a score is NaN where there is no other cluster.
    """
    metric = points.space.metric
    found = backend.cohesion(points.values, backend.xp.asarray(ways), metric.distances, metric.norm)
    own, other, enclosed = map(backend.to_host, found)
    n_fellows = np.stack([np.bincount(labels + 1)[labels + 1] - 1 for labels in ways])
    own /= np.maximum(n_fellows, 1)
    larger = np.maximum(own, other)
    scores = np.where(other < np.inf, 0, np.nan)
    np.divide(other - own, larger, out=scores, where=(n_fellows > 0) & (scores == 0) & (larger > 0))
    return scores, enclosed


def _mean_of_known(scores: Array) -> float | None:
    known = scores[~np.isnan(scores)]
    return float(known.mean()) if len(known) else None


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
