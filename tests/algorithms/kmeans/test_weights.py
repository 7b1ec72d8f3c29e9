import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans

import clumpd
from tests.algorithms.kmeans.checks import assert_describes_one_solution, codes, groups
from tests.samples import sample


@pytest.mark.sanitize
@pytest.mark.parametrize("width", [2, 20])
def test_the_same_start_gives_scikit_learns_weighted_answer(backend, width):
    points, weights = sample("blobs", 600, width), np.random.default_rng(0).pareto(2, 600)
    ours = clumpd.kmeans(points, init=points[:9], sample_weight=weights, tol=0, backend=backend)
    theirs = KMeans(9, init=points[:9], tol=0).fit(points, sample_weight=weights)
    np.testing.assert_array_equal(ours.labels, theirs.labels_)
    np.testing.assert_allclose(ours.centroids, theirs.cluster_centers_, atol=1e-12)
    assert ours.inertia == pytest.approx(theirs.inertia_, rel=1e-12)


@pytest.mark.parametrize("more", [{}, {"scale": "standard"}, {"metric": "cosine"}], ids=str)
def test_a_whole_weight_counts_as_that_many_rows(backend, more):
    points, weights = sample("blobs", 200, 3), np.arange(200) % 4
    request = {"init": points[1:4, :2], "describe": [2], "backend": backend, **more}
    weighted = clumpd.kmeans(points, sample_weight=weights, **request)
    repeated = clumpd.kmeans(np.repeat(points, weights, axis=0), **request)
    assert np.repeat(weighted.labels, weights).tolist() == repeated.labels.tolist()
    np.testing.assert_allclose(weighted.centroids, repeated.centroids, rtol=1e-12)
    np.testing.assert_allclose(weighted.means["2"], repeated.means["2"], rtol=1e-12)
    assert weighted.inertia == pytest.approx(repeated.inertia, rel=1e-12)


@pytest.mark.parametrize("init", ["k-means++", "random", "farthest", "hierarchical", [0, 1e9]])
def test_a_row_without_weight_is_labelled_but_draws_no_centre(backend, init):
    points, weights = np.array([[0], [1], [10], [11], [1e9]]), [1, 1, 1, 1, 0]
    result = clumpd.kmeans(points, n_clusters=2, init=init, sample_weight=weights, backend=backend)
    assert (groups(result), result.inertia) == ([0, 0, 1, 1, 1], 1)
    assert_describes_one_solution(points, result, weights)


def test_too_few_rows_with_weight_give_fewer_clusters(backend):
    points, weights = [0.1, 0.1, 0.7, 0.7, 5, 9], [3, 0.3, 7, 1.1, 0, 0]
    result = clumpd.kmeans(points, n_clusters=4, sample_weight=weights, backend=backend)
    assert (groups(result), result.inertia) == ([0, 0, 1, 1, 1, 1], 0)
    assert codes(result) == ["fewer_distinct_rows"]


@pytest.mark.parametrize("unit", [1e-300, 3, 1e140])
def test_the_unit_of_the_weights_changes_inertia_alone(backend, unit):
    weights = np.array([1, 3, 1, 1]) * unit
    result = clumpd.kmeans([0, 4, 20, 22], init=[0, 20], sample_weight=weights, backend=backend)
    np.testing.assert_allclose(result.centroids, [[3], [21]], rtol=1e-15)
    assert result.inertia == pytest.approx(14 * unit, rel=1e-14, abs=0)


def test_an_inertia_that_overflows_is_refused():
    with pytest.raises(clumpd.ClumpdError, match="inertia overflows"):
        clumpd.kmeans([0, 1e140], n_clusters=1, sample_weight=[1e140] * 2, backend="numpy")


def test_a_column_of_weights_is_no_feature(backend):
    table = pd.DataFrame({"people, 2020": [1, 3], "x": [0, 4], "kept": [True, False]})
    result = clumpd.kmeans(table, n_clusters=1, sample_weight="people, 2020", backend=backend)
    assert (result.columns, result.centroids.tolist()) == (["x"], [[3]])
    for weights in "kept", table.kept, backend.xp.asarray([2, 0]):
        result = clumpd.kmeans(table, init=[9], columns="x", sample_weight=weights, backend=backend)
        assert result.centroids.tolist() == [[0]]


def test_a_few_heavy_rows_of_a_large_table_get_their_centres():
    points, weights = sample("structureless", 120_000, 2), np.ones(120_000)
    weights[[5, 70_000, 119_999]] = 1e12
    result = clumpd.kmeans(points, n_clusters=3, sample_weight=weights, backend="numpy")
    heavy = [5, 70_000, 119_999]
    np.testing.assert_allclose(result.centroids[result.labels[heavy]], points[heavy], atol=1e-6)


def test_uneven_weights_on_the_largest_values_overflow_no_ward_cost(backend):
    points, request = (
        np.array([0, 1, -1, 0.5]),
        {"sample_weight": [1e-12, 1, 1, 1], "backend": backend},
    )
    request |= {
        "n_clusters": 4,
        "init": "hierarchical",
        "super_clusters": 2,
        "super_linkage": "ward",
    }
    small, large = (clumpd.kmeans(points * unit, **request) for unit in (1, 2.0**491))
    assert (large.super_clusters.merges / [1, 1, 2.0**491, 1] == small.super_clusters.merges).all()
