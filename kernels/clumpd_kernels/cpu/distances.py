"""The exact squared distance: float64 differences, squared and summed in column order."""

from functools import cache

import numpy as np
from scipy.spatial.distance import cdist

from clumpd_kernels.backend import Array
from clumpd_kernels.cpu.threads import map_blocks, rows_per_block

_FEW_PAIRS = 256
_FEW_COLUMNS = 3


def _sum_of_squares(differences: Array) -> Array:
    """Of each row, overwriting the argument. `sum` and `einsum` pick their own order."""
    n, width = differences.shape
    if width > _FEW_COLUMNS and _cdist_is_exact():
        return cdist(np.zeros((1, width)), differences, "sqeuclidean").ravel()
    squares = np.square(differences, out=differences)
    if n < _FEW_PAIRS:
        return np.cumsum(squares, axis=1)[:, -1]
    total: Array = squares[:, 0].copy()
    for column in range(1, width):
        total += squares[:, column]
    return total


def squared_pairs(a: Array, i: Array | None, b: Array, j: Array) -> Array:
    """From each a[i] to its b[j]. With no i, from each of a."""
    out = np.empty(len(j))

    def work(block: slice) -> None:
        differences = b.take(j[block], axis=0).astype(np.float64, copy=False)
        differences -= a[block] if i is None else a.take(i[block], axis=0)
        out[block] = _sum_of_squares(differences)

    map_blocks(work, len(j), rows_per_block(a.shape[1] + 1))
    return out


def squared_errors(points: Array, centres: Array, labels: Array) -> Array:
    return squared_pairs(points, None, centres, labels)


def squared_blocks(a: Array, b: Array) -> Array:
    """Between points whose columns lie along the first axis; the other axes broadcast."""
    total: Array = np.subtract(a[0], b[0])
    total *= total
    term = np.empty(total.shape)
    for column in range(1, len(a)):
        np.subtract(a[column], b[column], out=term)
        term *= term
        total += term
    return total


def squared_tile(a: Array, b: Array) -> Array:
    """From every point of `a` to every point of `b`, on this thread."""
    a, b = a.astype(np.float64, copy=False), b.astype(np.float64, copy=False)
    if a.shape[1] > _FEW_COLUMNS and _cdist_is_exact():
        return cdist(a, b, "sqeuclidean")
    return squared_blocks(a.T[:, :, None], np.ascontiguousarray(b.T))


@cache
def _cdist_is_exact() -> bool:
    """It sums in column order, but on some processors its compiler fuses the multiply-adds."""
    points = np.random.default_rng(0).normal(size=(13, 37))
    exact = squared_blocks(points.T[:, :, None], points.T)
    return np.array_equal(cdist(points, points, "sqeuclidean"), exact)


def squared_distances(a: Array, b: Array) -> Array:
    out = np.empty((len(a), len(b)))

    def work(block: slice) -> None:
        out[:, block] = squared_tile(a, b[block])

    map_blocks(work, len(b), rows_per_block(len(a) + a.shape[1]))
    return out
