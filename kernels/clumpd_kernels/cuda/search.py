"""What the spatial and the tiled search share on the host. Launches groups.cu."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from clumpd_kernels.backend import Array
from clumpd_kernels.cuda.launch import BLOCK, Gpu, count_of

ABSENT = -1


class Groups(NamedTuple):
    of_point: Array
    of_node: Array


class Search(ABC):
    """Points in an order that keeps neighbours together, cut into the leaves of a heap."""

    type_name: str
    """The struct that search kernels are instantiated with."""

    def __init__(self, gpu: Gpu, order: Array, leaf_size: int) -> None:
        self._gpu = gpu
        self.row = gpu.ints(order)
        """The row of the points at each position."""
        self.leaf_size = leaf_size
        self._first_leaf = 1 << (count_of(len(order), leaf_size) - 1).bit_length()

    @abstractmethod
    def _struct(self, queries: Array) -> tuple[object, ...]:
        """The fields of `type_name`."""

    def run(self, file: str, kernel: str, queries: Array, *arguments: object) -> None:
        """Launch a search kernel for some positions, which ascend."""
        if len(queries):
            search = self._struct(self._gpu.ints(queries))
            self._gpu.launch(file, f"{kernel}<{self.type_name}>", len(queries), search, *arguments)

    def everyone(self) -> Array:
        positions: Array = self._gpu.xp.arange(len(self.row), dtype=np.int32)
        return positions

    def filled_up(self, values: Array, filler: float, dtype: type[np.generic]) -> Array:
        """Values by position, extended to the end of the last leaf."""
        filled: Array = self._gpu.xp.full(self._first_leaf * self.leaf_size, filler, dtype)
        filled[: len(values)] = values
        return filled

    def groups(self, of_point: Array) -> Groups:
        of_node = self._gpu.xp.empty(2 * self._first_leaf, np.int32)
        groups = Groups(self.filled_up(of_point, ABSENT, np.int32), of_node)
        arguments = groups.of_point, self.leaf_size, self._first_leaf, of_node
        self._fold("groups.cu", "group_nodes", *arguments)
        return groups

    def _fold(self, file: str, kernel: str, *arguments: object) -> None:
        """Run a kernel that calls `fold_levels`, until it has reached the root."""
        level = self._first_leaf
        while level:
            self._gpu.launch(file, kernel, level, *arguments, level)
            level //= 2 * BLOCK
