"""DBSCAN: find the cores, link them, and attach the borders."""

from typing import Any

from clumpd.algorithms.base import Algorithm
from clumpd.algorithms.fields import Count, PositiveLength
from clumpd.algorithms.parameters import EuclideanParams
from clumpd.results.models import Booleans, Notice, Result
from clumpd.results.summary import summarise
from clumpd.tables.points import Points
from clumpd_kernels import Backend


class DbscanParams(EuclideanParams):
    eps: PositiveLength
    """The distance within which rows are neighbours; exactly eps counts."""
    min_samples: Count = 5
    """The neighbours, itself included, that make a row a core."""


class DbscanResult(Result):
    eps: float
    n_core: int
    n_border: int
    n_noise: int
    core: Booleans
    """Whether each row is a core. A row with a label that is not one is a border."""


def fit(points: Points, params: DbscanParams, backend: Backend) -> dict[str, Any]:
    xp, index = backend.xp, backend.index(points.values)
    core = index.dense(params.eps, params.min_samples)
    groups = index.link(params.eps, core)
    nearest_core = index.nearest_member(params.eps, core)
    border = nearest_core >= 0
    groups = xp.where(border, groups[nearest_core], groups)

    n_core, n_border = int(xp.count_nonzero(core)), int(xp.count_nonzero(border))
    advice = "No row is a core, so every row is noise. Raise eps or lower min_samples."
    return {
        **summarise(points, groups, backend),
        "eps": params.eps,
        "core": core,
        "n_core": n_core,
        "n_border": n_border,
        "n_noise": len(points) - n_core - n_border,
        "warnings": [] if n_core else [Notice(code="all_noise", message=advice)],
    }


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
