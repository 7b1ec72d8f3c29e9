"""Launches distances.cu."""

from clumpd_kernels.backend import Array
from clumpd_kernels.cuda.launch import BLOCK, Gpu, count_of, real


def squared_errors(gpu: Gpu, points: Array, centres: Array, labels: Array) -> Array:
    out: Array = gpu.xp.empty(len(points))
    kernel = f"squared_errors<{real(points)}>"
    arguments = points, *points.shape, centres, gpu.ints(labels), out
    gpu.launch("distances.cu", kernel, len(points), *arguments)
    return out


def squared_distances(gpu: Gpu, a: Array, b: Array) -> Array:
    out: Array = gpu.xp.empty((len(a), len(b)))
    tiles = count_of(len(a), gpu.sizes.pair_rows) * count_of(len(b), gpu.sizes.pair_columns)
    kernel = f"squared_distances<{real(a)}>"
    gpu.launch("distances.cu", kernel, tiles * BLOCK, a, len(a), b, *b.shape, out)
    return out
