"""Launches cohesion.cu."""

from clumpd_kernels.backend import Array, Cohesion, Measure, Norm
from clumpd_kernels.cuda.distances import squared_distances
from clumpd_kernels.cuda.launch import Gpu


def cohesion(
    gpu: Gpu, points: Array, labels: Array, measure: Measure, norm: Norm = "euclidean"
) -> Cohesion:
    xp, n = gpu.xp, len(points)
    ways = len(labels), gpu.ints(labels), gpu.ints(xp.argsort(labels, axis=1))
    found = Cohesion(xp.empty(labels.shape), xp.empty(labels.shape), xp.empty(n, bool))
    for first in range(0, n, gpu.sizes.band):
        some = points[first : first + gpu.sizes.band]
        band = measure(squared_distances(gpu, points, some, norm)), n, first, len(some)
        gpu.launch("cohesion.cu", "cohesion", len(labels) * len(some), band, *ways, *found)
    return found
