"""Tables larger than the device, and working memory."""

import tracemalloc
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest

import clumpd
from clumpd.results.encode import to_json
from clumpd.tables import Selection, features_of
from clumpd_kernels.cuda import CudaBackend
from tests.samples import sample


@pytest.mark.parametrize(
    ("width", "request_"),
    [
        (2, {"n_clusters": 9, "metric": "haversine", "super_clusters": 2}),
        (
            3,
            {"n_clusters": 50, "refine": False, "max_iter": 5, "describe": [0], "sample_weight": 1},
        ),
        (40, {"n_clusters": 5, "scale": "standard", "refine": False}),
    ],
)
def test_a_table_larger_than_the_device_streams_and_gives_the_same_bytes(
    backend, monkeypatch, width, request_
):
    points, placed = np.abs(sample("blobs", 900, width, "float32")), []
    expected = to_json(clumpd.kmeans(points, **request_, backend=backend))
    free, place = 900 * (4 * width + 64), backend.place
    monkeypatch.setattr(backend, "free_bytes", lambda: free)
    monkeypatch.setattr(backend, "place", lambda rows: placed.append(len(rows)) or place(rows))
    assert to_json(clumpd.kmeans(points, **request_, backend=backend)) == expected
    if isinstance(backend, CudaBackend):
        assert max(placed) < 900 / 8


def test_streamed_results_of_a_device_array_are_device_arrays(backend, monkeypatch):
    monkeypatch.setattr(backend, "free_bytes", lambda: 100)
    result = clumpd.kmeans(backend.xp.asarray([0, 1, 10, 11]), init=[0, 10], backend=backend)
    assert isinstance(result.labels, backend.xp.ndarray)
    assert (result.backend, result.labels.tolist()) == (backend.name, [0, 0, 1, 1])


@pytest.mark.parametrize(("dtype", "k"), [("float32", 8), ("float64", 100)])
def test_working_memory_is_under_twice_the_data(dtype, k):
    points = sample("blobs", 150_000, 96, dtype)
    tracemalloc.start()
    clumpd.kmeans(points, n_clusters=k, max_iter=1, backend="numpy")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2 * points.nbytes


def test_the_hosts_memory_limits_tables_by_their_type_and_not_those_on_a_device(
    host_backend, monkeypatch
):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=20 * 2**21))
    single = np.zeros((2**20, 2), np.float32)
    for fits in single, pd.DataFrame(single), host_backend.xp.zeros((2**22, 2)):
        assert len(features_of(fits, Selection()).values) == len(fits)
    with pytest.raises(clumpd.ClumpdError, match="about 873,813 rows would fit"):
        features_of(single.astype(float), Selection())
