"""Parquet files. Only the chosen columns are decoded, and only once their size is known."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from clumpd.errors import ClumpdError, Unreadable, shortened
from clumpd.tables import arrow
from clumpd.tables.features import Features, Selection, check_size, others


def starts(content: memoryview) -> bool:
    """Whether the content opens as a Parquet file does."""
    return bytes(content[:4]) == b"PAR1"


def damaged(reason: object) -> Unreadable:
    return Unreadable(
        "invalid_parquet",
        "The Parquet file is cut short or damaged. With curl, send it by --data-binary or -F: "
        f"-d alters the bytes. The reader says: {shortened(reason, 200).strip()}",
    )


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (ClumpdError, MemoryError):
        raise
    except Exception as error:  # Damage surfaces as many kinds, from Arrow and from its metadata.
        raise damaged(error) from None


def open_file(content: memoryview) -> pq.ParquetFile:
    with _reading():
        return pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)


def features(file: pq.ParquetFile, selection: Selection, max_cells: int) -> Features:
    with _reading():
        schema, n_rows = file.schema_arrow, file.metadata.num_rows
        chosen = arrow.choose(schema, selection)
        read = chosen + others(selection.beside, chosen)
        vectors = [name for name in chosen if arrow.is_vector(schema.field(name).type)]
        width = len(read) - len(vectors) + -(-_count_values(file, vectors) // max(n_rows, 1))
        check_size(n_rows, width, max_cells, arrow.cell_bytes(schema, chosen))
        found = arrow.features(file.read(read), chosen, selection.beside, max_cells)
        return arrow.described(found, schema, selection.features)


def _count_values(file: pq.ParquetFile, columns: list[str]) -> int:
    """From the footer. A file's size says nothing: a few kilobytes can hold a billion zeros."""
    leaves = [leaf for leaf, path in enumerate(file.reader.column_paths) if path[0] in columns]
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    return sum(group.column(leaf).num_values for group in groups for leaf in leaves)
