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
    silhouette: float


def solve_best_k(partition: Partition, ks: range, params: KMeansParams) -> tuple[Run, list[KScore]]:
    """Each k is solved as a request for it would be. Among equal silhouettes the least k wins."""
    points, backend = partition.points, partition.backend
    judged, solutions = Judged(points, params.random_state), []
    for k in ks:
        run = solve(partition, k, params, None)
        if len(partition.centres) < k:  # The distinct rows have run out.
            break
        solutions.append((partition.centres, run, reported_inertia(partition)))
        judged.cover(partition.labels, k)
    if not solutions:
        return run, []
    search = backend.centre_search((points := points.some(judged.rows)).values)
    ways = np.stack([backend.to_host(search.nearest(each[0])).copy() for each in solutions])
    scores = silhouettes(points, ways, backend)[0][:, : judged.n_drawn].mean(axis=1)
    centres, run, _ = solutions[scores.argmax()]
    partition.move_to(centres)
    return run, [
        KScore(k=len(centres), inertia=inertia, silhouette=score)
        for (centres, _, inertia), score in zip(solutions, scores, strict=True)
    ]
