"""k-means as a caller sees it: how many clusters, and what is reported of them."""

import math
from typing import Any

from clumpd.algorithms.base import Algorithm, require_rows
from clumpd.algorithms.kmeans.choosing import KScore, solve_best_k
from clumpd.algorithms.kmeans.lloyd import Run
from clumpd.algorithms.kmeans.merging import SuperClusters, require_mergeable, super_clusters
from clumpd.algorithms.kmeans.parameters import CENTRES_FORM, KMeansParams
from clumpd.algorithms.kmeans.partition import Partition
from clumpd.algorithms.kmeans.solving import reported_inertia, solve
from clumpd.errors import InvalidInput, counted
from clumpd.results.models import Notice, Result
from clumpd.results.summary import medoids
from clumpd.tables import Features, is_on_device
from clumpd.tables.points import Points
from clumpd_kernels import Array, Backend

_BYTES_PER_ROW = 160
_BYTES_PER_CENTRE_CELL = 160


class KMeansResult(Result):
    inertia: float
    """The sum of squared distances from each row to its centroid; under cosine, of distances."""
    n_iter: int
    """The iterations over all rows that led to this solution, after any refining."""
    converged: bool
    k_scores: list[KScore] | None = None
    """Each number of clusters that `auto` tried."""
    super_clusters: SuperClusters | None = None


def fit(points: Points, params: KMeansParams, backend: Backend) -> dict[str, Any]:
    ks, k_scores, merged = _numbers_of_clusters(len(points), params), None, None
    if params.super_clusters:
        require_mergeable(ks[-1], params.super_clusters, params.super_linkage, backend)
        ks = range(max(ks.start, params.super_clusters), ks.stop)
    partition = Partition(points, backend)
    if params.n_clusters == "auto":
        run, k_scores = solve_best_k(partition, ks, params)
    else:
        run = solve(partition, ks.start, params, _listed_centres(points, params))
    if params.super_clusters:
        merged = super_clusters(partition, params.super_clusters, params.super_linkage)
    return {
        "labels": partition.labels,
        "n_clusters": len(partition.centres),
        "sizes": partition.sizes(),
        "centroids": partition.centres,
        "medoids": medoids(partition.errors, partition.labels, len(partition.centres), backend),
        "inertia": reported_inertia(partition),
        "warnings": _warnings(partition, ks.start, run, params),
        **run._asdict(),
        "k_scores": k_scores,
        "super_clusters": merged,
    }


def device_bytes(features: Features, params: KMeansParams) -> int:
    """The table, any float64 form of it, a screen's copy and samples, and some for each row."""
    table, k = features.values, _numbers_of_clusters(len(features.values), params)[-1]
    changed = params.scale != "none" or params.metric != "euclidean"
    points = 8 * table.size if changed else table.nbytes
    held = table.nbytes * (not is_on_device(table)) + points * changed
    n, width = table.shape
    return int(held + points + _BYTES_PER_ROW * n + _BYTES_PER_CENTRE_CELL * k * width)


def _numbers_of_clusters(n: int, params: KMeansParams) -> range:
    if params.n_clusters == "auto":
        if n < 3:
            detail = f"n_clusters=auto needs 3 rows or more, but the table has {counted(n, 'row')}."
            raise InvalidInput("too_many_clusters", detail)
        return range(2, min(params.max_clusters, n - 1) + 1)
    k = round(math.sqrt(n / 2)) if params.n_clusters == "sqrt" else params.n_clusters
    require_rows(n, k := k or len(params.init))
    return range(k, k + 1)


def _listed_centres(points: Points, params: KMeansParams) -> Array | None:
    if isinstance(params.init, str):
        return None
    width = 2 if params.metric == "haversine" else points.values.shape[1]
    if params.init.shape[1] != width:
        raise InvalidInput(
            "invalid_parameter",
            f"Each centre in init has {counted(params.init.shape[1], 'value')}, "
            f"but the table has {counted(width, 'feature')}. {CENTRES_FORM}",
        )
    return points.space.placed(points.space.backend.xp.asarray(params.init), "init's centre")


def _warnings(partition: Partition, k: int, run: Run, params: KMeansParams) -> list[Notice]:
    warnings = []
    if (found := len(partition.centres)) < k:
        rows = counted(found, "distinct direction" if params.metric == "cosine" else "distinct row")
        weighted = "" if partition.points.weights is None else " with any weight"
        message = f"The table has only {rows}{weighted}, too few for {k:,} clusters."
        warnings.append(Notice(code="fewer_distinct_rows", message=message))
    if params.n_clusters == "auto" and found == params.max_clusters:
        message = f"The best of the numbers tried is the largest, {found:,}. Raise max_clusters."
        warnings.append(Notice(code="at_max_clusters", message=message))
    if not run.converged:
        message = f"Labels still changed after {counted(run.n_iter, 'iteration')}. Raise max_iter."
        warnings.append(Notice(code="not_converged", message=message))
    return warnings


KMEANS = Algorithm(
    name="kmeans",
    summary="Split the rows into k compact clusters.",
    params=KMeansParams,
    result=KMeansResult,
    fit=fit,
    example={"data": [[1, 1], [2, 1], [4, 3], [5, 4]], "n_clusters": 2},
    device_bytes=device_bytes,
)
