"""From groups of rows to the labels, sizes and centroids of a result."""

from typing import Any

import numpy as np

from clumpd_kernels import Array, Backend


def summarise(points: Array, groups: Array, backend: Backend) -> dict[str, Any]:
    """Number the groups by their first row. A group is any number below n; -1 is noise."""
    xp, n = backend.xp, len(points)
    rows = xp.arange(n, dtype=np.int32)
    first_row = xp.full(n + 1, n, np.int32)
    xp.minimum.at(first_row, groups + 1, rows)
    first_row = first_row[groups + 1]
    number = xp.cumsum((first_row == rows) & (groups >= 0)).astype(np.int32)
    labels = xp.where(groups >= 0, number[first_row] - 1, groups).astype(np.int32, copy=False)
    n_clusters = int(number[-1])
    sums = backend.cluster_sums(points, max(n_clusters, 1))
    sums.assign(labels)
    return {
        "labels": labels,
        "n_clusters": n_clusters,
        "sizes": sums.sizes()[:n_clusters],
        "centroids": sums.means()[:n_clusters],
    }
