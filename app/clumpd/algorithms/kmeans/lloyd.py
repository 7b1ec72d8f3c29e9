"""Lloyd's iteration."""

import math
from typing import NamedTuple

import numpy as np

from clumpd_kernels import Array, Backend
from clumpd_kernels.backend import ClusterSums


class Solution(NamedTuple):
    """Each label is the row's nearest centroid, and no cluster is empty."""

    centroids: Array
    labels: Array
    sizes: Array
    inertia: float
    n_iter: int
    converged: bool


class Lloyd:
    def __init__(self, points: Array, max_iter: int, tol: float, backend: Backend) -> None:
        self._points, self._backend, self._xp = points, backend, backend.xp
        self._max_iter, self._tol = max_iter, tol
        self._search = backend.centre_search(points)

    def run(self, centres: Array) -> Solution:
        sums = self._backend.cluster_sums(self._points, len(centres))
        labels = self._search.nearest(centres)
        sums.assign(labels)
        inertia = math.inf  # As last measured. It only falls, so it need not be measured often.
        for n_iter in range(1, self._max_iter + 1):
            sizes = sums.sizes()
            if not sizes.all():
                empty, rows = self._refills(centres, labels, sizes)
                labels[rows] = empty
                sums.assign(labels)
                sizes = sums.sizes()
            means = self._xp.where(sizes[:, None] > 0, sums.means(), centres)
            shift, centres = means - centres, means
            labels = self._search.nearest(centres)
            if not sums.assign(labels):
                # scikit-learn counts the pass that finds no change.
                return self._finish(centres, labels, sums, min(n_iter + 1, self._max_iter), True)
            if self._tol:
                gain = float((shift * shift * sizes[:, None]).sum())
                if gain < self._tol * inertia:
                    inertia = float(self._errors(centres, labels).sum())
                if gain < self._tol * inertia:
                    return self._finish(centres, labels, sums, n_iter, True)
        return self._finish(centres, labels, sums, self._max_iter, False)

    def _errors(self, centres: Array, labels: Array) -> Array:
        return self._backend.squared_errors(self._points, centres, labels)

    def _refills(self, centres: Array, labels: Array, sizes: Array) -> tuple[Array, Array]:
        """The empty clusters, and for them the rows that are farthest from their centres."""
        errors = self._errors(centres, labels)
        off_centre, empty = self._xp.flatnonzero(errors), self._xp.flatnonzero(sizes == 0)
        rows = off_centre[self._xp.argsort(-errors[off_centre], kind="stable")[: len(empty)]]
        return empty[: len(rows)].astype(np.int32), rows

    def _finish(
        self, centres: Array, labels: Array, sums: ClusterSums, n_iter: int, converged: bool
    ) -> Solution:
        while not (sizes := sums.sizes()).all():
            empty, rows = self._refills(centres, labels, sizes)
            if not len(rows):  # Every row is a centre already: there are fewer distinct rows.
                number = (self._xp.cumsum(sizes > 0) - 1).astype(np.int32)
                centres, labels, sizes = centres[sizes > 0], number[labels], sizes[sizes > 0]
                break
            centres[empty] = self._points[rows].astype(np.float64)
            labels = self._search.nearest(centres)
            sums.assign(labels)
        inertia = float(self._errors(centres, labels).sum())
        return Solution(centres, labels, sizes, inertia, n_iter, converged)
