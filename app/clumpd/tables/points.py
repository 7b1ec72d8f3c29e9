"""The points that algorithms cluster, and the way between them and the features."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from clumpd.tables.metrics import Metric
from clumpd.tables.scaling import Standard
from clumpd.tables.weights import normalised
from clumpd_kernels import Array, Backend


@dataclass(frozen=True)
class Space:
    metric: Metric
    standard: Standard | None
    backend: Backend

    def placed(self, values: Array, noun: str = "row") -> Array:
        if self.standard:
            values = self.standard.placed(values, noun, self.backend)
        return self.metric.placed(values, noun, overwrite=bool(self.standard))

    def restored(self, centres: Array) -> Array:
        centres = self.metric.restored(centres)
        return self.standard.restored(centres, self.backend) if self.standard else centres


@dataclass(frozen=True)
class Points:
    values: Array
    space: Space
    weights: Array | None = None
    """As the primitives take them. None if the rows are equal."""
    weight_unit: float = 1.0
    """What a weight of 1 stands for."""
    given_weights: Array | None = None
    """As the request gave them, on the points of the whole table alone."""

    def __len__(self) -> int:
        return len(self.values)

    def weighted(self, weights: Array, unit: float = 1.0) -> Self:
        weights, power = normalised(weights, self.space.backend)
        return replace(self, weights=weights, weight_unit=unit * power, given_weights=None)

    def weights_or_ones(self) -> Array:
        return self.space.backend.xp.full(len(self), 1.0) if self.weights is None else self.weights

    def some(self, rows: Array) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, values=self.values[rows], weights=weights, given_weights=None)

    def as_centres(self, rows: Array) -> Array:
        centres: Array = self.values[rows].astype(np.float64)
        return centres

    def counting(self) -> Array:
        """The rows that have some weight."""
        xp = self.space.backend.xp
        rows: Array = xp.arange(len(self)) if self.weights is None else xp.flatnonzero(self.weights)
        return rows
