"""A complete, balanced k-d tree, held as an order of the points and one array of boxes a level."""

import math
from functools import partial

import numpy as np

from clumpd_kernels.backend import Array, Norm
from clumpd_kernels.cpu.distances import squared_lengths, squared_pairs
from clumpd_kernels.cpu.threads import map_blocks, rows_per_block

_SPLIT_SAMPLE = 16


class Tree:
    """Node i of a level has children 2i and 2i + 1; leaf i holds `leaf_size` positions.

    Repeats of some points fill the leaves up. They are not `present`, and no search reports them.
    """

    def __init__(self, points: Array, most_per_leaf: int, norm: Norm) -> None:
        self.norm, n = norm, len(points)
        self.depth = max(0, math.ceil(math.log2(n / most_per_leaf)))
        self.n_leaves = 2**self.depth
        self.leaf_size = math.ceil(n / self.n_leaves)
        fillers = np.linspace(0, n - 1, self.leaf_size * self.n_leaves - n).astype(np.intp)
        self.row = _kd_order(points, np.concatenate([np.arange(n), fillers]), self.depth)
        """The row of the points at each position."""
        self.position = np.empty(n, np.intp)
        self.position[self.row] = np.arange(len(self.row))
        self.present = np.zeros(len(self.row), bool)
        self.present[self.position] = True
        self.points = points.take(self.row, axis=0)
        self._low = self.by_node(np.minimum, self.points)
        self._high = self.by_node(np.maximum, self.points)

    def by_leaf(self, values: Array) -> Array:
        """Values by position, with the leaves on a new first axis."""
        return values.reshape(self.n_leaves, self.leaf_size, *values.shape[1:])

    def by_node(self, reduce: np.ufunc, values: Array) -> list[Array]:
        """Values by position, reduced over each node: one array a level, from the root down."""
        by_leaf = self.by_leaf(values)
        if self.leaf_size > 32:
            level = reduce.reduce(by_leaf, axis=1)
        else:  # NumPy is slow along a short axis.
            level = by_leaf[:, 0].copy()
            for place in range(1, self.leaf_size):
                reduce(level, by_leaf[:, place], out=level)
        levels = [level]
        while len(levels[0]) > 1:
            levels.insert(0, reduce(levels[0][::2], levels[0][1::2]))
        return levels

    def squared_gaps(self, level: int, a: Array, b: Array) -> Array:
        """A lower bound on the squared distance from any point of node a[i] to any of b[i].

        Rounding is monotonic, so it holds for the distances as they are computed.
        """
        low, high = self._low[level], self._high[level]
        start = np.maximum(low.take(a, axis=0), low.take(b, axis=0))
        end = np.minimum(high.take(a, axis=0), high.take(b, axis=0))
        return squared_lengths(np.maximum(np.subtract(start, end, dtype=np.float64), 0), self.norm)

    def squared_spans(self, level: int, a: Array, b: Array) -> Array:
        """An upper bound on the same."""
        low, high = self._low[level], self._high[level]
        forth = np.subtract(high.take(a, axis=0), low.take(b, axis=0), dtype=np.float64)
        back = np.subtract(high.take(b, axis=0), low.take(a, axis=0), dtype=np.float64)
        return squared_lengths(np.maximum(forth, back, out=forth), self.norm)

    def squared(self, i: Array, j: Array) -> Array:
        """The exact squared distances between positions."""
        return squared_pairs(self.points, i, self.points, j, self.norm)


def _kd_order(points: Array, rows: Array, depth: int) -> Array:
    """Split every node at the median of the column that is widest in a sample of it."""
    width = points.shape[1]
    cells = points.reshape(-1)

    def split(level: Array, block: slice) -> None:
        nodes = level[block]
        size = nodes.shape[1]
        sample = points.take(nodes[:, :: math.ceil(size / _SPLIT_SAMPLE)].T, axis=0)
        column = np.subtract(sample.max(axis=0), sample.min(axis=0), dtype=np.float64).argmax(
            axis=1
        )
        order = cells.take(nodes * width + column[:, None]).argpartition(size // 2, axis=1)
        order += np.arange(0, nodes.size, size)[:, None]
        nodes[:] = nodes.reshape(-1).take(order)

    for height in range(depth):
        level = rows.reshape(2**height, -1)
        map_blocks(partial(split, level), len(level), rows_per_block(level.shape[1]))
    return rows
