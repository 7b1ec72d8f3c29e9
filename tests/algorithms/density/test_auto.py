import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

import clumpd
from clumpd.algorithms.density import knee
from tests import naive
from tests.algorithms.density.checks import dbscan, large, verified
from tests.samples import sample


def blobs_in_noise(n):
    random = np.random.default_rng(0)
    truth = np.arange(n) % 3
    points = np.array([[0, 0], [20, 0], [0, 20]])[truth] + random.normal(size=(n, 2))
    points[: n // 20], truth[: n // 20] = random.uniform(-20, 40, (n // 20, 2)), -1
    return points, truth


@pytest.mark.sanitize
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("width", [3, 20])
def test_the_curve_is_each_rows_kth_distance_in_order(backend, metric, width):
    points = sample("blobs", 400, width)
    result = dbscan(backend, points, "auto", 6, metric=metric)
    kth = NearestNeighbors(n_neighbors=6, metric=metric).fit(points).kneighbors(points)[0][:, -1]
    np.testing.assert_allclose(result.k_distances, np.sort(kth), rtol=1e-8)
    assert result.eps in result.k_distances
    assert result.n_core == np.count_nonzero(result.k_distances <= result.eps)
    again = dbscan(backend, points, result.eps, 6, metric=metric)
    assert (again.labels.tolist(), again.k_distances) == (result.labels.tolist(), None)


def test_a_long_curve_is_a_thousand_even_steps_from_end_to_end(backend):
    points = sample("blobs", 1999, 2)
    kth = naive.core_distances(naive.distances(points, points), 5)
    assert dbscan(backend, points, "auto", 5).k_distances.tolist() == sorted(kth)[::2]


@pytest.mark.parametrize("n", [300, 1500])
@pytest.mark.parametrize("outlier", [0, 1e4, 1e15])
def test_the_knee_parts_blobs_from_noise_whatever_one_outlier_does(backend, n, outlier):
    points, truth = blobs_in_noise(n)
    points[0] += outlier
    result = verified(backend, points, "auto", 8)
    assert adjusted_rand_score(truth, result.labels) > 0.95
    assert dbscan(backend, points[::-1], "auto", 8).eps == result.eps


def test_whole_weights_give_the_curve_of_repeated_rows(backend):
    points, weights = sample("blobs", 1400, 2), np.arange(1400) % 4
    weighted = dbscan(backend, points, "auto", 9, sample_weight=weights)
    repeated = dbscan(backend, np.repeat(points, weights, axis=0), "auto", 9)
    assert weighted.k_distances.tolist() == repeated.k_distances.tolist()


@pytest.mark.parametrize("width", [2, 12])
def test_light_rows_look_as_far_as_they_must(backend, width):
    points = sample("blobs", 200, width)
    weights = np.where(points[:, 0] > np.quantile(points[:, 0], 0.9), 7.3, 0.01)
    expected = naive.core_distances(naive.distances(points, points), 10, weights)
    curve = verified(backend, points, "auto", 10, sample_weight=weights).k_distances
    assert set(curve) <= set(expected)
    assert curve[[0, -1]].tolist() == [expected.min(), expected.max()]


@pytest.mark.parametrize("width", [2, 12])
def test_a_flat_curve_joins_only_equal_rows_and_says_so(backend, width):
    result = dbscan(backend, sample("duplicates", large(backend), width), "auto", 5)
    assert (result.n_clusters, result.n_noise, result.k_distances.any()) == (9, 0, False)
    assert result.eps > 0
    assert [notice.code for notice in result.warnings] == ["no_knee"]


@pytest.mark.parametrize(("weights", "has"), [(None, "3 rows"), ([1, 1, 2.9], "4.9 in weight")])
def test_a_table_that_no_eps_makes_dense_is_refused(weights, has):
    with pytest.raises(clumpd.ClumpdError, match=f"which is 5, but the table has only {has}"):
        dbscan("numpy", [1, 2, 3], "auto", 5, sample_weight=weights)


def test_outliers_do_not_choose_eps_for_heaps_of_equal_rows():
    points = np.r_[np.repeat(np.arange(0, 1000, 10), 10), np.arange(1, 16) * 1e4]
    result = dbscan("numpy", points, "auto", 5)
    assert (result.n_clusters, result.n_noise, result.warnings[0].code) == (100, 15, "no_knee")


@pytest.mark.parametrize("light", [None, 0, 1e-3])
def test_rows_that_need_many_neighbours_are_sampled_in_any_row_order(backend, monkeypatch, light):
    points, order = sample("structureless", 700, 2), np.random.default_rng(0).permutation(700)
    weights = np.where(points[:, 0] > 0, 1, 1 if light is None else light)
    exact = dbscan("numpy", points, "auto", 100, sample_weight=weights).k_distances
    monkeypatch.setattr(knee, "_MOST_NEIGHBOURS", 0)
    monkeypatch.setattr(knee, "_SAMPLE_ROWS", 150)
    curve = dbscan(backend, points, "auto", 100, sample_weight=weights).k_distances
    np.testing.assert_allclose(curve[:-70], exact[:-70], rtol=0.15)
    assert len(set(curve)) <= 155
    shuffled = dbscan("numpy", points[order], "auto", 100, sample_weight=weights[order])
    assert shuffled.k_distances.tolist() == curve.tolist()


def test_scaling_by_weight_does_not_depend_on_row_order():
    points, options = sample("blobs", 300, 2), {"scale": "standard"}
    weights = np.random.default_rng(0).choice([0.1, 0.7], 300)
    curves = {
        dbscan(
            "numpy", points[order], "auto", 2, sample_weight=weights[order], **options
        ).k_distances.tobytes()
        for order in (np.random.default_rng(seed).permutation(300) for seed in range(8))
    }
    assert len(curves) == 1
