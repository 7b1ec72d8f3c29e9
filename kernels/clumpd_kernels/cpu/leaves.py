"""Squared distances between all points of many pairs of leaves at once."""

from typing import Protocol

import numpy as np

from clumpd_kernels.backend import Array, Norm
from clumpd_kernels.cpu.distances import squared_blocks, squared_tile
from clumpd_kernels.cpu.packing import opposite, pack
from clumpd_kernels.cpu.tree import Tree
from clumpd_kernels.screen import Frame

_FEW_COLUMNS = {"euclidean": 3, "manhattan": 6}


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

    def by_pair(self, block: Array) -> Array:
        """A block as [p][point of a][point of b]."""

    def sides(self, values: Array, a: Array, b: Array) -> tuple[Array, Array]:
        """Values by position, for the two ends of each cell, shaped to broadcast over a block."""

    def ends(self, cells: Array, a: Array, b: Array) -> tuple[Array, Array]:
        """The two positions of each flat index into a block."""

    def upper_bounds(self, lower: Array, i: Array, j: Array) -> Array:
        """For pairs of positions with these lower bounds, out of a block's unit."""


def leaves_of(points: Array, norm: Norm) -> Leaves:
    if points.shape[1] <= _FEW_COLUMNS[norm]:
        return SmallLeaves(points, norm)
    return ScreenedLeaves(points) if norm == "euclidean" else LargeLeaves(points, norm)


class SmallLeaves:
    """For few columns: small leaves, with the pairs on the last axis to keep loops long."""

    exact = True
    unit = 1.0
    dtype: type[np.floating] = np.float64

    def __init__(self, points: Array, norm: Norm) -> None:
        self.tree = tree = Tree(points, 16, norm)
        self._points = tree.points.astype(np.float64, copy=False)

    def lower_bounds(self, a: Array, b: Array) -> Array:
        return squared_blocks(*self.sides(self._points, a, b), self.tree.norm)

    def by_pair(self, block: Array) -> Array:
        return block.transpose(2, 0, 1)

    def sides(self, values: Array, a: Array, b: Array) -> tuple[Array, Array]:
        by_leaf = self.tree.by_leaf(values)
        left, right = (np.ascontiguousarray(by_leaf.take(side, axis=0).T) for side in (a, b))
        return left[..., :, None, :], right[..., None, :, :]

    def ends(self, cells: Array, a: Array, b: Array) -> tuple[Array, Array]:
        size = self.tree.leaf_size
        i, j, pair = _unravel(cells, size, len(a))
        return (a * size).take(pair) + i, (b * size).take(pair) + j

    def upper_bounds(self, lower: Array, i: Array, j: Array) -> Array:
        return lower


class LargeLeaves:
    """For many columns: large leaves, with the pairs on the first axis."""

    exact = True
    unit = 1.0
    dtype: type[np.floating] = np.float64

    def __init__(self, points: Array, norm: Norm, most_per_leaf: int = 96) -> None:
        self.tree = Tree(points, most_per_leaf, norm)

    def lower_bounds(self, a: Array, b: Array) -> Array:
        by_leaf, norm = self.tree.by_leaf(self.tree.points), self.tree.norm
        pairs = zip(a.tolist(), b.tolist(), strict=True)
        return np.stack([squared_tile(by_leaf[p], by_leaf[q], norm) for p, q in pairs])

    def by_pair(self, block: Array) -> Array:
        return block

    def sides(self, values: Array, a: Array, b: Array) -> tuple[Array, Array]:
        by_leaf = self.tree.by_leaf(values)
        return by_leaf.take(a, axis=0)[:, :, None], by_leaf.take(b, axis=0)[:, None, :]

    def ends(self, cells: Array, a: Array, b: Array) -> tuple[Array, Array]:
        size = self.tree.leaf_size
        pair, i, j = _unravel(cells, size, size)
        return (a * size).take(pair) + i, (b * size).take(pair) + j

    def upper_bounds(self, lower: Array, i: Array, j: Array) -> Array:
        return lower


class ScreenedLeaves(LargeLeaves):
    """Straight lines are screened by a matrix product for each pair of leaves."""

    exact = False
    dtype: type[np.floating] = np.float32

    def __init__(self, points: Array) -> None:
        super().__init__(points, "euclidean", 128 if points.shape[1] < 32 else 384)
        tree, frame = self.tree, Frame.around(Frame.sample(points))
        self.unit = frame.scale**2
        rows, margin = pack(tree.points, frame)
        # Where groups lie far apart, float32 cannot tell near neighbours from the rest of a group.
        i = np.arange(0, len(rows) - 1, tree.leaf_size // 8 + 1)
        steps = tree.squared(i, i + 1)
        blurred = (steps > 0) & (steps < margin[i].astype(np.float64) / self.unit * 100)
        if np.count_nonzero(blurred) > len(i) / 8:
            self.dtype = np.float64
            rows, margin = pack(tree.points, frame, np.float64)
        self._left = self.tree.by_leaf(rows)
        self._right = np.ascontiguousarray(opposite(self._left).swapaxes(1, 2))
        self._margin = margin.astype(np.float64) / self.unit

    def lower_bounds(self, a: Array, b: Array) -> Array:
        lower: Array = self._left.take(a, axis=0) @ self._right.take(b, axis=0)
        return lower

    def upper_bounds(self, lower: Array, i: Array, j: Array) -> Array:
        upper: Array = lower + 2 * (self._margin.take(i) + self._margin.take(j))
        return upper


def _unravel(cells: Array, middle: int, last: int) -> tuple[Array, Array, Array]:
    """`np.unravel_index` for three axes, by the vectorised division that it does not use."""
    row = cells // last
    plane = row // middle
    return plane, row - plane * middle, cells - row * last
