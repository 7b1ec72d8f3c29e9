"""Agglomerative clustering as a caller sees it: build the whole tree, then cut it."""

from typing import Any, Self

from pydantic import model_validator

from clumpd.algorithms.base import Algorithm, require_rows
from clumpd.algorithms.fields import Count, Length
from clumpd.algorithms.hierarchy import cuts
from clumpd.algorithms.hierarchy.tree import Linkage, tree
from clumpd.algorithms.parameters import EuclideanParams
from clumpd.errors import InvalidInput
from clumpd.results.models import Matrix, Part, Result
from clumpd.results.summary import summarise
from clumpd.tables.points import Points
from clumpd_kernels import Backend


class AgglomerativeParams(EuclideanParams):
    linkage: Linkage = "ward"
    """How the distance between two clusters is measured."""
    n_clusters: Count | None = None
    """Cut into exactly this many clusters. With no cut given, the tree's widest gap is cut."""
    distance_threshold: Length | None = None
    """Cut at this height: the merges below it happen."""

    @model_validator(mode="after")
    def _has_one_cut(self) -> Self:
        if self.n_clusters is not None and self.distance_threshold is not None:
            raise InvalidInput(
                "conflicting_parameter", "Give n_clusters or distance_threshold, not both."
            )
        return self


class Dendrogram(Part):
    merges: Matrix
    """SciPy's linkage matrix: [a, b, height, size] for each merge, lowest first."""


class AgglomerativeResult(Result):
    dendrogram: Dendrogram


def fit(points: Points, params: AgglomerativeParams, backend: Backend) -> dict[str, Any]:
    require_rows(len(points), params.n_clusters or 1)
    merges = tree(points, params.linkage, backend)
    heights = merges[:, 2]
    if params.n_clusters is not None:
        k = params.n_clusters
    elif params.distance_threshold is not None:
        k = len(points) - int(backend.xp.count_nonzero(heights < params.distance_threshold))
    else:
        rule = cuts.greatest_ratio if params.linkage == "ward" else cuts.longest_lived
        k = rule(backend.to_host(heights))
    groups = cuts.cut(merges, k, backend)
    return {**summarise(points, groups, backend), "dendrogram": Dendrogram(merges=merges)}


AGGLOMERATIVE = Algorithm(
    name="agglomerative",
    summary="Merge the closest clusters into a tree, and cut it.",
    params=AgglomerativeParams,
    result=AgglomerativeResult,
    fit=fit,
    example={"data": [[1, 1], [1.5, 1.5], [5, 5], [3, 4], [4, 4], [3, 3.5]], "linkage": "single"},
)
