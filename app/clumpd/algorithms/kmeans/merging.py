"""Super-clusters: many small clusters merged into few, by a linkage over their centroids."""

from dataclasses import replace

from clumpd.algorithms.hierarchy.clusters import ByMatrix
from clumpd.algorithms.hierarchy.cuts import cut
from clumpd.algorithms.hierarchy.tree import Linkage, tree
from clumpd.algorithms.kmeans.partition import Partition
from clumpd.errors import InvalidInput, counted
from clumpd.results.models import Integers, Matrix, Part
from clumpd.results.summary import numbered
from clumpd_kernels import Backend
from clumpd_kernels.backend import LEAST_WEIGHT


class SuperClusters(Part):
    labels: Integers
    """Each row's super-cluster. They are numbered by their first row."""
    of_centroid: Integers
    """Each cluster's super-cluster."""
    merges: Matrix
    """SciPy's linkage matrix, with the centroids as leaves."""


def require_mergeable(k: int, n_groups: int, linkage: Linkage, backend: Backend) -> None:
    if n_groups > k:
        raise InvalidInput(
            "too_many_clusters",
            f"super_clusters is {n_groups:,}, but there are only {counted(k, 'cluster')} to merge.",
        )
    if linkage != "single" and linkage != "ward":
        ByMatrix.require_memory(k, "centroids", linkage, backend)


def super_clusters(partition: Partition, n_groups: int, linkage: Linkage) -> SuperClusters:
    points, backend, k = partition.points, partition.backend, len(partition.centres)
    weights = partition.tally.weights
    weights = backend.xp.asarray(weights.clip(2 * LEAST_WEIGHT * weights.max()))  # None is zero.
    centroids = replace(points, values=partition.centres).weighted(weights, points.weight_unit)
    merges = tree(centroids, linkage, backend)
    labels, _ = numbered(cut(merges, min(n_groups, k), backend)[partition.labels], backend)
    of_centroid = backend.xp.empty(k, labels.dtype)
    of_centroid[partition.labels] = labels
    return SuperClusters(labels=labels, of_centroid=of_centroid, merges=merges)
