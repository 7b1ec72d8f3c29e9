"""The grid in which both backends find the neighbours of points in up to three columns.

Space is cut into lines along the first column, a little more than eps apart, and each line into
steps. The lines are wound round a table of buckets at strides that spread them evenly, so a point's
neighbours lie in 3 or 9 runs of buckets. The table does not depend on the points' range, and an
outlier costs nothing. Points that share a bucket by chance are measured and dropped.
"""

import math
from typing import NamedTuple, Self

GRID_COLUMNS = 3

FARTHEST = 2.0**40
"""In steps. Coordinates are clipped to it, which keeps neighbours together, and rounding small."""

LEAST_LIMIT = 1e-280
"""A smaller squared distance may have underflowed, and then says little about coordinates."""

_LEAST_BUCKETS = 256
_PLASTIC = 1.324717957244746
"""Its inverse powers are the strides of Roberts's low-discrepancy sequence."""


class Buckets(NamedTuple):
    """A point's bucket is the sum of floor(x · per_unit) · stride over its columns, masked."""

    steps_per_unit: float
    lines_per_unit: float
    second_stride: int
    third_stride: int
    mask: int

    @classmethod
    def of(cls, n_points: int, limit: float, steps: int) -> Self:
        """Neighbours are at most `steps` apart in the first column, and one in each other."""
        per_unit = (1 - 2.0**-10) / math.sqrt(max(limit, LEAST_LIMIT))
        size = steps * max(_LEAST_BUCKETS, 1 << n_points.bit_length() - 1)
        second, third = (int(size / _PLASTIC**power) | 1 for power in (1, 2))
        return cls(steps * per_unit, per_unit, second, third, size - 1)
