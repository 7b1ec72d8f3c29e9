"""The fixed-point form in which both backends sum points.

A value times `scale` is cut into `length` whole-number digits of `bits` bits, most significant
first, each with the value's sign. Digits add without rounding, so a sum does not depend on the
order of its terms, and a point can be taken out of it again.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from clumpd_kernels.backend import Array, Magnitudes

_MOST_BITS = 960
"""Keeps every digit clear of underflow. Bits further below the largest value are dropped."""


class Digits(NamedTuple):
    scale: float
    bits: int
    length: int

    @classmethod
    def holding(cls, points: Array, magnitudes: Magnitudes) -> Self:
        """Enough digits for every bit of the points, narrow enough to sum exactly in float64."""
        bits = 53 - len(points).bit_length()
        top = max(math.frexp(magnitudes.largest)[1], -500)
        bottom = math.frexp(magnitudes.smallest)[1] - np.finfo(points.dtype).nmant - 1
        length = min(math.ceil((top - bottom) / bits), _MOST_BITS // bits)
        return cls(math.ldexp(1, bits - top), bits, length)
