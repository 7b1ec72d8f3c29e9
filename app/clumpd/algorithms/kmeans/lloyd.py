"""Lloyd's iteration."""

import math
from typing import NamedTuple

import numpy as np

from clumpd.algorithms.kmeans.partition import Partition, greatest
from clumpd_kernels import Array

_CHECK_EVERY = 12
"""Iterations between checks for going round in circles, whose lengths mostly divide this."""


class Run(NamedTuple):
    n_iter: int
    converged: bool


def lloyd(
    partition: Partition,
    start: Array,
    k: int,
    max_iter: int,
    tol: float,
    *,
    inertia: float = math.inf,
    momentum: float = 0,
) -> Run:
    """Leaves the partition with k clusters that have weight, or else one for each distinct row.

    `inertia` is any upper bound. It only falls, so it is measured only when `tol` might be met.

    With `momentum`, centres overshoot their means by that part of the means' last step (Nesterov),
    for as long as that lowers inertia. The last step is always a plain one.
    """
    partition.move_to(start)
    if not _fill(partition, k):
        return Run(1, True)
    last = checked = partition.centres
    at_check = math.inf
    for n_iter in range(1, max_iter + 1):
        centres, gain = _step(partition, tol > 0)
        may_end = tol > 0 and gain < tol * inertia
        plain = not (momentum and 2 < n_iter < max_iter and partition.tally.n_moved) or may_end
        partition.move_to(centres if plain else centres + momentum * (centres - last))
        last = centres
        if plain and not partition.tally.n_moved:  # scikit-learn counts the pass that finds that.
            return Run(min(n_iter + 1, max_iter), True)
        if not partition.tally.weights.all():
            if not _fill(partition, k):
                return Run(n_iter, True)
            last = partition.centres
        elif may_end and gain < tol * (inertia := partition.inertia):
            return Run(n_iter, True)
        if n_iter % _CHECK_EVERY:
            continue
        if momentum:
            momentum *= partition.inertia < at_check
            at_check = partition.inertia
        elif (centres == checked).all():  # Rounded means of rows an ulp apart can circle.
            return Run(n_iter, True)
        checked = centres
    return Run(max_iter, False)


def _step(partition: Partition, measured: bool) -> tuple[Array, float]:
    """The best centres for the present labels, and by how much they would lower inertia."""
    backend, (_, weights, means) = partition.backend, partition.tally
    centres, lengths = partition.points.space.metric.centres(means, partition.centres)
    if not measured:
        return centres, math.inf
    each = backend.xp.arange(len(centres), dtype=np.int32)
    shifts = backend.squared_errors(centres, partition.centres, each)
    return centres, (
        weights * backend.to_host(shifts if lengths is None else shifts * lengths)
    ).sum()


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
