"""Ward, complete, average and weighted linkage, by rounds of reciprocal nearest neighbours.

Under these linkages a merge never brings a cluster nearer to a third. So two clusters that are each
other's nearest can merge at once, whatever else does, and any other keeps its neighbour until that
one merges. After that, its old distance is still a lower bound.
"""

from collections.abc import Iterator

import numpy as np

from clumpd.algorithms.hierarchy.clusters import Clusters
from clumpd_kernels import Array, Backend, Edges

_SEARCHES_PER_MERGE = 8


def reciprocal_merges(clusters: Clusters, sizes: Array, backend: Backend) -> Iterator[Edges]:
    """Each round's merges, between a row of each cluster. No merge is lower than one beneath it."""
    xp, n = backend.xp, len(sizes)
    row = xp.arange(n, dtype=np.int32)
    nearest, distance, height = xp.zeros(n, np.int32), xp.zeros(n), xp.zeros(n)
    stale, budget = xp.full(n, True), n
    while n > 1:
        rows = _most_promising(xp.flatnonzero(stale), distance, budget, backend)
        nearest[rows], distance[rows] = clusters.nearest(sizes, rows)
        stale[rows] = False
        own = xp.arange(n, dtype=np.int32)
        a = xp.flatnonzero((nearest[nearest] == own) & (own < nearest) & ~(stale | stale[nearest]))
        if not len(a):
            budget *= 2
            if not stale.any():  # Ties among old and new neighbours have made a cycle.
                stale, budget = ~stale, n
            continue

        b = nearest[a]
        height[a] = xp.maximum(distance[a], xp.maximum(height[a], height[b]))
        yield Edges(row[a], row[b], height[a])
        merged, kept = xp.full(n, False), xp.full(n, True)
        merged[a], merged[b], kept[b] = True, True, False
        number, kept = xp.cumsum(kept).astype(np.int32) - 1, xp.flatnonzero(kept)
        clusters.merge(sizes, a, b, kept)
        sizes[a] += sizes[b]
        stale, nearest = (stale | merged[nearest])[kept], number[nearest[kept]]
        row, sizes, distance, height = row[kept], sizes[kept], distance[kept], height[kept]
        n, budget = len(kept), _SEARCHES_PER_MERGE * len(a)


def _most_promising(stale: Array, lower_bound: Array, budget: int, backend: Backend) -> Array:
    """About `budget` of the stale clusters, those with the lowest bounds.

    Where one cluster is the neighbour of most others and absorbs them one by one, searching for
    all of them in every round would take cubic time.
    """
    if len(stale) <= 2 * budget:
        return stale
    bounds = lower_bound[stale]
    chosen: Array = stale[bounds <= backend.xp.sort(bounds)[budget]][: 2 * budget]
    return chosen
