"""Medoids, described columns, scaling and warnings, which every algorithm has."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.preprocessing import StandardScaler

import clumpd
from tests import naive
from tests.samples import sample

every_algorithm = pytest.mark.parametrize(
    "cluster",
    [
        partial(clumpd.kmeans, n_clusters=4),
        partial(clumpd.dbscan, eps=0.7),
        partial(clumpd.agglomerative, n_clusters=4),
    ],
    ids=lambda function: function.func.__name__,
)


@every_algorithm
@pytest.mark.parametrize("kind", ["blobs", "duplicates"])
def test_a_medoid_is_the_first_member_nearest_its_centroid(backend, cluster, kind):
    points = sample(kind, 300, 2)
    result = cluster(points, backend=backend)
    members = result.labels == np.arange(result.n_clusters)[:, None]
    between = np.where(members, naive.distances(result.centroids, points), np.inf)
    assert result.n_clusters > 3
    assert result.medoids.tolist() == between.argmin(axis=1).tolist()


def test_a_column_outside_the_distance(backend):
    base, marker = [4, 13, 14, 18, 11, 37, 30, 21, 37, 47], [20, 38, 7, 4, 55, 67, 46, 57, 90, 43]
    decimal = [0.71, 0.61, 0.98, 0.03, 0.68, 0.26, 0.04, 0.22, 0.48, 0.94]
    table = pa.table({"base": base, "decimal": decimal, "marker": marker})
    result = clumpd.kmeans(table, n_clusters=2, describe="marker", backend=backend)
    assert naive.by_first_row(result.labels) == [0, 0, 0, 0, 0, 1, 1, 0, 1, 1]
    assert result.columns == ["base", "decimal"]
    assert result.means["marker"][result.labels[[0, 5]]].tolist() == [181 / 6, 61.5]


@every_algorithm
def test_means_leave_out_nulls_and_noise(backend, cluster):
    table = pd.DataFrame(sample("blobs", 300, 4), columns=list("xyab"))
    table = table.assign(a=table.a.where(table.x < 0), b=table.b > 0)
    result = cluster(table, columns="x,y", describe="a,b,x", backend=backend)
    expected = table.groupby(result.labels).mean().loc[0:]
    assert list(result.means) == ["a", "b", "x"]
    assert expected.a.isna().any()
    for name, means in result.means.items():
        np.testing.assert_allclose(means, expected[name], rtol=1e-12)


def test_no_cluster_gives_empty_summaries(backend):
    request = {"eps": 1, "describe": [1], "quality": True, "scale": "standard"}
    result = clumpd.dbscan([[0, 1], [9, 2]], **request, backend=backend)
    assert (result.medoids.size, result.means["1"].size, result.centroids.shape) == (0, 0, (0, 1))
    assert (result.quality.silhouette, result.quality.well_separated) == (None, [])


@every_algorithm
def test_scaling_is_scikit_learns_and_centroids_are_in_the_inputs_units(backend, cluster):
    points = sample("blobs", 200, 3) * [1, 1e5, 1e-3] + [0, 1.7e9, 5]
    points[::50] += [30, 0, 0]
    scaler = StandardScaler().fit(points)
    result = cluster(points, scale="standard", backend=backend)
    expected = cluster(scaler.transform(points), backend="numpy")
    assert result.labels.tolist() == expected.labels.tolist()
    np.testing.assert_allclose(result.centroids, scaler.inverse_transform(expected.centroids))
    assert result.centroids.tolist() == cluster(points, scale="standard").centroids.tolist()


@pytest.mark.parametrize("weights", [None, [0.3, 0.7, 3, 1.1]])
def test_a_constant_column_counts_for_nothing_and_a_tiny_one_in_full(backend, weights):
    points = np.c_[[0.1] * 4, [0, 1e-200, 1e-199, 1.1e-199], [1e100] * 4]
    start = [[-7, 0, 0], [9, 2e-199, 5]]
    result = clumpd.kmeans(
        points, init=start, scale="standard", sample_weight=weights, backend=backend
    )
    assert result.labels.tolist() == [0, 0, 1, 1]
    assert result.centroids[:, ::2].tolist() == [[0.1, 1e100]] * 2


@pytest.mark.parametrize("sentinel", [1e17, -3.4e38, 1e148])
def test_a_sentinel_costs_the_other_scaled_rows_nothing(backend, sentinel):
    points = [sentinel, 0.1, 1.2, 10.3, 11.4]
    result = clumpd.kmeans(points, n_clusters=3, scale="standard", backend=backend)
    found = result.centroids[result.labels[[0, 1, 3]], 0]
    np.testing.assert_allclose(found, [sentinel, 0.65, 10.85], rtol=1e-14)


def test_cosine_after_scaling_is_about_the_mean(backend):
    points, request = sample("blobs", 200, 3) + 50, {"n_clusters": 4, "metric": "cosine"}
    result = clumpd.kmeans(points, scale="standard", **request, backend=backend)
    expected = clumpd.kmeans(StandardScaler().fit_transform(points), **request, backend="numpy")
    assert result.inertia == pytest.approx(expected.inertia, rel=1e-12)


def test_booleans_in_rows_are_described_by_their_share():
    rows = [[0, True], [1, False], [2, None], [3, False], [4, False]]
    assert clumpd.kmeans(rows, n_clusters=1, describe=1).means["1"].tolist() == [0.25]


def test_a_start_that_scaling_takes_out_of_range_is_refused():
    with pytest.raises(clumpd.ClumpdError, match="Once scaled, init's centre 1 is too large"):
        clumpd.kmeans([0, 1e-100], init=[0, 1e140], scale="standard", backend="numpy")


@every_algorithm
@pytest.mark.parametrize("n", [50, 20_000])
def test_a_column_that_drowns_the_others_is_named_unless_scaled(cluster, n):
    table = pd.DataFrame(sample("structureless", n, 2) * [1e-3, 0.1], columns=["age", "income"])

    def warnings(table, **more):
        return [each.message for each in cluster(table, **more, backend="numpy").warnings]

    (message,) = warnings(table)
    assert message.startswith('Column "income" holds nearly all the variance')
    assert warnings(table.assign(age=0.1)) == warnings(table.assign(age=table.age * 50)) == []
    assert warnings(table, scale="standard") == []
