"""k-means on the sphere."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

import clumpd
from tests.algorithms.kmeans.checks import codes, groups
from tests.samples import sample


def kilometres(a, b):
    return haversine_distances(np.radians(a), np.radians(b)) * 6371.0088


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@pytest.mark.parametrize(("width", "dtype"), [(3, "float64"), (40, "float32")])
def test_cosine_is_spherical_k_means(backend, width, dtype):
    points = sample("blobs", 400, width, dtype)
    units, centres = unit(points.astype(float)), points[:9].astype(float)
    result = clumpd.kmeans(points, init=centres, metric="cosine", tol=0, backend=backend)
    for _ in range(result.n_iter):
        labels = cdist(units, centres, "cosine").argmin(axis=1)
        centres = unit(np.array([units[labels == label].sum(axis=0) for label in range(9)]))
    np.testing.assert_array_equal(result.labels, labels)
    np.testing.assert_allclose(result.centroids, centres, atol=1e-14)
    assert result.inertia == pytest.approx(cdist(units, centres, "cosine").min(axis=1).sum())


def test_cosine_ignores_length_however_extreme(backend):
    rows = [[1, 0], [1e148, 1e146], [0, 2e-300], [1, 300], [-5, -5]]
    result = clumpd.kmeans(rows, n_clusters=3, metric="cosine", backend=backend)
    assert groups(result) == [0, 0, 1, 1, 2]


def test_multiples_of_a_row_are_one_direction(backend):
    rows = np.r_[np.outer(np.arange(1, 30), [3, 7, 11]), [[1, 0, 0]]]
    result = clumpd.kmeans(rows, n_clusters=3, metric="cosine", backend=backend)
    assert (groups(result), codes(result)) == ([0] * 29 + [1], ["fewer_distinct_rows"])


def test_opposite_rows_leave_their_centre_where_it_was(backend):
    result = clumpd.kmeans([[1, 0], [-1, 0]], init=[[0, 5]], metric="cosine", backend=backend)
    assert (result.centroids.tolist(), result.inertia) == ([[0, 1]], pytest.approx(2))


def test_haversine_labels_by_great_circles_and_reports_degrees_and_kilometres(backend):
    places = np.random.default_rng(0).uniform([-90, -180], [90, 180], (300, 2))
    request = {"n_clusters": 7, "metric": "haversine"}
    result = clumpd.kmeans(places, **request, backend=backend)
    between = kilometres(places, result.centroids)
    np.testing.assert_array_equal(result.labels, between.argmin(axis=1))
    assert result.inertia == pytest.approx((between.min(axis=1) ** 2).sum(), rel=1e-12)
    members = result.labels[:, None] == np.arange(7)
    assert result.medoids.tolist() == np.where(members, between, np.inf).argmin(axis=0).tolist()
    assert result.inertia == clumpd.kmeans(places, **request, backend="numpy").inertia


def test_a_cluster_may_straddle_the_date_line_or_a_pole(backend):
    places = [[10, 179], [10, -179], [89, 0], [89, 180], [-40, 350], [-40, -10]]
    result = clumpd.kmeans(places, init=places[::2], metric="haversine", backend=backend)
    assert result.labels.tolist() == [0, 0, 1, 1, 2, 2]
    np.testing.assert_allclose(result.centroids, [[10.0015, 180], [90, 0], [-40, -10]], atol=1e-4)


@pytest.mark.parametrize(
    ("latitude", "longitude"),
    [
        ("lat", "lon"),
        ("Latitude", "LNG"),
        ("pickup_lat", "pickupLongitude"),
        ("LAT (°)", "long"),
        ("LATITUD", "LONGITUD"),
        ("INTPTLAT", "INTPTLONG"),
        ("gpslat", "gpslon"),
    ],
)
def test_latitude_and_longitude_are_found_by_name_among_other_columns(latitude, longitude):
    table = pd.DataFrame({longitude: [120.0], "population": [9], latitude: [30.0]})
    result = clumpd.kmeans(table, n_clusters=1, metric="haversine", backend="numpy")
    assert (result.columns, result.ignored_columns) == ([latitude, longitude], ["population"])
    np.testing.assert_allclose(result.centroids, [[30, 120]])


@pytest.mark.parametrize("names", [("lon", "lat"), ("x", "lat"), ("lon", "y")])
def test_centres_follow_the_order_of_columns_while_names_tell_the_latitude(names):
    table = pd.DataFrame([[120, 60], [121, 60], [120, 61]], columns=names)
    request = {"columns": names, "metric": "haversine", "backend": "numpy"}
    result = clumpd.kmeans(table, init=[[120, 60], [120, 61]], **request)
    np.testing.assert_allclose(result.centroids, [[120.5, 60.001], [120, 61]], atol=1e-3)


@pytest.mark.parametrize(
    ("row", "more", "says"),
    [
        ({"a_lat": 1, "a_lon": 2, "b_lat": 3, "b_lon": 4}, {}, 'Name the two in "columns"'),
        ({"flat": 1, "salon": 2, "x": 3}, {}, 'Name the two in "columns"'),
        ({"lat": 1, "people": 2, "lon": "3"}, {}, 'Column "lon" holds'),
        ({"lat": 1, "people": 2, "lon": 3}, {"describe": "lat"}, 'Name it in "columns" too'),
        ({"lat": 1, "people": 2000}, {}, '"people" has 2000 in row 0, but a longitude'),
    ],
)
def test_no_other_column_is_taken_for_a_coordinate(row, more, says):
    with pytest.raises(clumpd.ClumpdError, match=says):
        clumpd.kmeans(pd.DataFrame([row]), n_clusters=1, metric="haversine", **more)
