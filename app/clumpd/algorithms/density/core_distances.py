"""How far each row must look to be a core: the distance to its k-th neighbour, by weight."""

import numpy as np

from clumpd.algorithms.density.quota import total_weight
from clumpd.errors import InvalidInput, counted
from clumpd_kernels import Array, Backend, Index, Quota

_GROWTH = 4


def require_quota(quota: Quota, n_rows: int, setting: str) -> None:
    """No row has a core distance unless the table holds the quota."""
    if total_weight(quota, n_rows) < quota.need:
        has = f"only {counted(n_rows, 'row')}" if quota.weights is None else "less weight in all"
        raise InvalidInput("too_few_rows", f"{setting}, but the table has {has}.")


def squared_core_distances(index: Index, n_rows: int, quota: Quota, backend: Backend) -> Array:
    xp, (need, weights) = backend.xp, quota
    found: Array = xp.zeros(n_rows)
    if weights is not None:
        found[weights < need] = np.inf
        k = -(-need * n_rows // total_weight(quota, n_rows))
        # Rows whose nearest k are too light search again for more.
        while len(short := xp.flatnonzero(found == np.inf)):
            for rows, others, squared in index.nearest(short, min(k, n_rows - 1)):
                outward = xp.argsort(squared, axis=0), xp.arange(len(rows))
                # A sum may overflow, but only after it has met the quota.
                met = xp.cumsum(weights[others[outward]], axis=0) >= need - weights[rows]
                found[rows] = xp.where(met, squared[outward], np.inf).min(axis=0)
            k *= _GROWTH
    elif need > 1:
        for rows, _, squared in index.nearest(xp.arange(n_rows), need - 1):
            found[rows] = squared.max(axis=0)
    return found
