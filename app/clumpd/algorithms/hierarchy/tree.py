"""The whole tree of some points, under any linkage."""

import math
from typing import Literal, TypeAlias

from clumpd.algorithms.hierarchy.clusters import ByMatrix, ByMeans
from clumpd.algorithms.hierarchy.dendrogram import linkage_matrix
from clumpd.algorithms.hierarchy.duplicates import without_duplicates
from clumpd.algorithms.hierarchy.reciprocal import reciprocal_merges
from clumpd.algorithms.hierarchy.spanning import spanning_tree
from clumpd.tables.points import Points
from clumpd_kernels import Array, Backend, Edges

Linkage: TypeAlias = Literal["ward", "single", "complete", "average", "weighted"]

_LEAST_SIZE = 2.0**-60
"""Of the largest. Ward's screen holds ratios of sizes in float32."""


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
            for a, b, length in spanning_tree(distinct, backend)
        ]
    else:
        sums = backend.cluster_sums(points.weights_or_ones()[:, None], len(rows))
        sums.assign(sets)
        sizes, unit = at_least_one(sums.totals()[:, 0], backend)
        if linkage == "ward":
            factor = metric.unit * math.sqrt(unit * points.weight_unit)
            merges = reciprocal_merges(ByMeans(distinct, backend), sizes, backend)
            rounds = [Edges(a, b, height * factor) for a, b, height in merges]
        else:
            clusters = ByMatrix(distinct, linkage, metric.distances, backend)
            rounds = list(reciprocal_merges(clusters, sizes, backend))
    parts = [duplicates, *(Edges(rows[a], rows[b], height) for a, b, height in rounds)]
    return linkage_matrix(Edges(*map(xp.concatenate, zip(*parts, strict=True))), backend)


def at_least_one(sizes: Array, backend: Backend) -> tuple[Array, float]:
    """The sizes in a unit, a power of four, that the least is from one to four of."""
    sizes = backend.xp.maximum(sizes, sizes.max() * _LEAST_SIZE)
    unit = 4.0 ** ((math.frexp(float(sizes.min()))[1] - 1) // 2)
    return sizes / unit, unit
