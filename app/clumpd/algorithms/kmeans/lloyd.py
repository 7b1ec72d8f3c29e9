"""Lloyd's iteration."""

import math
from typing import NamedTuple

import numpy as np

from clumpd.algorithms.kmeans.partition import Partition, greatest
from clumpd_kernels import Array

_CYCLE = 12
"""Rounded means of rows an ulp apart can go round in circles, whose lengths divide this."""


class Run(NamedTuple):
    n_iter: int
    converged: bool


def lloyd(
    partition: Partition, start: Array, k: int, max_iter: int, tol: float, inertia: float = math.inf
) -> Run:
    """Leaves the partition with k clusters that have weight, or else one for each distinct row.

    `inertia` is any upper bound. It only falls, so it is measured only when `tol` might be met.
    """
    partition.move_to(start)
    if not _fill(partition, k):
        return Run(1, True)
    backend, metric = partition.backend, partition.points.space.metric
    each, earlier = backend.xp.arange(k, dtype=np.int32), partition.centres
    for n_iter in range(1, max_iter + 1):
        before, (_, weights, means) = partition.centres, partition.tally
        centres, lengths = metric.centres(means, before)
        shifts = backend.squared_errors(centres, before, each) if tol else None
        partition.move_to(centres)
        if not partition.tally.n_moved:  # scikit-learn counts the pass that finds no change.
            return Run(min(n_iter + 1, max_iter), True)
        if not partition.tally.weights.all():
            if not _fill(partition, k):
                return Run(n_iter, True)
        elif shifts is not None:
            gain = (
                weights * backend.to_host(shifts if lengths is None else shifts * lengths)
            ).sum()
            if gain < tol * inertia and gain < tol * (inertia := partition.inertia):
                return Run(n_iter, True)
        if n_iter % _CYCLE == 0:
            if (centres == earlier).all():
                return Run(n_iter, True)
            earlier = centres
    return Run(max_iter, False)


def _fill(partition: Partition, k: int) -> bool:
    """Give each missing or empty cluster the farthest row of one with a large error.

    If every row is a centre already, drop the empty clusters instead, and say that it failed.
    """
    xp = partition.backend.xp
    while len(full := np.flatnonzero(partition.tally.weights)) < k:
        empty = np.setdiff1d(np.arange(k), full)
        if not len(donors := greatest(partition.spread.errors, len(empty))):
            partition.move_to(partition.centres[xp.asarray(full)])
            return False
        empty = empty[: len(donors)]
        centres = xp.empty((max(len(partition.centres), empty[-1] + 1), partition.centres.shape[1]))
        centres[: len(partition.centres)] = partition.centres
        centres[xp.asarray(empty)] = partition.farthest(donors)
        partition.move_to(centres)
    return True
