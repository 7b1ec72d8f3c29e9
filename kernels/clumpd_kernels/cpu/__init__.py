"""The primitives on NumPy and SciPy."""

from types import ModuleType
from typing import Any, Literal

import numpy as np
import psutil

from clumpd_kernels.backend import Array, CentreSearch
from clumpd_kernels.cpu import (
    centres,
    cohesion,
    distances,
    forest,
    grid,
    index,
    matrix,
    sums,
    threads,
)


class NumpyBackend:
    name: Literal["cuda", "numpy"] = "numpy"
    xp: ModuleType = np

    magnitudes = staticmethod(sums.magnitudes)
    squared_distances = staticmethod(distances.squared_distances)
    squared_errors = staticmethod(distances.squared_errors)
    cluster_sums = staticmethod(sums.ClusterSums)
    least_rows = staticmethod(sums.least_rows)
    first_rows = staticmethod(sums.first_rows)
    cohesion = staticmethod(cohesion.cohesion)
    index = staticmethod(index.Index)
    binned = staticmethod(grid.binned)
    distance_matrix = staticmethod(matrix.DistanceMatrix)
    components = staticmethod(forest.components)

    def __init__(self) -> None:
        self.device = f"CPU, {threads.count()} threads"

    def centre_search(self, points: Array) -> CentreSearch:
        return centres.CentreSearch(points)

    def place(self, table: Any) -> Array:
        on_host: Array = table if isinstance(table, np.ndarray) else table.get()
        return on_host

    def to_host(self, array: Array) -> Array:
        return array

    def free_bytes(self) -> int:
        return psutil.virtual_memory().available
