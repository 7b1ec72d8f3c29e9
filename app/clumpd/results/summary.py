"""From groups of rows to the labels, sizes, centroids, medoids and means of a result."""

from typing import Any

import numpy as np

from clumpd.tables.points import Points
from clumpd_kernels import Array, Backend


def summarise(points: Points, groups: Array, backend: Backend) -> dict[str, Any]:
    """A cluster that has no weight takes the plain mean of its rows."""
    xp, values, metric = backend.xp, points.values, points.space.metric
    labels, first_rows = numbered(groups, backend)
    if not (n_clusters := len(first_rows)):
        sizes, centres = xp.zeros(0, np.int64), points.as_centres(first_rows)
        nearest = first_rows
    else:
        sums = backend.cluster_sums(values, n_clusters, points.weights)
        _, weights, means = sums.assign(labels)
        if not weights.all():
            plain = backend.cluster_sums(values, n_clusters).assign(labels).means
            means = xp.where(xp.asarray(weights > 0)[:, None], means, plain)
        sizes, (centres, _) = sums.sizes(), metric.centres(means, points.as_centres(first_rows))
        errors = backend.squared_errors(values, centres, xp.maximum(labels, 0), metric.norm)
        nearest = medoids(errors, labels, n_clusters, backend)
    return {
        "labels": labels,
        "n_clusters": n_clusters,
        "sizes": sizes,
        "centroids": centres,
        "medoids": nearest,
    }


def numbered(groups: Array, backend: Backend) -> tuple[Array, Array]:
    """Labels in the order of their first rows, and those rows. Group -1 is noise."""
    xp, n_groups = backend.xp, int(groups.max()) + 1
    first_rows = backend.first_rows(groups, n_groups)
    first_rows = xp.sort(first_rows[first_rows >= 0])
    label = xp.full(n_groups + 1, -1, np.int32)
    label[groups[first_rows]] = xp.arange(len(first_rows), dtype=np.int32)
    return label[groups], first_rows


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
