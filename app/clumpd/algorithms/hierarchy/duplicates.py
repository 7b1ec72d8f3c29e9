"""Finding equal rows."""

import numpy as np

from clumpd_kernels import Array, Backend, Edges


def without_duplicates(points: Array, backend: Backend) -> tuple[Array, Array, Edges]:
    """The first of each set of equal rows, each row's set, and edges from the first to the others.

    Rows are sorted by a hash and compared with the next. So a collision can leave some equal rows
    apart, which only costs time, and cannot join unequal ones.
    """
    xp, n = backend.xp, len(points)
    order = xp.argsort(_hashes(points, backend), kind="stable").astype(np.int32)
    in_order = points[order]
    leads = xp.full(n, True)
    leads[1:] = (in_order[1:] != in_order[:-1]).any(axis=1)
    leader = order[leads][xp.cumsum(leads) - 1]
    first = xp.empty_like(leader)
    first[order] = leader
    is_first = first == xp.arange(n, dtype=np.int32)
    rows = xp.flatnonzero(is_first).astype(np.int32)
    edges = Edges(leader[~leads], order[~leads], xp.zeros(n - len(rows)))
    return rows, (xp.cumsum(is_first).astype(np.int32) - 1)[first], edges


def _hashes(points: Array, backend: Backend) -> Array:
    odd = np.random.default_rng(0).integers(2**64, size=points.shape[1], dtype=np.uint64) | 1
    bits = (points.astype(np.float64, copy=False) + 0.0).view(np.uint64)  # −0.0 + 0.0 is 0.0.
    for _ in range(2):
        bits ^= bits >> np.uint64(32)
        bits *= backend.xp.asarray(odd)
    hashes: Array = bits.sum(axis=1)
    return hashes
