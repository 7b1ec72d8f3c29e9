"""k-means as a caller sees it: parameters, result, and the best of several runs."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import PlainValidator, model_validator

from clumpd.algorithms.base import Algorithm, require_rows
from clumpd.algorithms.kmeans.lloyd import Lloyd, Solution
from clumpd.algorithms.kmeans.seeding import kmeans_plus_plus
from clumpd.algorithms.parameters import (
    Count,
    Length,
    Params,
    Repeatable,
    missing_parameter,
    split_list,
)
from clumpd.errors import InvalidInput, counted
from clumpd.limits import LARGEST_VALUE
from clumpd.results.models import Notice, Result
from clumpd.tables import is_on_device
from clumpd_kernels import Array, Backend

_InitAsJson = Literal["k-means++"] | list[list[float]]


def _init(value: Any) -> Any:
    if isinstance(value, str):
        if value.replace(" ", "+") == "k-means++":  # In a query string, + is a space.
            return "k-means++"
        value = split_list(value)
    elif isinstance(value, list):
        value = [split_list(centre) if isinstance(centre, str) else centre for centre in value]
    try:
        centres = np.array(value.get() if is_on_device(value) else value, np.float64, order="C")
    except (ValueError, TypeError, OverflowError):
        centres = np.empty(0)
    if not centres.size or centres.ndim not in (1, 2):
        raise ValueError('should be "k-means++" or a list of centres of equal length')
    if not (np.abs(centres) <= LARGEST_VALUE).all():
        raise ValueError(f"centres should be finite and within ±{LARGEST_VALUE:g}")
    return centres.reshape(len(centres), -1)


class KMeansParams(Params):
    n_clusters: Count | None = None
    """The number of clusters. It may be left out when init lists centres."""
    init: Annotated[str | Array, PlainValidator(_init, _InitAsJson), Repeatable] = "k-means++"
    """Where the centres start: `k-means++`, or a list of centres."""
    n_init: Count = 1
    """How many k-means++ starts to try; the lowest inertia wins."""
    max_iter: Count = 300
    """The most iterations of each start."""
    tol: Length = 1e-6
    """Stop when moving the centres lowers inertia by less than this fraction of it."""

    @model_validator(mode="after")
    def _knows_k(self) -> Self:
        if isinstance(self.init, str):
            if self.n_clusters is None:
                raise missing_parameter(type(self), "n_clusters")
        elif self.n_clusters not in (None, len(self.init)):
            raise InvalidInput(
                "conflicting_parameter",
                f"n_clusters is {self.n_clusters}, "
                f"but init has {counted(len(self.init), 'centre')}.",
            )
        return self


class KMeansResult(Result):
    inertia: float
    """The sum of squared distances from each row to its centroid."""
    n_iter: int
    converged: bool


def fit(points: Array, params: KMeansParams, backend: Backend) -> dict[str, Any]:
    k = params.n_clusters or len(params.init)
    require_rows(points, k)
    starts: Iterable[Array]
    if isinstance(params.init, str):
        random = np.random.default_rng(params.random_state)
        starts = (kmeans_plus_plus(points, k, random, backend) for _ in range(params.n_init))
    elif params.init.shape[1] == points.shape[1]:
        starts = [backend.xp.asarray(params.init)]
    else:
        raise InvalidInput(
            "invalid_parameter",
            f"Each centre in init has {counted(params.init.shape[1], 'value')}, "
            f"but the table has {counted(points.shape[1], 'feature')}.",
        )
    lloyd = Lloyd(points, params.max_iter, params.tol, backend)
    best = min(map(lloyd.run, starts), key=lambda solution: solution.inertia)
    return {**best._asdict(), "n_clusters": len(best.sizes), "warnings": _warnings(best, k)}


def _warnings(solution: Solution, k: int) -> list[Notice]:
    warnings = []
    if (found := len(solution.sizes)) < k:
        message = (
            f"The table has only {counted(found, 'distinct row')}, too few for {k:,} clusters."
        )
        warnings.append(Notice(code="fewer_distinct_rows", message=message))
    if not solution.converged:
        message = (
            f"Labels still changed after {counted(solution.n_iter, 'iteration')}. Raise max_iter."
        )
        warnings.append(Notice(code="not_converged", message=message))
    return warnings


KMEANS = Algorithm(
    name="kmeans",
    summary="Split the rows into k compact clusters.",
    params=KMeansParams,
    result=KMeansResult,
    fit=fit,
    example={"data": [[1, 1], [2, 1], [4, 3], [5, 4]], "n_clusters": 2},
)
