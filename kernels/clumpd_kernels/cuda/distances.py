"""Launches distances.cu."""

from clumpd_kernels.backend import Array, Norm
from clumpd_kernels.cuda.launch import BLOCK, Gpu, count_of, real_and_norm


def squared_errors(
    gpu: Gpu, points: Array, centres: Array, labels: Array, norm: Norm = "euclidean"
) -> Array:
    out: Array = gpu.xp.empty(len(points))
    kernel = f"squared_errors<{real_and_norm(points, norm)}>"
    arguments = points, *points.shape, centres, gpu.ints(labels), out
    gpu.launch("distances.cu", kernel, len(points), *arguments)
    return out


def squared_distances(gpu: Gpu, a: Array, b: Array, norm: Norm = "euclidean") -> Array:
    out: Array = gpu.xp.empty((len(a), len(b)))
    tiles = count_of(len(a), gpu.sizes.pair_rows) * count_of(len(b), gpu.sizes.pair_columns)
    kernel = f"squared_distances<{real_and_norm(a, norm)}>"
    gpu.launch("distances.cu", kernel, tiles * BLOCK, a, len(a), b, *b.shape, out)
    return out
