"""The fixed-point form in which both backends sum points.

A value times `scale` is cut into `length` whole-number digits of `bits` bits, most significant
first, each with the value's sign. Digits add without rounding, so a sum does not depend on the
order of its terms, and a point can be taken out of it again. Weights are summed as one more column,
times `weight_scale`.
"""

import math
from collections.abc import Callable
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
    def holding(
        cls, points: Array, weights: Array | None, magnitudes: Callable[[Array], Magnitudes]
    ) -> Self:
        """Enough digits for every bit of the terms, narrow enough to sum exactly in float64."""
        smallest, largest = magnitudes(points)
        bits = 53 - len(points).bit_length()
        top = max(math.frexp(largest)[1], -500)
        bottom = min(math.frexp(smallest)[1], top)
        if weights is None:
            bottom -= np.finfo(points.dtype).nmant + 1
        else:
            bottom += math.frexp(magnitudes(weights).smallest)[1] - 54
        length = min(math.ceil((top - bottom) / bits), _MOST_BITS // bits)
        return cls(math.ldexp(1, bits - top), bits, length)

    @property
    def weight_scale(self) -> float:
        return 2.0 ** (self.bits - 1)
