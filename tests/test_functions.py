import inspect
import subprocess
import sys
from collections import deque

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import clumpd

ROWS = np.array([[1, 1], [2, 1], [4, 3], [5, 4]])


@pytest.mark.parametrize(
    "data",
    [
        ROWS,
        ROWS.tolist(),
        ROWS.astype(">f4"),
        ROWS.astype(np.float16),
        ROWS.astype(object),
        np.asfortranarray(ROWS, float),
        np.repeat(ROWS, 2, axis=0).astype(float)[::2],
        pd.DataFrame(ROWS, index=[9, 99, 999, 7]),
        pa.table({"x": ROWS[:, 0], "name": list("abcd"), "y": ROWS[:, 1]}),
        pa.record_batch({"x": ROWS[:, 0], "y": ROWS[:, 1]}),
    ],
)
def test_any_array_or_table_gives_the_same_result(data):
    result = clumpd.kmeans(data, init=ROWS[:2], backend="numpy")
    assert (result.labels.tolist(), result.inertia) == ([0, 0, 1, 1], 1.5)


def test_columns_that_are_not_chosen_may_hold_anything():
    frame = pd.DataFrame({"note": ["x", 3], "a": [1, 3]}, index=[7, 5])
    result = clumpd.kmeans(frame, n_clusters=1, columns="a", backend="numpy")
    assert (result.centroids.tolist(), result.ignored_columns) == ([[2]], ["note"])


def test_several_vector_columns_are_not_left_out_in_silence():
    table = pa.table({"id": [1, 2], "v": [[1], [2]], "w": [[3], [4]]})
    warnings = clumpd.dbscan(table, eps=1, backend="numpy").warnings
    assert [warning.code for warning in warnings] == ["ignored_vectors", "all_noise"]


def test_the_input_is_left_as_it_was(backend):
    data = ROWS.astype(float)
    data.flags.writeable = False
    clumpd.kmeans(data, init=data[:2], backend=backend)
    clumpd.dbscan(data, eps=2, backend=backend)
    for linkage in "ward", "single", "average":
        clumpd.agglomerative(data, linkage=linkage, backend=backend)
    assert data.tolist() == ROWS.tolist()


def test_device_arrays_give_device_arrays(backend):
    data = backend.xp.asarray(np.c_[ROWS, ROWS])
    result = clumpd.agglomerative(data, columns=[1, 2], n_clusters=2, backend=backend)
    assert isinstance(result.labels, backend.xp.ndarray)
    assert isinstance(result.dendrogram.merges, backend.xp.ndarray)
    assert backend.to_host(result.centroids).tolist() == [[1, 1.5], [3.5, 4.5]]
    on_cpu = clumpd.kmeans(data, n_clusters=1, backend="numpy")
    assert on_cpu.centroids.tolist() == [[3, 2.25, 3, 2.25]]


@pytest.mark.parametrize(
    ("data", "says"),
    [
        ([[1, 2], [3, np.nan], [5, np.inf]], 'Column "1" has 2 missing values .* first in row 1'),
        (np.array([[1, -np.inf]], np.float32), 'Column "1" has 1 missing value'),
        (np.ma.masked_equal([1, 2, 3], 3), "first in row 2"),
        (pa.table({"v": [[1, 2], [3, None]]}), 'Column "v" has 1 missing value'),
        ([[1, 2], [-1e200, 4]], 'Column "0" has -1e[+]200 in row 1, too large to square'),
        ([1e-200, 3e-200], "too small to square"),
        (np.zeros((2, 2, 2)), "3 dimensions"),
        (np.array(["1", "2"]), "the text"),
        (np.array([1j]), "not a number"),
        (np.array([1], "datetime64[ns]"), "holds datetime64"),
        (deque([[1, 2], [3]]), "Row 1 has 1 value"),
        ("points.csv", "is a str"),
        (pd.DataFrame({"x": [1, 2**70]}), "not a table that Arrow can hold"),
        (pd.DataFrame({"x": [1, "two"]}), "not a table that Arrow can hold"),
    ],
)
def test_values_that_cannot_be_clustered_are_refused_by_place(backend, data, says):
    with pytest.raises(clumpd.ClumpdError, match=says):
        clumpd.kmeans(data, n_clusters=1, backend=backend)


def test_the_largest_values_allowed_overflow_nothing(backend):
    data = np.array([[-1e148] * 9, [-0.9e148] * 9, [1e148] * 9, [0.9e148] * 9])
    assert clumpd.kmeans(data, n_clusters=2, backend=backend).inertia == pytest.approx(9e294)
    assert clumpd.dbscan(data, eps=1e148, min_samples=2, backend=backend).n_clusters == 2
    assert clumpd.agglomerative(data, backend=backend).labels.tolist() == [0, 0, 1, 1]


def test_help_shows_the_parameters():
    parameters = inspect.signature(clumpd.dbscan).parameters
    assert (parameters["eps"].default, parameters["min_samples"].default) == (inspect._empty, 5)
    assert "min_samples: The neighbours" in clumpd.dbscan.__doc__


def test_importing_does_not_import_the_web_framework_or_cupy():
    check = "import clumpd.cli, sys; print({'fastapi', 'starlette', 'cupy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"
