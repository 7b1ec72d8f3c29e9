"""The two ways to know the distances between clusters: from their means, or from a matrix."""

import math
from typing import Protocol

import numpy as np

from clumpd.errors import TooLarge
from clumpd_kernels import Array, Backend, MatrixLinkage, Neighbours
from clumpd_kernels.screen import Frame

_SHARE_OF_MEMORY = 0.9


class Clusters(Protocol):
    def nearest(self, sizes: Array, rows: Array) -> Neighbours:
        """The nearest other cluster to each of `rows`."""

    def merge(self, sizes: Array, a: Array, b: Array, kept: Array) -> None:
        """Merge each b into its a. The clusters `kept` are then numbered from 0."""


class ByMeans:
    """Ward's distance needs only means and sizes."""

    def __init__(self, points: Array, backend: Backend) -> None:
        self._backend = backend
        # A mean far from zero is rounded coarsely, so shift each column that loses nothing by it.
        xp, points = backend.xp, points.astype(np.float64)
        origin = xp.asarray(Frame.around(backend.to_host(Frame.sample(points))).origin)
        lossless = (points - origin + origin == points).all(axis=0)
        self._means: Array = points - origin * lossless

    def nearest(self, sizes: Array, rows: Array) -> Neighbours:
        return self._backend.index(self._means).nearest_clusters(sizes, rows)

    def merge(self, sizes: Array, a: Array, b: Array, kept: Array) -> None:
        share = sizes[b].astype(np.float64) / (sizes[a] + sizes[b])
        self._means[a] += (self._means[b] - self._means[a]) * share[:, None]
        self._means = self._means[kept]


class ByMatrix:
    def __init__(self, points: Array, linkage: MatrixLinkage, backend: Backend) -> None:
        n, most = len(points), math.isqrt(int(backend.free_bytes() * _SHARE_OF_MEMORY) // 8)
        if n > most:
            raise TooLarge(
                "not_enough_memory",
                f"{linkage.capitalize()} linkage of {n:,} distinct rows needs "
                f"{8 * n * n / 1e9:,.1f} GB; about {most:,} rows would fit. "
                "Send fewer, or use linkage=ward or single, which need no matrix.",
            )
        self._matrix = backend.distance_matrix(points, linkage)
        self._slots = backend.xp.arange(n, dtype=np.int32)

    def nearest(self, sizes: Array, rows: Array) -> Neighbours:
        return self._matrix.nearest(self._slots, rows)

    def merge(self, sizes: Array, a: Array, b: Array, kept: Array) -> None:
        self._matrix.merge(self._slots, sizes, a, b)
        self._slots = self._slots[kept]
