"""Launches forest.cu."""

import numpy as np

from clumpd_kernels.backend import Array
from clumpd_kernels.cuda.launch import Gpu


def roots(gpu: Gpu, parent: Array) -> Array:
    root: Array = gpu.xp.empty_like(parent)
    gpu.launch("forest.cu", "find_roots", len(parent), parent, len(parent), root)
    return root


def components(gpu: Gpu, n_nodes: int, a: Array, b: Array) -> Array:
    parent = gpu.xp.arange(n_nodes, dtype=np.int32)
    gpu.launch("forest.cu", "unite_edges", len(a), gpu.ints(a), gpu.ints(b), len(a), parent)
    return roots(gpu, parent)
