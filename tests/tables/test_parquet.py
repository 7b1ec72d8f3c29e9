import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clumpd.errors import ClumpdError, TooLarge
from clumpd.tables import Selection, features_of, read_table

VECTORS = [[1.0, 2.0], [3.0, 4.0]]


def saved(table, **options):
    pq.write_table(pa.table(table), file := io.BytesIO(), **options)
    return file.getvalue()


def read(content, columns=None, **limits):
    return features_of(read_table(memoryview(content))[0], Selection(columns), **limits)


@pytest.mark.parametrize("compression", ["none", "snappy", "gzip", "zstd", "brotli", "lz4"])
def test_any_codec_and_row_groups_give_the_same_numbers(compression):
    values = np.random.default_rng(0).normal(size=(9000, 2))
    table = {"x": values[:, 0], "name": ["a"] * 9000, "höhe.m": values[:, 1]}
    features = read(saved(table, compression=compression, row_group_size=1000))
    assert features.values.tolist() == values.tolist()
    assert (features.columns, features.ignored_columns) == (["x", "höhe.m"], ["name"])


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pa.array([-3, 7], pa.int8()), [-3, 7]),
        (pa.array([2**64 - 1, 2**53 + 1], pa.uint64()), [2.0**64, 2.0**53]),
        (pa.array([Decimal("0.7"), Decimal("-1234567.000000001")]), [0.7, -1234567.000000001]),
        (pa.array(np.array([0.5, 9], np.float16)), [0.5, 9]),
        (pa.array([4.5, 4.5]).dictionary_encode(), [4.5, 4.5]),
    ],
)
def test_every_kind_of_number_is_a_feature(column, expected):
    assert read(saved({"x": column})).values[:, 0].tolist() == expected


def test_float32_is_kept_only_when_every_feature_is():
    table = {"a": np.ones(2, np.float32), "b": np.ones(2, np.float32), "c": [2**24 + 1, 0]}
    assert read(saved(table), ["a", "b"]).values.dtype == np.float32
    assert read(saved(table), ["c", "a"]).values.tolist() == [[2**24 + 1, 1], [0, 1]]


def test_a_saved_pandas_index_is_no_feature():
    features = read(pd.DataFrame({"x": [0, 9, 1, 10]}, index=[5, 17, 900, 950]).to_parquet())
    assert (features.columns, features.values.tolist()) == (["x"], [[0], [9], [1], [10]])


@pytest.mark.parametrize(
    "vectors",
    [
        pa.array(VECTORS, pa.list_(pa.float64())),
        pa.array(VECTORS, pa.list_(pa.float32(), 2)),
        pa.array(VECTORS, pa.list_view(pa.float64())),
        pa.FixedShapeTensorArray.from_numpy_ndarray(np.array(VECTORS)),
    ],
)
def test_a_lone_vector_column_is_used_alone(vectors):
    content = saved({"id": [7, 8], "embedding": vectors}, row_group_size=1)
    assert (read(content).values.tolist(), read(content).ignored_columns) == (VECTORS, ["id"])
    assert read(content, ["embedding", "id"]).values.tolist() == [[1, 2, 7], [3, 4, 8]]


@pytest.mark.parametrize(
    ("table", "columns", "code", "says"),
    [
        ({"name": ["a"]}, None, "no_numeric_column", '"name"'),
        ({"a": VECTORS, "b": VECTORS}, None, "no_numeric_column", "several vector columns"),
        ({"name": ["a"]}, ["name"], "not_a_number", '"name" holds string'),
        ({"latitude": [1]}, ["Latitute"], "unknown_column", 'Did you mean "latitude"'),
        ({"x": [1]}, ["x", "x"], "repeated_column", "twice"),
        (pa.table([[1], [2]], names=["x", "x"]), None, "repeated_column", "in the table twice"),
        ({"x": pa.array([], pa.int8())}, None, "empty_table", "no rows"),
        ({"v": [[1, 2], [3]]}, None, "ragged_rows", "1 value in row 1"),
        ({"v": [[1, 2], None]}, None, "missing_value", "row 1"),
    ],
)
def test_a_fault_is_named(table, columns, code, says):
    with pytest.raises(ClumpdError, match=says) as refused:
        read(saved(table), columns)
    assert refused.value.code == code


@pytest.mark.parametrize("metadata", ['{"index_columns": null}', "[1]", "{"])
def test_damaged_pandas_metadata_is_refused(metadata):
    with pytest.raises(ClumpdError, match="damaged"):
        read(saved(pa.table({"x": [1]}, metadata={"pandas": metadata})))


def test_a_file_cut_short_anywhere_is_refused():
    content = saved({"x": np.arange(50.0)})
    for length in range(4, len(content), 7):
        with pytest.raises(ClumpdError, match="cut short or damaged"):
            read(content[:length])


def test_a_damaged_byte_is_refused_or_harmless_to_the_shape():
    content = pd.DataFrame({"x": np.arange(50.0), "y": 1}, index=np.arange(50) ** 2).to_parquet()
    refused = 0
    for place in range(4, len(content), 3):
        damaged = bytearray(content)
        damaged[place] ^= 0x55
        try:
            assert len(read(bytes(damaged)).values) == 50
        except ClumpdError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize("column", [np.zeros(10**6), [np.zeros(10**6)]], ids=["rows", "vector"])
def test_a_small_file_with_too_many_cells_is_refused_before_it_is_decoded(column, monkeypatch):
    content = saved({"x": column})
    monkeypatch.delattr(pq.ParquetFile, "read")
    with pytest.raises(TooLarge, match="the limit is 1,000 cells"):
        read(content, max_cells=1000)
