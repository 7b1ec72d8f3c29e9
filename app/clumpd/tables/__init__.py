"""From bytes to a table, and from a table to the matrix that is clustered."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from clumpd.errors import InvalidInput, UnsupportedFormat
from clumpd.limits import MAX_CELLS
from clumpd.tables import arrow, json, parquet, rows
from clumpd.tables.features import Features, Selection

__all__ = ["Features", "Selection", "features_of", "is_on_device", "read_table"]


def read_table(content: memoryview) -> tuple[Any, list[tuple[str, Any]]]:
    """The table in an upload, and any parameters beside it. The content tells the format."""
    if parquet.starts(content):
        return parquet.open_file(content), []
    if json.OPENING.match(content):
        return json.read(content)
    raise UnsupportedFormat(
        "unsupported_format",
        'The table is neither Parquet nor JSON. Send a Parquet file, or {"data": [[1, 2], [3, 4]]} '
        "as UTF-8, uncompressed. With curl, a file's name needs an @ before it.",
    )


def is_on_device(table: Any) -> bool:
    return hasattr(table, "__cuda_array_interface__")


def features_of(table: Any, selection: Selection, max_cells: int = MAX_CELLS) -> Features:
    if isinstance(table, pq.ParquetFile):
        return parquet.features(table, selection, max_cells)
    if isinstance(table, Sequence) and not isinstance(table, str | bytes):
        return rows.from_lists(table, selection, max_cells)
    if hasattr(table, "columns") or hasattr(table, "schema"):
        return arrow.from_table(table, selection, max_cells)
    if is_on_device(table):
        return rows.from_array(table, selection, max_cells)
    if hasattr(table, "__array__"):
        return rows.from_array(np.asanyarray(table), selection, max_cells)
    raise InvalidInput(
        "not_a_table",
        f"The data is a {type(table).__name__}, not an array, a list of rows or an Arrow table.",
    )
