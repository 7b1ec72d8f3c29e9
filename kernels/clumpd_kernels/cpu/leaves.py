"""Squared distances between all points of many pairs of leaves at once."""

from typing import Protocol

import numpy as np

from clumpd_kernels.backend import Array
from clumpd_kernels.cpu.distances import squared_blocks, squared_pairs
from clumpd_kernels.cpu.packing import opposite, pack
from clumpd_kernels.cpu.tree import Tree
from clumpd_kernels.screen import Frame

_FEW_COLUMNS = 4


class Leaves(Protocol):
    """A block has a cell for each point of leaf a[p] with each point of leaf b[p], for every p."""

    tree: Tree
    exact: bool
    """Whether lower bounds are the squared distances themselves."""
    unit: float
    """What a squared distance of 1 is in a block."""
    dtype: type[np.floating]

    def lower_bounds(self, a: Array, b: Array) -> Array:
        """The block of lower bounds."""

    def sides(self, values: Array, a: Array, b: Array) -> tuple[Array, Array]:
        """Values by position, for the two ends of each cell, shaped to broadcast over a block."""

    def ends(self, cells: Array, a: Array, b: Array) -> tuple[Array, Array]:
        """The two positions of each flat index into a block."""

    def upper_bounds(self, lower: Array, i: Array, j: Array) -> Array:
        """For pairs of positions with these lower bounds, out of a block's unit."""


def leaves_of(points: Array) -> Leaves:
    return ExactLeaves(points) if points.shape[1] <= _FEW_COLUMNS else ScreenedLeaves(points)


class ExactLeaves:
    """For few columns: small leaves, with the pairs on the last axis to keep loops long."""

    exact = True
    unit = 1.0
    dtype: type[np.floating] = np.float64

    def __init__(self, points: Array) -> None:
        self.tree = tree = Tree(points, 16)
        self._points = tree.points.astype(np.float64, copy=False)

    def lower_bounds(self, a: Array, b: Array) -> Array:
        return squared_blocks(*self.sides(self._points, a, b))

    def sides(self, values: Array, a: Array, b: Array) -> tuple[Array, Array]:
        by_leaf = values.reshape(self.tree.n_leaves, self.tree.leaf_size, *values.shape[1:])
        left, right = (np.ascontiguousarray(by_leaf.take(side, axis=0).T) for side in (a, b))
        return left[..., :, None, :], right[..., None, :, :]

    def ends(self, cells: Array, a: Array, b: Array) -> tuple[Array, Array]:
        size = self.tree.leaf_size
        i, j, pair = _unravel(cells, size, len(a))
        return (a * size).take(pair) + i, (b * size).take(pair) + j

    def upper_bounds(self, lower: Array, i: Array, j: Array) -> Array:
        return lower


class ScreenedLeaves:
    """For many columns: large leaves, and a matrix product for each pair."""

    exact = False
    dtype: type[np.floating] = np.float32

    def __init__(self, points: Array) -> None:
        self.tree = tree = Tree(points, 128 if points.shape[1] < 32 else 384)
        frame = Frame.around(Frame.sample(points))
        self.unit = frame.scale**2
        rows, margin = pack(tree.points, frame)
        # Where groups lie far apart, float32 cannot tell near neighbours from the rest of a group.
        i = np.arange(0, len(rows) - 1, tree.leaf_size // 8 + 1)
        steps = squared_pairs(tree.points, i, tree.points, i + 1)
        blurred = (steps > 0) & (steps < margin[i].astype(np.float64) / self.unit * 100)
        if np.count_nonzero(blurred) > len(i) / 8:
            self.dtype = np.float64
            rows, margin = pack(tree.points, frame, np.float64)
        self._left = rows.reshape(tree.n_leaves, tree.leaf_size, -1)
        self._right = np.ascontiguousarray(opposite(self._left).swapaxes(1, 2))
        self._margin = margin.astype(np.float64) / self.unit

    def lower_bounds(self, a: Array, b: Array) -> Array:
        lower: Array = self._left.take(a, axis=0) @ self._right.take(b, axis=0)
        return lower

    def sides(self, values: Array, a: Array, b: Array) -> tuple[Array, Array]:
        by_leaf = values.reshape(self.tree.n_leaves, self.tree.leaf_size)
        return by_leaf.take(a, axis=0)[:, :, None], by_leaf.take(b, axis=0)[:, None, :]

    def ends(self, cells: Array, a: Array, b: Array) -> tuple[Array, Array]:
        size = self.tree.leaf_size
        pair, i, j = _unravel(cells, size, size)
        return (a * size).take(pair) + i, (b * size).take(pair) + j

    def upper_bounds(self, lower: Array, i: Array, j: Array) -> Array:
        upper: Array = lower + 2 * (self._margin.take(i) + self._margin.take(j))
        return upper


def _unravel(cells: Array, middle: int, last: int) -> tuple[Array, Array, Array]:
    """`np.unravel_index` for three axes, by the vectorised division that it does not use."""
    row = cells // last
    plane = row // middle
    return plane, row - plane * middle, cells - row * last
