"""The primitives as CuPy raw kernels."""

from functools import partial
from types import ModuleType
from typing import Literal, cast

import numpy as np

from clumpd_kernels.backend import Array
from clumpd_kernels.cuda import centres, cohesion, distances, forest, grid, index, matrix, sums
from clumpd_kernels.cuda.launch import Gpu, Sizes


class CudaBackend:
    name: Literal["cuda", "numpy"] = "cuda"

    def __init__(self, cupy: ModuleType, sizes: Sizes | None = None) -> None:
        runtime = cupy.cuda.runtime
        self.device: str = runtime.getDeviceProperties(runtime.getDevice())["name"].decode()
        self.xp = cupy
        self.gpu = gpu = Gpu(cupy, sizes or Sizes())
        self.magnitudes = partial(sums.magnitudes, gpu)
        self.squared_distances = partial(distances.squared_distances, gpu)
        self.squared_errors = partial(distances.squared_errors, gpu)
        self.centre_search = partial(centres.CentreSearch, gpu)
        self.cluster_sums = partial(sums.ClusterSums, gpu)
        self.least_rows = partial(sums.least_rows, gpu)
        self.first_rows = partial(sums.first_rows, gpu)
        self.cohesion = partial(cohesion.cohesion, gpu)
        self.index = partial(index.Index, gpu)
        self.binned = partial(grid.binned, gpu)
        self.distance_matrix = partial(matrix.DistanceMatrix, gpu)
        self.components = partial(forest.components, gpu)

    def place(self, table: Array) -> Array:
        if not isinstance(table, np.ndarray):
            return cast(Array, self.xp.asarray(table))
        # Else the table might be cut from an earlier job's huge block, and keep it all from reuse.
        pool, (_, total) = self.xp.get_default_memory_pool(), self.xp.cuda.runtime.memGetInfo()
        if pool.free_bytes() > total // 8:
            pool.free_all_blocks()
        placed = self.xp.empty(table.shape, table.dtype)
        placed.set(table)  # `asarray` would stage it in pinned memory, which CuPy then keeps.
        return cast(Array, placed)

    def to_host(self, array: Array) -> Array:
        host: Array = self.xp.asnumpy(array)
        return host

    def free_bytes(self) -> int:
        free, _ = self.xp.cuda.runtime.memGetInfo()
        return int(free + self.xp.get_default_memory_pool().free_bytes())
