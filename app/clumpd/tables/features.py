"""The matrix that is clustered: which columns make it, and how large it may be."""

from collections import Counter
from dataclasses import dataclass, field

import psutil

from clumpd.errors import InvalidInput, TooLarge, counted, listed, quoted, suggestion
from clumpd.limits import MAX_COLUMNS, MAX_ROWS
from clumpd.tables.coordinates import latitude_and_longitude
from clumpd_kernels import Array

_ALWAYS_FITS_CELLS = 2**20


@dataclass(frozen=True)
class Selection:
    """The columns that a request reads."""

    features: list[str] | None = None
    """None for the table's default."""
    beside: list[str] = field(default_factory=list)
    """Columns to describe or to weigh by."""
    geographic: bool = False

    def named(self, names: list[str]) -> list[str] | None:
        """The features that the request names, or that it means by the table's names."""
        pair = latitude_and_longitude(names) if self.geographic and not self.features else None
        for name in set(pair or []) & set(self.beside):
            detail = f"Column {quoted(name)} is in describe or sample_weight, so it is no feature."
            raise InvalidInput("conflicting_parameter", f'{detail} Name it in "columns" too.')
        return self.features or pair

    def among(self, candidates: list[str]) -> list[str]:
        """The default features, from the columns that could be."""
        left = others(candidates, self.beside)
        if candidates and not left:
            detail = "No column is left to cluster: each is in describe or sample_weight."
            raise InvalidInput("no_numeric_column", f'{detail} Name the features in "columns".')
        return left


@dataclass(frozen=True)
class Features:
    values: Array
    """C-contiguous, float32 or float64."""
    columns: list[str]
    ignored_columns: list[str]
    widths: list[int]
    """How many features each column gives: more than one for a vector."""
    beside: dict[str, Array]
    """The columns that the selection names so, as float64 with NaN for null."""
    warnings: dict[str, str] = field(default_factory=dict)
    """Messages by code."""

    def column_of(self, feature: int) -> str:
        for name, width in zip(self.columns, self.widths, strict=True):
            if feature < width:
                return name
            feature -= width
        raise IndexError(feature)


def others(names: list[str], chosen: list[str]) -> list[str]:
    used = set(chosen)
    return [name for name in names if name not in used]


def check_choice(chosen: list[str], names: list[str]) -> None:
    """Each chosen name must pick exactly one of the table's columns, once."""
    in_table = Counter(names)
    for name, times in Counter(chosen).items():
        if not in_table[name]:
            raise InvalidInput(
                "unknown_column",
                f"There is no column {quoted(name)}.{suggestion(name, names[:10_000])} "
                f"The columns are {listed(names)}.",
            )
        if max(times, in_table[name]) > 1:
            where = "the table" if in_table[name] > 1 else '"columns"'
            raise InvalidInput("repeated_column", f"Column {quoted(name)} is in {where} twice.")


def check_size(n_rows: int, width: int, max_cells: int, cell_bytes: int = 8) -> None:
    """To be called before the matrix is made, with the host memory that a cell of it takes."""
    if not n_rows or not width:
        raise InvalidInput("empty_table", f"The table has no {'columns' if n_rows else 'rows'}.")
    shape = f"The table has {counted(n_rows, 'row')} of {counted(width, 'feature')}"
    cells = n_rows * width
    if n_rows > MAX_ROWS or width > MAX_COLUMNS:
        limits = f"{MAX_ROWS:,} rows and {MAX_COLUMNS:,} features"
        raise TooLarge("too_many_cells", f"{shape}; the limits are {limits}.")
    if cells > max_cells:
        raise TooLarge("too_many_cells", f"{shape}; the limit is {counted(max_cells, 'cell')}.")
    if cells > _ALWAYS_FITS_CELLS and cell_bytes:
        # The matrix, as much again for a backend's own copies, and the float64 points of `scale`.
        most = psutil.virtual_memory().available // (2 * cell_bytes + 8) // width
        if n_rows > most:
            raise TooLarge(
                "not_enough_memory", f"{shape}; about {most:,} rows would fit in memory."
            )
