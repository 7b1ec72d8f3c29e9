"""Tables with named, typed columns."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clumpd.errors import InvalidInput, counted, listed, quoted, shortened
from clumpd.tables.features import Features, Selection, check_choice, check_size, others
from clumpd_kernels import Array

_BLOCK_ROWS = 4096
_SINGLE = pa.float16(), pa.float32()
_LISTS = (
    *(pa.ListType, pa.LargeListType, pa.ListViewType, pa.LargeListViewType),
    *(pa.FixedSizeListType, pa.FixedShapeTensorType),
)


def from_table(source: Any, selection: Selection, max_cells: int) -> Features:
    names = None
    if selection.features and hasattr(source, "iloc"):  # pandas: the rest may be anything.
        read = selection.features + others(selection.beside, selection.features)
        check_choice(read, names := list(map(str, source.columns)))
        source = source.iloc[:, [names.index(name) for name in read]]
    try:
        table = pa.table(source)
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        detail = f"The data is not a table that Arrow can hold: {shortened(error, 300)}"
        raise InvalidInput("not_a_table", detail) from None
    found = features(table, choose(table.schema, selection), selection.beside, max_cells)
    return described(found, table.schema, selection.features, names)


def choose(schema: pa.Schema, selection: Selection) -> list[str]:
    """The features, once every column that is to be read is known to hold numbers."""
    check_choice(selection.beside, schema.names)
    for name in selection.beside:
        if not (_is_number(kind := schema.field(name).type) or pa.types.is_boolean(kind)):
            raise _not_numbers(name, kind)
    columns = selection.named(schema.names) or _by_default(schema, selection)
    check_choice(columns, schema.names)
    for name in columns:
        if not (_is_number(kind := schema.field(name).type) or is_vector(kind)):
            raise _not_numbers(name, kind)
    return columns


def _by_default(schema: pa.Schema, selection: Selection) -> list[str]:
    """A lone vector column, or else the numeric columns less a saved pandas index."""
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    fields = [field for field in schema if field.name not in index]
    vectors = [field.name for field in fields if is_vector(field.type)]
    numbers = [field.name for field in fields if _is_number(field.type)]
    if len(vectors) == 1:
        return vectors
    if vectors and not others(numbers, selection.beside):
        detail = f'There are several vector columns: {listed(vectors)}. Choose with "columns".'
        raise InvalidInput("no_numeric_column", detail)
    if not numbers:
        names = f" The columns are {listed(schema.names)}." if schema.names else ""
        raise InvalidInput("no_numeric_column", f"No column holds numbers to cluster.{names}")
    return selection.among(numbers)


def _not_numbers(name: str, kind: pa.DataType) -> InvalidInput:
    detail = f"Column {quoted(name)} holds {shortened(kind)}, not numbers."
    return InvalidInput("not_a_number", detail)


def described(
    found: Features, schema: pa.Schema, asked: list[str] | None, names: list[str] | None = None
) -> Features:
    """With what the features leave out of the whole table."""
    vectors = [field.name for field in schema if is_vector(field.type)]
    warnings = {}
    if asked is None and len(vectors) > 1:
        warnings["ignored_vectors"] = (
            f'The vector columns {listed(vectors)} were left out. Choose one with "columns".'
        )
    ignored = others(names or schema.names, found.columns)
    return replace(found, ignored_columns=ignored, warnings=warnings)


def features(table: pa.Table, chosen: list[str], beside: list[str], max_cells: int) -> Features:
    n, size = table.num_rows, cell_bytes(table.schema, chosen)
    check_size(n, len(chosen), max_cells, size)
    widths = [_width(_stored(table[name]), name) for name in chosen]
    check_size(n, sum(widths) + len(others(beside, chosen)), max_cells, size)
    parts = [_numbers(_stored(table[name])).reshape(n, -1) for name in chosen]
    if len(parts) == 1:
        values = parts[0]
    else:
        values = np.empty((n, sum(widths)), np.result_type(*{part.dtype for part in parts}))
        for start in range(0, n, _BLOCK_ROWS):  # In blocks, so that the transpose stays in cache.
            rows = slice(start, start + _BLOCK_ROWS)
            np.concatenate([part[rows] for part in parts], axis=1, out=values[rows])
    extra = {name: _numbers(table[name]).astype(np.float64, copy=False) for name in beside}
    return Features(values, chosen, [], widths, extra)


def cell_bytes(schema: pa.Schema, chosen: list[str]) -> int:
    kinds = (schema.field(name).type for name in chosen)
    return 4 if all(getattr(kind, "value_type", kind) in _SINGLE for kind in kinds) else 8


def _is_number(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def is_vector(kind: pa.DataType) -> bool:
    return isinstance(kind, _LISTS) and _is_number(kind.value_type)


def _stored(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A tensor column as the lists that it is stored in."""
    is_tensor = isinstance(column.type, pa.FixedShapeTensorType)
    return column.cast(column.type.storage_type) if is_tensor else column


def _width(column: pa.ChunkedArray, name: str) -> int:
    if not is_vector(column.type):
        return 1
    lengths = pc.list_value_length(column).fill_null(0).to_numpy()
    if not lengths.all():
        detail = f"Column {quoted(name)} has no vector in row {lengths.argmin()}. Drop such rows."
        raise InvalidInput("missing_value", detail)
    if row := int((lengths != lengths[0]).argmax()):
        raise InvalidInput(
            "ragged_rows",
            f"Column {quoted(name)} has {counted(lengths[row], 'value')} in row {row}, "
            f"but {lengths[0]:,} in row 0.",
        )
    return int(lengths[0])


def _numbers(column: pa.ChunkedArray) -> Array:
    """Flat, with NaN for null."""
    if is_vector(column.type):
        column = pc.list_flatten(column)
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.large_string())  # The direct cast can miss the nearest float64.
    kind = pa.float32() if column.type in _SINGLE else pa.float64()
    numbers: Array = column.cast(kind, safe=False).to_numpy()
    return numbers
