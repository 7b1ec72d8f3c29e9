"""DBSCAN as a caller sees it."""

import sys
from typing import Annotated, Any, Literal

import numpy as np

from clumpd.algorithms.base import Algorithm
from clumpd.algorithms.density.knee import k_distance_curve, knee
from clumpd.algorithms.density.quota import quota_of, require_quota, total_weight
from clumpd.algorithms.density.repeats import density_of_repeats
from clumpd.algorithms.density.thinning import thinned_density
from clumpd.algorithms.fields import Count, PositiveLength, SampleWeight, expecting
from clumpd.algorithms.parameters import Params
from clumpd.results.models import Booleans, Notice, Numbers, Result
from clumpd.results.summary import summarise
from clumpd.tables.points import Points
from clumpd_kernels import Array, Backend, Density, Norm, Quota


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
    curve, warnings = None, []
    if params.eps == "auto":
        require_quota(quota, points, f"eps=auto needs min_samples, which is {params.min_samples:,}")
        curve = k_distance_curve(points, quota, backend)
        if not (eps := knee(curve)):
            eps = sys.float_info.min
            warnings.append(_ALL_REPEATED)
    else:
        eps = params.eps

    limit = metric.limit(eps, points.values.shape[1])
    core, groups = _density(points.values, metric.norm, limit, quota, backend)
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


def _density(points: Array, norm: Norm, limit: float, quota: Quota, backend: Backend) -> Density:
    """The search, on as few rows as will give the same answer."""
    if total_weight(quota, n := len(points)) < quota.need:
        return Density(backend.xp.zeros(n, bool), backend.xp.full(n, -1, np.int32))
    return (
        thinned_density(points, norm, limit, quota, backend)
        or density_of_repeats(points, norm, limit, quota, backend)
        or backend.index(points, norm).density(limit, quota)
    )


_ALL_NOISE = Notice(
    code="all_noise",
    message="No row is a core, so every row is noise. Raise eps or lower min_samples.",
)
_ALL_REPEATED = Notice(
    code="no_knee",
    message="Nine rows in ten are cores by their own weight or repeats, so the k-distance curve "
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
