"""Features in units of their own spread, and a warning where they should be."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clumpd.errors import InvalidInput, quoted
from clumpd.limits import LARGEST_VALUE
from clumpd.tables.features import Features
from clumpd_kernels import Array, Backend

_CELLS_ABREAST = 2**14
_DOMINANT_SHARE = 0.99
_PROBED_CELLS = 2**15
_LEAST_PROBED_ROWS = 128


@dataclass(frozen=True)
class Standard:
    """Takes x to (x · shrink − origin) / deviation, where shrink is a power of two.

    It keeps squares clear of underflow. A constant column's deviation is infinite.
    """

    shrink: Array
    origin: Array
    deviation: Array

    @classmethod
    def of(cls, values: Array, weights: Array | None, centred: bool, backend: Backend) -> Self:
        """From exact sums, so that every backend scales alike.

        Unless it must be `centred`, the origin is the value nearest zero within a column's range.
        Distances do not depend on it, and a mean that one sentinel drags away would round the rest.
        """
        xp, together = backend.xp, backend.xp.zeros(len(values), np.int32)
        low, high = _ranges(values, backend)
        shrink = np.ldexp(1.0, -np.maximum(np.frexp(np.maximum(high, -low))[1], -1000))
        shrink, origin = xp.asarray(shrink), xp.asarray(np.clip(0, low, high) * shrink)
        work = values * shrink
        if weights is not None:  # A weighted mean of equal rows can be off in its last bit.
            heaviest = work[xp.flatnonzero(weights == weights.max())]
            work -= (shift := xp.asarray(np.clip(0, *_ranges(heaviest, backend))))
        mean = backend.cluster_sums(work, 1, weights).assign(together).means[0]
        work -= mean
        work *= work
        variance = backend.cluster_sums(work, 1, weights).assign(together).means[0]
        mean, varies = mean if weights is None else mean + shift, variance > 0
        origin = mean if centred else xp.where(varies, origin, mean)
        return cls(shrink, origin, xp.where(varies, xp.sqrt(variance), np.inf))

    def placed(self, values: Array, noun: str, backend: Backend) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            scaled: Array = values * self.shrink
            scaled -= self.origin
            scaled /= self.deviation
        if not backend.magnitudes(scaled).largest <= LARGEST_VALUE:
            row = int((backend.xp.abs(scaled) <= LARGEST_VALUE).all(axis=1).argmin())
            raise InvalidInput(
                "value_too_large", f"Once scaled, {noun} {row} is too large to square."
            )
        return scaled

    def restored(self, centres: Array, backend: Backend) -> Array:
        deviation = backend.xp.where(self.deviation < np.inf, self.deviation, 0.0)
        restored: Array = (centres * deviation + self.origin) / self.shrink
        return restored


def _ranges(values: Array, backend: Backend) -> tuple[Array, Array]:
    """Each column's ends, on the host. Both libraries reduce a narrow table slowly, so rows are
    first laid side by side."""
    n, width = values.shape
    whole = n - n % (abreast := min(n, -(-_CELLS_ABREAST // width)))
    folded = values[:whole].reshape(-1, abreast * width)
    parts = folded.min(axis=0), folded.max(axis=0), values[whole:]
    ends = np.concatenate([backend.to_host(part).reshape(-1, width) for part in parts], dtype=float)
    return ends.min(axis=0), ends.max(axis=0)


def dominance_warning(features: Features, values: Array, backend: Backend) -> dict[str, str]:
    """Where one column holds nearly all the variance, as some rows from all over the table show."""
    if len(features.columns) < 2:
        return {}
    n, width = values.shape
    if n > (size := max(_LEAST_PROBED_ROWS, _PROBED_CELLS // width)):
        values = values[backend.xp.asarray(np.random.default_rng(0).integers(n, size=size))]
    by_feature = np.array(backend.to_host(values).T, np.float64, order="C")
    variances = (by_feature - by_feature[:, :1]).var(axis=1)
    feature = int(variances.argmax())
    if np.count_nonzero(variances) < 2 or variances[feature] < _DOMINANT_SHARE * variances.sum():
        return {}
    return {
        "dominant_column": f"Column {quoted(features.column_of(feature))} holds nearly all the "
        "variance, so the others hardly count. If their units differ, pass scale=standard."
    }
