"""Which values can be clustered."""

from typing import NoReturn

import numpy as np

from clumpd.errors import InvalidInput, counted, quoted
from clumpd.limits import LARGEST_VALUE, LEAST_LARGEST_VALUE
from clumpd.tables.features import Features
from clumpd_kernels import Array, Backend


def checked_values(features: Features, backend: Backend) -> Array:
    """The features on the backend, fit for its primitives."""
    values = backend.place(features.values)
    smallest, largest = backend.magnitudes(values)
    if not largest <= LARGEST_VALUE:
        _refuse_first_fault(features, backend.to_host(values))
    if 0 < largest < LEAST_LARGEST_VALUE:
        raise InvalidInput(
            "value_too_small",
            f"The largest value is {largest:g}, too small to square. Use a smaller unit.",
        )
    if values.dtype == np.float32 and 0 < smallest < np.finfo(np.float32).tiny:
        # A GPU takes float32's subnormal numbers for zero, so the host widens them.
        values = backend.place(backend.to_host(values).astype(np.float64))
    return values


def checked_column(features: Features, name: str, backend: Backend) -> Array:
    """A column to describe, on the backend. It may have missing values."""
    column = backend.place(features.beside[name])
    if (huge := backend.xp.isfinite(column) & (backend.xp.abs(column) > LARGEST_VALUE)).any():
        raise _too_large(name, float(column[row := int(huge.argmax())]), row)
    return column


def _too_large(column: str, value: float, row: int) -> InvalidInput:
    return InvalidInput(
        "value_too_large",
        f"Column {quoted(column)} has {value:g} in row {row}, too large to square. "
        f"Values must be within ±{LARGEST_VALUE:g}.",
    )


def _refuse_first_fault(features: Features, values: Array) -> NoReturn:
    usable = np.abs(values) <= min(LARGEST_VALUE, float(np.finfo(values.dtype).max))
    row, feature = divmod(int(usable.argmin()), values.shape[1])
    column, value = features.column_of(feature), values[row, feature]
    if np.isfinite(value):
        raise _too_large(column, value, row)
    count = np.count_nonzero(~np.isfinite(values[:, feature]))
    raise InvalidInput(
        "missing_value",
        f"Column {quoted(column)} has {counted(int(count), 'missing value')} (null, NaN or "
        f"infinite), the first in row {row}. Drop or fill those rows, or choose other columns.",
    )
