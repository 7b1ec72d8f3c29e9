"""The best solution for one number of clusters: sample, seed, refine, and iterate on all rows."""

import math
from typing import NamedTuple

import numpy as np

from clumpd.algorithms.kmeans.lloyd import Run, lloyd
from clumpd.algorithms.kmeans.parameters import KMeansParams
from clumpd.algorithms.kmeans.partition import Partition
from clumpd.algorithms.kmeans.refining import refined
from clumpd.algorithms.kmeans.sampling import importance_to, sample
from clumpd.algorithms.kmeans.seeding import SEEDINGS, kmeans_plus_plus
from clumpd.errors import InvalidInput
from clumpd.tables.points import Points
from clumpd_kernels import Array

_LEAST_SAMPLE, _ROWS_PER_CENTRE = 8192, 32
"""Of the sample to seed on."""

_LEAST_REHEARSAL, _ROWS_PER_CELL = 32768, 4
"""Of the sample to refine on. A cell is a column of a centre."""

_PILOT_SHARE = 4
"""The pilot, whose errors the samples are drawn by, is seeded on so many times fewer rows."""

_MOMENTUM = 0.8
"""Where clusters touch, centres drift one way for hundreds of plain iterations."""


class Solution(NamedTuple):
    centres: Array
    inertia: float
    run: Run


def solve(partition: Partition, k: int, params: KMeansParams, listed: Array | None) -> Run:
    """Leaves the partition at the solution. `listed` are the centres that `init` gives."""
    random, backend = np.random.default_rng(params.random_state), partition.backend
    seeded, rehearsal = partition.points, partition
    if listed is None or params.refines():
        seeded, rehearsal = _samples(partition, k, params.refines(), random)
    momentum = _MOMENTUM if params.refines() else 0

    def attempt() -> Solution:
        start = listed
        if start is None:
            start = SEEDINGS[str(params.init)](seeded, k, random, backend)
        if params.refines() and k > 1:
            start = refined(rehearsal, start, k, params.max_iter, random)
        run = lloyd(partition, start, k, params.max_iter, params.tol, momentum=momentum)
        return Solution(partition.centres, partition.inertia, run)

    attempts = (attempt() for _ in range(params.n_init if listed is None else 1))
    best = min(attempts, key=lambda solution: solution.inertia)
    if best.centres is not partition.centres:
        partition.move_to(best.centres)
    return best.run


def _samples(
    partition: Partition, k: int, refines: bool, random: np.random.Generator
) -> tuple[Points, Partition]:
    """The rows to seed on, and those to refine on. Of a large table they are weighted samples.

    With few rows for each column, a centre that serves one sampled row seems as good as one that
    serves a real group, so wide tables are refined on more.
    """
    points, backend = partition.points, partition.backend
    size = max(_LEAST_SAMPLE, _ROWS_PER_CENTRE * k)
    if len(points) <= 2 * size:
        return points, partition
    few = sample(points, None, size // _PILOT_SHARE, random, backend)
    partition.move_to(kmeans_plus_plus(few, k, random, backend))
    importance = importance_to(partition)
    seeded = sample(points, importance, size, random, backend)
    size = max(_LEAST_REHEARSAL, size, _ROWS_PER_CELL * k * points.values.shape[1])
    if len(points) <= 3 * size or not refines:
        return seeded, partition
    return seeded, Partition(sample(points, importance, size, random, backend), backend)


def reported_inertia(partition: Partition) -> float:
    """In the request's metric and weights."""
    points, errors = partition.points, partition.errors
    costs = points.space.metric.costs(errors)
    spread = partition.spread if costs is errors else partition.summed(costs)
    if (inertia := math.fsum(spread.errors) * points.weight_unit) == math.inf:
        detail = "With these weights the inertia overflows. Use a larger unit for them."
        raise InvalidInput("value_too_large", detail)
    return inertia
