"""The rows' weights."""

import math
from typing import NoReturn

from clumpd.errors import InvalidInput, counted, quoted
from clumpd.limits import LARGEST_VALUE
from clumpd.tables.features import Features
from clumpd_kernels import Array, Backend
from clumpd_kernels.backend import LEAST_WEIGHT


def checked_weights(given: str | Array, features: Features, backend: Backend) -> Array:
    """From a list, or from the column of that name."""
    weights = features.beside[given] if isinstance(given, str) else given
    source = f"Column {quoted(given)}" if isinstance(given, str) else "sample_weight"
    if len(weights) != (n := len(features.values)):
        raise InvalidInput(
            "invalid_weight",
            f"sample_weight has {counted(len(weights), 'number')}, "
            f"but the table has {counted(n, 'row')}.",
        )
    placed = backend.place(weights)
    if not (usable := (placed >= 0) & (placed <= LARGEST_VALUE)).all():
        _refuse(source, float(placed[row := int(usable.argmin())]), row)
    if not placed.any():
        raise InvalidInput("invalid_weight", f"{source} is all zeros, so no row would count.")
    return placed


def normalised(weights: Array, backend: Backend) -> tuple[Array, float]:
    """The weights as the primitives take them, and the power of two that they were divided by."""
    unit = math.ldexp(1, math.frexp(float(weights.max()))[1])
    weights = weights / unit
    return backend.xp.where(weights < LEAST_WEIGHT, 0.0, weights), unit


def _refuse(source: str, weight: float, row: int) -> NoReturn:
    shown = "a missing value" if math.isnan(weight) else f"{weight:g}"
    raise InvalidInput(
        "invalid_weight",
        f"{source} has {shown} in row {row}, but a weight is a number from 0 to {LARGEST_VALUE:g}.",
    )
