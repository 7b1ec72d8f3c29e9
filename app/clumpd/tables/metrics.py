"""Each metric as a space in which a norm orders pairs as the metric does."""

import math
from types import ModuleType
from typing import Literal, TypeAlias

import numpy as np
from scipy.special import cosdg, sindg

from clumpd.errors import InvalidInput, counted, listed, quoted
from clumpd.limits import LARGEST_VALUE
from clumpd.tables.coordinates import latitude_and_longitude
from clumpd.tables.features import Features
from clumpd_kernels import Array, Backend, Norm

MetricName: TypeAlias = Literal["euclidean", "manhattan", "cosine", "haversine"]

EARTH_RADIUS_KM = 6371.0088

_LONGEST = 1e154
"""The longest distance whose square is finite."""


class Metric:
    """The Euclidean one, which the others change."""

    norm: Norm = "euclidean"
    unit = 1.0
    """The length of a straight line of 1."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self._xp = backend, backend.xp

    def placed(self, values: Array, noun: str, overwrite: bool) -> Array:
        """Rows of features as points. An error calls a row by the noun."""
        return values

    def restored(self, centres: Array) -> Array:
        """Centres as rows of features."""
        return centres

    def centres(self, means: Array, before: Array) -> tuple[Array, Array | None]:
        """The places with the least squared error for some means, and the means' lengths."""
        return means, None

    def distances(self, squared: Array) -> Array:
        """From the norm's squares, in place, on the backend or the host."""
        self._library_of(squared).sqrt(squared, out=squared)
        return squared

    def limit(self, eps: float, width: int) -> float:
        """The greatest of the norm's squares whose distance is at most eps."""
        around = np.float64(self._about_squared(eps)).view(np.int64) + np.arange(-64, 64)
        squares = around.clip(0).view(np.float64)
        return float(squares[self.distances(squares.copy()) <= eps][-1])

    def _about_squared(self, distance: float) -> float:
        return min(distance, _LONGEST) ** 2

    def _library_of(self, array: Array) -> ModuleType:
        return np if isinstance(array, np.ndarray) else self._xp

    def costs(self, squared: Array) -> Array:
        """What inertia sums."""
        return squared


class Manhattan(Metric):
    norm: Norm = "manhattan"

    def placed(self, values: Array, noun: str, overwrite: bool) -> Array:
        largest = _LONGEST / 4 / values.shape[1]
        if largest < LARGEST_VALUE and self._backend.magnitudes(values).largest > largest:
            raise InvalidInput(
                "value_too_large",
                f"Under metric=manhattan, {values.shape[1]:,} columns need values within "
                f"±{largest:.2g}, so that a distance can be squared.",
            )
        return values


class _OnSphere(Metric):
    def centres(self, means: Array, before: Array) -> tuple[Array, Array | None]:
        """A mean of zero has no direction, and any is as good as another."""
        lengths = self._lengths(means)
        pointless = lengths[:, None] < 1e-100
        directions = means / self._xp.where(pointless, 1.0, lengths[:, None])
        return self._xp.where(pointless, before, directions), lengths

    def _lengths(self, vectors: Array) -> Array:
        xp, (n, width) = self._xp, vectors.shape
        squared = self._backend.squared_errors(vectors, xp.zeros((1, width)), xp.zeros(n, np.int32))
        return Metric.distances(self, squared)


class Cosine(_OnSphere):
    def placed(self, values: Array, noun: str, overwrite: bool) -> Array:
        """Dividing by the largest first gives multiples of a row the very same unit vector."""
        largest = self._xp.maximum(values.max(axis=1), -values.min(axis=1))
        if not largest.all():
            raise InvalidInput(
                "zero_vector",
                f"Cosine distance needs a direction, but {noun} {int(largest.argmin())} is all "
                f"zeros{' once scaled' if overwrite else ''}. Leave it out, or use another metric.",
            )
        units = values.astype(np.float64, copy=not overwrite)
        units /= largest[:, None]
        units /= self._lengths(units)[:, None]
        return units

    def distances(self, squared: Array) -> Array:
        squared *= 0.5
        return squared

    def limit(self, eps: float, width: int) -> float:
        """Past the rounding of unit vectors, since rows of counts are often exactly at eps."""
        return (math.sqrt(2 * min(eps, 2)) + 2.0**-51) ** 2 * (1 + (width + 8) * 2.0**-52)

    def costs(self, squared: Array) -> Array:
        return squared * 0.5


class Haversine(_OnSphere):
    """Angles are converted on the host, since a device's sines differ in the last bit."""

    unit = EARTH_RADIUS_KM

    def __init__(self, backend: Backend, features: Features) -> None:
        super().__init__(backend)
        if (width := sum(features.widths)) != 2:
            raise InvalidInput(
                "invalid_parameter",
                f"metric=haversine takes a latitude and a longitude, but {listed(features.columns)}"
                f' would give {counted(width, "feature")}. Name the two in "columns".',
            )
        self._names = names = latitude_and_longitude(features.columns) or features.columns
        self._order = slice(None, None, 1 if names == features.columns else -1)

    def placed(self, values: Array, noun: str, overwrite: bool) -> Array:
        latitude, longitude = self._backend.to_host(values).astype(np.float64).T[self._order]
        for name, kind, angles, limit in (
            (self._names[0], "latitude", latitude, 90),
            (self._names[-1], "longitude", longitude, 360),
        ):
            if (beyond := np.abs(angles) > limit).any():
                raise InvalidInput(
                    "invalid_coordinate",
                    f"Column {quoted(name)} has {angles[beyond][0]:.10g} in {noun} "
                    f"{beyond.argmax()}, but a {kind} is within ±{limit} degrees. Columns named "
                    "like lat and lon are taken by name; otherwise latitude comes first.",
                )
        ring = cosdg(latitude)
        axes = ring * cosdg(longitude), ring * sindg(longitude), sindg(latitude)
        units: Array = self._xp.asarray(np.stack(axes, axis=1))
        return units

    def restored(self, centres: Array) -> Array:
        x, y, z = self._backend.to_host(centres).T + 0.0
        angles = np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)
        degrees: Array = self._xp.asarray(np.degrees(np.stack(angles[self._order], axis=1)))
        return degrees

    def distances(self, squared: Array) -> Array:
        xp, arcs = self._library_of(squared), super().distances(squared)
        arcs *= 0.5
        xp.arcsin(xp.minimum(arcs, 1.0, out=arcs), out=arcs)
        arcs *= 2 * EARTH_RADIUS_KM
        return arcs

    def limit(self, eps: float, width: int) -> float:
        return super().limit(eps, width) if eps < math.pi * EARTH_RADIUS_KM else _LONGEST

    def _about_squared(self, distance: float) -> float:
        return (2 * math.sin(distance / (2 * EARTH_RADIUS_KM))) ** 2

    def costs(self, squared: Array) -> Array:
        arcs: Array = self._xp.asarray(self.distances(self._backend.to_host(squared).copy()))
        return arcs * arcs


def metric_for(name: MetricName, features: Features, backend: Backend) -> Metric:
    if name == "haversine":
        return Haversine(backend, features)
    return {"euclidean": Metric, "manhattan": Manhattan, "cosine": Cosine}[name](backend)
