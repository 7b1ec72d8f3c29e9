"""Low-precision screens with proven error bounds, as both backends use them.

A screen works on u = clip((x − origin) · scale) and computes, for two points,

    lower = (|u|² − margin(u)) + (|v|² − margin(v)) − 2 u·v,
    margin(u) = relative · |u|² + absolute.

`lower` is below the scaled squared distance, and `lower + 2 (margin(u) + margin(v))` is above it,
each by enough to keep the two apart after a square root. Clipping only brings points closer, so a
clipped point keeps its lower bound and has no upper one. docs/exactness.md derives the constants.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from clumpd_kernels.backend import Array

SAFETY = 2.0**-20
"""Far more than the rounding in a bound on a distance or a move, as a fraction of it."""

HALF_RESIDUAL = 2.0**12

_RADIUS = 2.0**8
"""Most scaled coordinates are smaller than this."""

_SAMPLE_ROWS = 256


class Precision(NamedTuple):
    relative: float
    absolute: float
    ceiling: float

    @classmethod
    def double(cls, width: int) -> Self:
        """float64 products, summed in any order."""
        return cls((width + 16) * 2.0**-50, width * 2.0**-200, 2.0**80)

    @classmethod
    def single(cls, width: int) -> Self:
        """float32 products, summed in any order."""
        return cls(1.125 * (width + 16) * 2.0**-23, width * 2.0**-100, 2.0**40)

    @classmethod
    def half(cls, width: int) -> Self:
        """float16 products, summed in float32 by tensor cores, which truncate.

        The margin also takes HALF_RESIDUAL times the point's squared rounding error.
        """
        return cls(1 / HALF_RESIDUAL + 2.0**-16 + 3 * width * 2.0**-23, width * 2.0**-13, 2.0**15)


@dataclass(frozen=True)
class Frame:
    """Where the bulk of the points lies. A poor frame costs time, never exactness."""

    origin: Array
    scale: float

    @staticmethod
    def sample(points: Array) -> Array:
        return points[:: -(-len(points) // _SAMPLE_ROWS)]

    @classmethod
    def around(cls, sample: Array) -> Self:
        """Median and quantile, so that far outliers do not cost the bulk its precision."""
        origin = np.sort(sample, axis=0)[len(sample) // 2].astype(np.float64)
        radii = np.sort(np.abs(sample - origin).max(axis=1))
        typical, most = radii[len(radii) // 2], radii[len(radii) * 49 // 50]
        radius = min(most, 16 * typical) or most or radii[-1]
        # Capped, so that squares which underflow in float64 stay inside the absolute margin.
        exponent = max(math.frexp(radius)[1], -400)
        return cls(origin, math.ldexp(_RADIUS, -exponent))
