"""The two ways to know the distances between clusters: from their means, or from a matrix."""

import math
from typing import Literal, Protocol, TypeAlias

import numpy as np

from clumpd.errors import TooLarge
from clumpd.limits import LARGEST_VALUE
from clumpd_kernels import Array, Backend, MatrixLinkage, Measure, Neighbours
from clumpd_kernels.screen import Frame

MatrixKind: TypeAlias = Literal["complete", "average", "weighted"]

_SHARE_OF_MEMORY = 0.9

_LEAST_SIZE = 2.0**-60
"""Of the largest. Ward's screen holds ratios of sizes in float32."""


class Clusters(Protocol):
    def nearest(self, sizes: Array, rows: Array) -> Neighbours:
        """The nearest other cluster to each of `rows`."""

    def merge(self, sizes: Array, a: Array, b: Array, kept: Array) -> None:
        """Merge each b into its a. The clusters `kept` are then numbered from 0."""


def in_wards_range(means: Array, sizes: Array, backend: Backend) -> tuple[Array, Array, float]:
    """Sizes from 1 up, means whose costs then stay finite, and the unit of Ward's distance.

    Both are scaled by powers of two, which rounds nothing.
    """
    most = float(sizes.max())
    sizes = backend.xp.maximum(sizes, most * _LEAST_SIZE)
    unit = 2.0 ** ((math.frexp(float(sizes.min()))[1] - 1) // 2)
    sizes = sizes / unit**2
    if unit < 1 and backend.magnitudes(means).largest * math.sqrt(most) / unit > LARGEST_VALUE:
        shrink = math.sqrt(_LEAST_SIZE) / 2
        return means * shrink, sizes, unit / shrink
    return means, sizes, unit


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
        share = sizes[b] / (sizes[a] + sizes[b])
        self._means[a] += (self._means[b] - self._means[a]) * share[:, None]
        self._means = self._means[kept]


class ByMatrix:
    """Weighted linkage is average linkage that takes the two sides of a merge for equal."""

    def __init__(
        self, points: Array, linkage: MatrixKind, measure: Measure, backend: Backend
    ) -> None:
        self.require_memory(len(points), "distinct rows", linkage, backend)
        self._equal = backend.xp.full(len(points), 1.0) if linkage == "weighted" else None
        combined: MatrixLinkage = "average" if linkage == "weighted" else linkage
        self._matrix = backend.distance_matrix(points, combined, measure)
        self._slots = backend.xp.arange(len(points), dtype=np.int32)

    @staticmethod
    def require_memory(n: int, things: str, linkage: MatrixKind, backend: Backend) -> None:
        if n > (most := math.isqrt(int(backend.free_bytes() * _SHARE_OF_MEMORY) // 8)):
            raise TooLarge(
                "not_enough_memory",
                f"{linkage.capitalize()} linkage of {n:,} {things} needs "
                f"{8 * n * n / 1e9:,.1f} GB; about {most:,} {things} would fit. "
                "Ward and single linkage need no matrix.",
            )

    def nearest(self, sizes: Array, rows: Array) -> Neighbours:
        return self._matrix.nearest(self._slots, rows)

    def merge(self, sizes: Array, a: Array, b: Array, kept: Array) -> None:
        self._matrix.merge(self._slots, sizes if self._equal is None else self._equal, a, b)
        self._slots = self._slots[kept]
