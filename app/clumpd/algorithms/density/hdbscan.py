"""HDBSCAN as a caller sees it: build the tree of every eps, condense it, and choose clusters."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from clumpd.algorithms.base import Algorithm
from clumpd.algorithms.density import selection
from clumpd.algorithms.density.condensing import Condensed
from clumpd.algorithms.density.quota import require_quota
from clumpd.algorithms.density.reachability import reachability
from clumpd.algorithms.fields import Count, Length, Several
from clumpd.algorithms.parameters import Params
from clumpd.errors import InvalidInput
from clumpd.results.models import Notice, Numbers, Result
from clumpd.results.summary import summarise
from clumpd.tables.points import Points
from clumpd_kernels import Array, Backend, Quota


class HdbscanParams(Params):
    min_cluster_size: Several = 5
    """The fewest rows that make a cluster."""
    min_samples: Count | None = None
    """The neighbours, itself included, that set a row's density; by default min_cluster_size.

    More makes more rows noise.
    """
    cluster_selection_method: Literal["eom", "leaf"] = "eom"
    """`eom` takes the most stable clusters, and `leaf` the finest."""
    cluster_selection_epsilon: Length = 0.0
    """Clusters that part below this distance stay together."""
    max_cluster_size: Count | None = None
    """The most rows in a cluster that `eom` may take."""
    allow_single_cluster: bool = False
    """Whether the answer may be one cluster of a table that never splits, or splits weakly."""

    @model_validator(mode="after")
    def _has_some_size(self) -> Self:
        if self.max_cluster_size is not None and self.max_cluster_size < self.min_cluster_size:
            raise InvalidInput(
                "conflicting_parameter",
                f"max_cluster_size is {self.max_cluster_size:,}, which is less than "
                f"min_cluster_size, {self.min_cluster_size:,}.",
            )
        return self


class HdbscanResult(Result):
    n_noise: int
    probabilities: Numbers
    """How firmly each row belongs to its cluster, up to 1; 0 for noise."""


def fit(points: Points, params: HdbscanParams, backend: Backend) -> dict[str, Any]:
    xp, metric = backend.xp, points.space.metric
    min_samples = params.min_samples or params.min_cluster_size
    name = "min_samples" if params.min_samples else "min_cluster_size"
    require_quota(Quota(min_samples), points, f"{name} is {min_samples:,}")

    leaf, sizes, core, merges = reachability(points.values, metric.norm, min_samples, backend)
    tree = Condensed.of(merges, sizes, core, params.min_cluster_size, metric.distances, backend)
    found = selection.memberships(_chosen(tree, params), tree, params.cluster_selection_epsilon)
    groups, probabilities = (xp.asarray(of_leaf)[leaf] for of_leaf in found)

    summary = summarise(points, groups, backend)
    return {
        **summary,
        "n_noise": len(points) - int(summary["sizes"].sum()),
        "probabilities": probabilities,
        "warnings": [] if summary["n_clusters"] else [_all_noise(params)],
    }


def _chosen(tree: Condensed, params: HdbscanParams) -> Array:
    allowed = np.ones(len(tree.size), bool)
    allowed[-1] = params.allow_single_cluster and tree.size[-1] >= params.min_cluster_size
    if params.cluster_selection_method == "leaf":
        chosen = selection.childless(tree) & allowed
    else:
        small = tree.size <= (params.max_cluster_size or np.inf)
        chosen = selection.most_stable(tree, allowed & small)
    return selection.merged_within(params.cluster_selection_epsilon, chosen, tree, allowed[-1])


def _all_noise(params: HdbscanParams) -> Notice:
    remedies = ["Lower min_cluster_size or min_samples"]
    remedies += ["raise max_cluster_size"] * bool(params.max_cluster_size)
    remedies += ["pass allow_single_cluster=true"] * (not params.allow_single_cluster)
    cause = "No cluster of the size asked for stands apart from another, so every row is noise."
    return Notice(code="all_noise", message=f"{cause} {', or '.join(remedies)}.")


HDBSCAN = Algorithm(
    name="hdbscan",
    summary="Find clusters of any shape and of differing density, with no eps to choose.",
    params=HdbscanParams,
    result=HdbscanResult,
    fit=fit,
    example={
        "data": [[0, 0], [0, 0.1], [0.1, 0], [8, 8], [8, 10], [10, 8], [40, 0]],
        "min_cluster_size": 3,
    },
)
