"""The whole tree of some points, under any linkage."""

import math
from typing import Literal, TypeAlias

from clumpd.algorithms.hierarchy.clusters import ByMatrix, ByMeans, in_wards_range
from clumpd.algorithms.hierarchy.dendrogram import linkage_matrix
from clumpd.algorithms.hierarchy.duplicates import without_duplicates
from clumpd.algorithms.hierarchy.reciprocal import reciprocal_merges
from clumpd.algorithms.hierarchy.spanning import spanning_tree
from clumpd.tables.points import Points
from clumpd_kernels import Array, Backend, Edges

Linkage: TypeAlias = Literal["ward", "single", "complete", "average", "weighted"]


def tree(points: Points, linkage: Linkage, backend: Backend) -> Array:
    """SciPy's linkage matrix. A point's weight, which may not be zero, is its size as a cluster.

    Equal rows merge first under every linkage, and the searches are spared their ties. Ward's
    distance is by straight lines, whatever the metric.
    """
    xp, metric = backend.xp, points.space.metric
    rows, sets, duplicates = without_duplicates(points.values, backend)
    distinct = points.values[rows]
    if linkage == "single":
        rounds = [
            Edges(a, b, metric.distances(length * length))
            for a, b, length in spanning_tree(backend.index(distinct), xp.zeros(len(rows)), backend)
        ]
    else:
        sums = backend.cluster_sums(points.weights_or_ones()[:, None], len(rows))
        sums.assign(sets)
        sizes = sums.totals()[:, 0]
        if linkage == "ward":
            means, sizes, unit = in_wards_range(distinct, sizes, backend)
            factor = unit * metric.unit * math.sqrt(points.weight_unit)
            merges = reciprocal_merges(ByMeans(means, backend), sizes, backend)
            rounds = [Edges(a, b, height * factor) for a, b, height in merges]
        else:
            clusters = ByMatrix(distinct, linkage, metric.distances, backend)
            rounds = list(reciprocal_merges(clusters, sizes, backend))
    parts = [duplicates, *(Edges(rows[a], rows[b], height) for a, b, height in rounds)]
    return linkage_matrix(Edges(*map(xp.concatenate, zip(*parts, strict=True))), backend)
