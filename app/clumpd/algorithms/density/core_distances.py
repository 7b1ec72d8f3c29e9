"""How far a row must look to be a core: the distance to its k-th neighbour, by weight."""

import numpy as np

from clumpd_kernels import Array, Backend, Norm


class CoreDistances:
    def __init__(
        self, points: Array, norm: Norm, need: int, weights: Array, backend: Backend
    ) -> None:
        """The weights are those of a `Quota`, and together they meet it."""
        self.index = backend.index(points, norm)
        self._xp, self._need, self._weights = backend.xp, need, weights
        self._counts_rows = bool((weights == 1).all())

    def squared(self, rows: Array, k: int) -> Array:
        """Infinite for a row that is too light even with its k nearest."""
        xp, need, weights = self._xp, self._need, self._weights
        found = xp.zeros(len(weights))
        if len(short := rows[weights[rows] < need]):
            for some, others, squared in self.index.nearest(short, min(k, len(weights) - 1)):
                if self._counts_rows and len(squared) == need - 1:
                    found[some] = squared.max(axis=0)
                    continue
                outward = xp.argsort(squared, axis=0), xp.arange(len(some))
                # A sum may overflow, but only after it has met the quota.
                met = xp.cumsum(weights[others[outward]], axis=0) >= need - weights[some]
                found[some] = xp.where(met, squared[outward], np.inf).min(axis=0)
        of_rows: Array = found[rows]
        return of_rows
