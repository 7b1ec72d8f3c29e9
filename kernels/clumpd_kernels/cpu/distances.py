"""The exact squared distance: float64 differences, whose terms are summed in column order."""

from functools import cache
from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist

from clumpd_kernels.backend import Array, Norm
from clumpd_kernels.cpu.threads import map_blocks, rows_per_block

_FEW_PAIRS = 256
_FEW_COLUMNS = 3

_TERM: dict[Norm, np.ufunc] = {"euclidean": np.square, "manhattan": np.abs}
_IN_SCIPY: dict[Norm, Literal["sqeuclidean", "cityblock"]] = {
    "euclidean": "sqeuclidean",
    "manhattan": "cityblock",
}


def _squared(sums: Array, norm: Norm) -> Array:
    return np.square(sums, out=sums) if norm == "manhattan" else sums


def squared_lengths(differences: Array, norm: Norm) -> Array:
    """Of each row, overwriting the argument. `sum` and `einsum` pick their own order."""
    n, width = differences.shape
    if width > _FEW_COLUMNS and _cdist_is_exact(norm):
        return squared_tile(np.zeros((1, width)), differences, norm).ravel()
    terms = _TERM[norm](differences, out=differences)
    if n < _FEW_PAIRS:
        return _squared(np.cumsum(terms, axis=1)[:, -1], norm)
    total: Array = terms[:, 0].copy()
    for column in range(1, width):
        total += terms[:, column]
    return _squared(total, norm)


def squared_pairs(a: Array, i: Array | None, b: Array, j: Array, norm: Norm = "euclidean") -> Array:
    """From each a[i] to its b[j]. With no i, from each of a."""
    out = np.empty(len(j))

    def work(block: slice) -> None:
        differences = b.take(j[block], axis=0).astype(np.float64, copy=False)
        differences -= a[block] if i is None else a.take(i[block], axis=0)
        out[block] = squared_lengths(differences, norm)

    map_blocks(work, len(j), rows_per_block(a.shape[1] + 1))
    return out


def squared_errors(points: Array, centres: Array, labels: Array, norm: Norm = "euclidean") -> Array:
    return squared_pairs(points, None, centres, labels, norm)


def squared_blocks(
    a: Array | list[Array], b: Array | list[Array], norm: Norm = "euclidean"
) -> Array:
    """Between points whose columns lie along the first axis; the other axes broadcast."""
    total: Array = np.subtract(a[0], b[0])
    _TERM[norm](total, out=total)
    term = np.empty(total.shape)
    for column in range(1, len(a)):
        total += _TERM[norm](np.subtract(a[column], b[column], out=term), out=term)
    return _squared(total, norm)


def squared_tile(a: Array, b: Array, norm: Norm = "euclidean") -> Array:
    """From every point of `a` to every point of `b`, on this thread."""
    a, b = a.astype(np.float64, copy=False), b.astype(np.float64, copy=False)
    if a.shape[1] > _FEW_COLUMNS and _cdist_is_exact(norm):
        return _squared(cdist(a, b, _IN_SCIPY[norm]), norm)
    return squared_blocks(a.T[:, :, None], np.ascontiguousarray(b.T), norm)


@cache
def _cdist_is_exact(norm: Norm) -> bool:
    """It sums in column order, but on some processors its compiler fuses the multiply-adds."""
    points = np.random.default_rng(0).normal(size=(13, 37))
    exact = squared_blocks(points.T[:, :, None], points.T, norm)
    return np.array_equal(_squared(cdist(points, points, _IN_SCIPY[norm]), norm), exact)


def squared_distances(a: Array, b: Array, norm: Norm = "euclidean") -> Array:
    out = np.empty((len(a), len(b)))

    def work(block: slice) -> None:
        out[:, block] = squared_tile(a, b[block], norm)

    map_blocks(work, len(b), rows_per_block(len(a) + a.shape[1]))
    return out
