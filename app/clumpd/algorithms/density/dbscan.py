"""DBSCAN as a caller sees it."""

import sys
from typing import Annotated, Any, Literal

from clumpd.algorithms.base import Algorithm
from clumpd.algorithms.density.core_distances import require_quota, squared_core_distances
from clumpd.algorithms.density.knee import k_distance_curve, knee
from clumpd.algorithms.density.quota import quota_of, total_weight
from clumpd.algorithms.density.thinning import thinned_density
from clumpd.algorithms.fields import Count, PositiveLength, SampleWeight, expecting
from clumpd.algorithms.parameters import Params
from clumpd.results.models import Booleans, Notice, Numbers, Result
from clumpd.results.summary import summarise
from clumpd.tables.points import Points
from clumpd_kernels import Array, Backend


class DbscanParams(Params):
    eps: Annotated[
        PositiveLength | Literal["auto"], expecting('a finite number greater than 0, or "auto"')
    ]
    """The distance within which rows are neighbours, or `auto` to choose it from the table.

    Exactly eps counts. Under haversine it is in kilometres.
    """
    min_samples: Count = 5
    """The neighbours, itself included, that make a row a core."""
    sample_weight: SampleWeight = None
    """A column's name, or a number for each row. A row of weight 2 counts as two."""

    def weighed_by(self) -> str | Array | None:
        return self.sample_weight


class DbscanResult(Result):
    eps: float
    n_core: int
    n_border: int
    n_noise: int
    core: Booleans
    """Whether each row is a core. A row with a label that is not one is a border."""
    k_distances: Numbers | None = None
    """For `auto`: the least eps that makes each row a core, in order; at most 1,000 of them."""


def fit(points: Points, params: DbscanParams, backend: Backend) -> dict[str, Any]:
    xp, n, metric = backend.xp, len(points), points.space.metric
    quota = quota_of(params.min_samples, points.given_weights, backend)
    index, curve, warnings = backend.index(points.values, metric.norm), None, []
    if params.eps == "auto":
        require_quota(quota, n, f"eps=auto needs min_samples, which is {params.min_samples:,}")
        curve = k_distance_curve(squared_core_distances(index, n, quota, backend), points, backend)
        if not (eps := knee(curve)):
            eps = sys.float_info.min
            warnings.append(_ALL_REPEATED)
    else:
        eps = params.eps

    if total_weight(quota, n) < quota.need:
        core, groups = xp.zeros(n, bool), xp.full(n, -1, "int32")
    else:
        limit = metric.limit(eps)
        thinned = thinned_density(points.values, metric.norm, limit, quota, backend)
        core, groups = thinned or index.density(limit, quota)

    summary = summarise(points, groups, backend)
    n_core, n_clustered = int(xp.count_nonzero(core)), int(summary["sizes"].sum())
    return {
        **summary,
        "eps": eps,
        "core": core,
        "n_core": n_core,
        "n_border": n_clustered - n_core,
        "n_noise": n - n_clustered,
        "k_distances": curve,
        "warnings": warnings if n_core else [_ALL_NOISE],
    }


_ALL_NOISE = Notice(
    code="all_noise",
    message="No row is a core, so every row is noise. Raise eps or lower min_samples.",
)
_ALL_REPEATED = Notice(
    code="no_knee",
    message="Nearly every row is a core by its own weight or its repeats, so the k-distance curve "
    "is flat, and only equal rows were joined. Raise min_samples, or give eps.",
)

DBSCAN = Algorithm(
    name="dbscan",
    summary="Find dense regions of any shape, and call the rest noise.",
    params=DbscanParams,
    result=DbscanResult,
    fit=fit,
    example={
        "data": [[0, 0], [0, 1], [1, 0], [8, 8], [8, 9], [9, 8], [20, 0]],
        "eps": 1.5,
        "min_samples": 3,
    },
)
