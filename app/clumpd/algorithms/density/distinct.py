"""The distinct rows of a table, in an order that does not depend on the table's."""

import numpy as np

from clumpd.algorithms.hierarchy.duplicates import without_duplicates
from clumpd_kernels import Array, Backend


def distinct_rows(points: Array, backend: Backend) -> tuple[Array, Array]:
    """One row of each set of equal ones, in lexicographic order, and each row's set."""
    rows, sets, _ = without_duplicates(points, backend)
    order, place = _by_coordinates(points, rows, backend), backend.xp.empty(len(rows), np.int32)
    place[order] = backend.xp.arange(len(rows), dtype=np.int32)
    return rows[order], place[sets]


def _by_coordinates(points: Array, rows: Array, backend: Backend) -> Array:
    """The lexicographic order of some rows. Columns are read only until no two tie."""
    xp = backend.xp
    order, rank = xp.arange(len(rows)), xp.zeros(len(rows), np.int64)
    for column in range(points.shape[1]):
        values = points[rows[order], column] + 0.0  # A radix sort parts −0.0 from 0.0.
        within = xp.argsort(values)
        if column:
            within = within[xp.argsort(rank[within], kind="stable")]
        order, values = order[within], values[within]
        rank[1:] = xp.cumsum((rank[1:] != rank[:-1]) | (values[1:] != values[:-1]))
        if int(rank[-1]) == len(rows) - 1:
            break
    by_coordinates: Array = order
    return by_coordinates
