"""Tables whose columns have no names but their numbers: arrays, and lists of rows."""

import math
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from clumpd.errors import InvalidInput, counted, quoted, shortened
from clumpd.limits import MAX_COLUMNS
from clumpd.tables.features import Features, Selection, check_choice, check_size, others
from clumpd_kernels import Array

_SEQUENCES = list, tuple
_SHAPE = "Send rows as arrays of numbers, like [[1, 2], [3, 4]]."


def from_array(array: Array, selection: Selection, max_cells: int) -> Features:
    """A flat array is one column. float32 is kept; any other number becomes float64."""
    if array.ndim not in (1, 2):
        raise InvalidInput("not_a_table", f"The data has {array.ndim} dimensions. {_SHAPE}")
    if array.dtype.kind in "mM":
        raise InvalidInput("not_a_number", f"The data holds {array.dtype}, not numbers.")
    if array.dtype.kind not in "biuf":
        return from_lists(array.tolist(), selection, max_cells)
    array = array[:, None] if array.ndim == 1 else array
    dtype = np.float32 if array.dtype.kind == "f" and array.itemsize <= 4 else np.float64
    cell_bytes = np.dtype(dtype).itemsize if isinstance(array, np.ndarray) else 0
    chosen, ignored = _choose(len(array), array.shape[1], selection, max_cells, cell_bytes)
    beside = {name: _plain(array[:, int(name)], np.float64) for name in selection.beside}
    if ignored or selection.features:
        array = array[:, list(map(int, chosen))]
    return Features(_plain(array, dtype), chosen, ignored, [1] * len(chosen), beside)


def _plain(array: Array, dtype: type[np.floating]) -> Array:
    values = array.astype(dtype, order="C", copy=False)
    return np.asarray(np.ma.filled(values, np.nan)) if isinstance(values, np.ndarray) else values


def from_lists(rows: Sequence[Any], selection: Selection, max_cells: int) -> Features:
    """Cell by cell, so that a fault has a row and a column. Clean JSON never comes this way."""
    rows = [row.tolist() if isinstance(row, np.ndarray) else row for row in rows]
    if rows and not isinstance(rows[0], (*_SEQUENCES, dict)):
        rows = [[cell] for cell in rows]
    for number, row in enumerate(rows):
        if not isinstance(row, _SEQUENCES):
            raise InvalidInput("not_a_table", f"Row {number} is {_described(row)}. {_SHAPE}")
        if len(row) != len(rows[0]):
            raise InvalidInput(
                "ragged_rows",
                f"Row {number} has {counted(len(row), 'value')}, but row 0 has {len(rows[0]):,}.",
            )
    chosen, ignored = _choose(len(rows), len(rows[0]) if rows else 0, selection, max_cells)
    beside = {name: _cells(rows, [name], (float, bool))[:, 0] for name in selection.beside}
    return Features(_cells(rows, chosen), chosen, ignored, [1] * len(chosen), beside)


def _cells(rows: Sequence[Any], columns: list[str], taken: tuple[type, ...] = (float,)) -> Array:
    places = list(map(int, columns))
    cells = (
        cell if type(cell := row[place]) in taken else _number(cell, number, place)
        for number, row in enumerate(rows)
        for place in places
    )
    return np.fromiter(cells, np.float64, len(rows) * len(places)).reshape(len(rows), -1)


def _choose(
    n_rows: int, width: int, selection: Selection, max_cells: int, cell_bytes: int = 8
) -> tuple[list[str], list[str]]:
    columns = selection.features
    n_read = min(width, len(columns + selection.beside)) if columns else width
    check_size(n_rows, n_read, max_cells, cell_bytes)
    check_size(1, width, MAX_COLUMNS)
    names = list(map(str, range(width)))
    if columns is None and not selection.beside:
        return names, []
    check_choice(selection.beside, names)
    check_choice(columns := columns or selection.among(names), names)
    return columns, others(names, columns)


def _number(cell: Any, row: int, column: int) -> float:
    if cell is None:
        return math.nan
    if isinstance(cell, bool) or not isinstance(cell, Real | Decimal):
        raise InvalidInput(
            "not_a_number", f'Column "{column}" has {_described(cell)} in row {row}, not a number.'
        )
    try:
        return float(cell)
    except OverflowError:
        return math.inf


def _described(value: Any) -> str:
    if isinstance(value, str):
        return f"the text {quoted(value)}"
    if isinstance(value, (*_SEQUENCES, dict)):
        return "an object" if isinstance(value, dict) else "a list"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return shortened(value)
