"""Choosing the number of clusters by silhouette."""

import numpy as np

from clumpd.algorithms.kmeans.lloyd import Run
from clumpd.algorithms.kmeans.parameters import KMeansParams
from clumpd.algorithms.kmeans.partition import Partition
from clumpd.algorithms.kmeans.solving import reported_inertia, solve
from clumpd.results.models import Part
from clumpd.results.quality import Judged, silhouettes


class KScore(Part):
    k: int
    inertia: float
    silhouette: float | None


def solve_best_k(partition: Partition, ks: range, params: KMeansParams) -> tuple[Run, list[KScore]]:
    """Each k is solved as a request for it would be. Among equal silhouettes the least k wins."""
    points, backend = partition.points, partition.backend
    judged, solutions, ways = Judged.of(points, params.random_state).rows, [], []
    for k in ks:
        run = solve(partition, k, params, None)
        if len(partition.centres) < k:  # The distinct rows have run out.
            break
        solutions.append((partition.centres, run, reported_inertia(partition)))
        ways.append(backend.to_host(partition.labels[judged]))
    if not solutions:
        return run, []
    scores = silhouettes(points.some(judged), np.stack(ways), backend)[0].mean(axis=1)
    centres, run, _ = solutions[np.nan_to_num(scores, nan=-1).argmax()]
    partition.move_to(centres)
    return run, [
        KScore(k=len(centres), inertia=inertia, silhouette=None if np.isnan(score) else score)
        for (centres, _, inertia), score in zip(solutions, scores, strict=True)
    ]
