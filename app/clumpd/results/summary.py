"""From groups of rows to the labels, sizes, centroids, medoids and means of a result."""

from typing import Any

import numpy as np

from clumpd.tables.points import Points
from clumpd_kernels import Array, Backend


def summarise(points: Points, groups: Array, backend: Backend) -> dict[str, Any]:
    xp = backend.xp
    labels, n_clusters = numbered(groups, backend)
    sums = backend.cluster_sums(points.values, max(n_clusters, 1), points.weights)
    means = sums.assign(labels).means
    errors = backend.squared_errors(points.values, means, xp.maximum(labels, 0))
    return {
        "labels": labels,
        "n_clusters": n_clusters,
        "sizes": sums.sizes()[:n_clusters],
        "centroids": means[:n_clusters],
        "medoids": medoids(errors, labels, n_clusters, backend),
    }


def numbered(groups: Array, backend: Backend) -> tuple[Array, int]:
    """Labels by first row, and how many. A group is any number below n; -1 is noise."""
    xp, n = backend.xp, len(groups)
    rows = xp.arange(n, dtype=np.int32)
    first_row = xp.full(n + 1, n, np.int32)
    xp.minimum.at(first_row, groups + 1, rows)
    first_row = first_row[groups + 1]
    number = xp.cumsum((first_row == rows) & (groups >= 0)).astype(np.int32)
    labels = xp.where(groups >= 0, number[first_row] - 1, groups).astype(np.int32, copy=False)
    return labels, int(number[-1])


def medoids(squared_errors: Array, labels: Array, n_clusters: int, backend: Backend) -> Array:
    return backend.least_rows(backend.xp.sqrt(squared_errors), labels, n_clusters)


def column_means(
    column: Array, points: Points, labels: Array, n_clusters: int, backend: Backend
) -> Array:
    """Weighted as the centroids are. Missing values are left out, and a mean of none is NaN."""
    xp = backend.xp
    known = xp.isfinite(column)
    values = xp.where(known, column, 0.0)[:, None]
    sums = backend.cluster_sums(values, max(n_clusters, 1), points.weights)
    tally = sums.assign(xp.where(known, labels, np.int32(-1)))
    means: Array = xp.where(xp.asarray(tally.weights > 0), tally.means[:, 0], np.nan)
    return means[:n_clusters]
