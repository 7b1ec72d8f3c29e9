"""What the searches share on the host. Launches groups.cu."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from clumpd_kernels.backend import Array, Quota
from clumpd_kernels.cuda.launch import BLOCK, Gpu, count_of

ABSENT = -1


class Groups(NamedTuple):
    of_point: Array
    of_node: Array


def quota_struct(gpu: Gpu, quota: Quota, of_node: Array | None = None) -> tuple[object, ...]:
    of_point = gpu.xp.empty(1, np.int64) if quota.weights is None else quota.weights
    arrays = of_point, of_point if of_node is None else of_node
    return *arrays, np.int64(quota.need), int(quota.weights is not None)


class Search(ABC):
    """Points in an order that keeps neighbours together."""

    type_name: str
    """The struct that search kernels are instantiated with."""
    windows: tuple[int, ...] = ()
    """How far back links look, launch by launch, before the last launch looks at the rest."""

    def __init__(self, gpu: Gpu, order: Array) -> None:
        self.gpu = gpu
        self.row = gpu.ints(order)
        """The row of the points at each position."""

    @abstractmethod
    def struct(self, queries: Array) -> tuple[object, ...]:
        """The fields of `type_name`."""

    def run(self, file: str, kernel: str, queries: Array, *arguments: object) -> None:
        """Launch a search kernel for some positions, which ascend."""
        if len(queries):
            search = self.struct(self.gpu.ints(queries))
            self.gpu.launch(file, f"{kernel}<{self.type_name}>", len(queries), search, *arguments)

    def everyone(self) -> Array:
        positions: Array = self.gpu.xp.arange(len(self.row), dtype=np.int32)
        return positions

    def groups(self, of_point: Array) -> Groups:
        return Groups(of_point, of_point)

    def quota(self, by_row: Quota) -> tuple[object, ...]:
        return quota_struct(self.gpu, by_row.of(self.row))

    def _in_order(self, points: Array, width: int) -> Array:
        """Filled up with columns of zeros."""
        xp, ordered = self.gpu.xp, points[self.row]
        if width > points.shape[1]:
            zeros = xp.zeros((len(points), width - points.shape[1]), points.dtype)
            ordered = xp.concatenate([ordered, zeros], axis=1)
        return ordered


class TreeSearch(Search):
    """The order is cut into the leaves of a heap, whose nodes can be skipped whole."""

    def __init__(self, gpu: Gpu, order: Array, leaf_size: int) -> None:
        super().__init__(gpu, order)
        self._leaf_size = leaf_size
        self._first_leaf = 1 << (count_of(len(order), leaf_size) - 1).bit_length()

    def filled_up(self, values: Array, filler: float, dtype: type[np.generic]) -> Array:
        """Values by position, extended to the end of the last leaf."""
        filled: Array = self.gpu.xp.full(self._first_leaf * self._leaf_size, filler, dtype)
        filled[: len(values)] = values
        return filled

    def groups(self, of_point: Array) -> Groups:
        of_node = self.gpu.xp.empty(2 * self._first_leaf, np.int32)
        groups = Groups(self.filled_up(of_point, ABSENT, np.int32), of_node)
        arguments = groups.of_point, self._leaf_size, self._first_leaf, of_node
        self._fold("groups.cu", "group_nodes", *arguments)
        return groups

    def _fold(self, file: str, kernel: str, *arguments: object) -> None:
        """Run a kernel that calls `fold_levels`, until it has reached the root."""
        level = self._first_leaf
        while level:
            self.gpu.launch(file, kernel, level, *arguments, level)
            level //= 2 * BLOCK
