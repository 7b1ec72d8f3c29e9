import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.metrics import silhouette_score

import clumpd
from clumpd.tables.metrics import EARTH_RADIUS_KM
from tests.algorithms.density.checks import assert_same_cores_and_noise, dbscan
from tests.samples import sample


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("metric", "width", "eps"),
    [("manhattan", 2, 0.4), ("manhattan", 20, 16), ("cosine", 3, 5e-4), ("cosine", 40, 0.015)],
)
def test_cores_and_noise_are_scikit_learns(backend, metric, width, eps):
    points = sample("blobs", 800, width)
    ours = dbscan(backend, points, eps, 5, metric=metric)
    assert_same_cores_and_noise(ours, DBSCAN(eps, metric=metric).fit(points))


def test_haversine_takes_degrees_and_kilometres_where_scikit_learn_takes_radians(backend):
    places = sample("blobs", 800, 2) * [6, 20]
    theirs = DBSCAN(400 / EARTH_RADIUS_KM, metric="haversine").fit(np.radians(places))
    assert_same_cores_and_noise(dbscan(backend, places, 400, 5, metric="haversine"), theirs)


def test_cosine_ignores_length(backend):
    result = dbscan(
        backend, [[1, 0], [100, 1], [0, 2], [1, 300], [-5, -5]], 0.01, 2, metric="cosine"
    )
    assert result.labels.tolist() == [0, 0, 1, 1, -1]
    np.testing.assert_allclose(np.linalg.norm(result.centroids, axis=1), 1)


def test_a_degree_of_longitude_is_shorter_than_one_of_latitude(backend):
    result = dbscan(backend, [[60, 10], [60, 11], [61, 10]], 80, 2, metric="haversine")
    assert result.labels.tolist() == [0, 0, -1]
    np.testing.assert_allclose(result.centroids, [[60.001, 10.5]], atol=1e-4)


def test_a_cluster_crosses_the_date_line_and_the_pole(backend):
    places = [[0, 179.9], [0, -179.9], [89.9, 0], [89.9, 180], [0, 0]]
    result = dbscan(backend, places, 23, 2, metric="haversine")
    assert result.labels.tolist() == [0, 0, 1, 1, -1]
    np.testing.assert_allclose([abs(result.centroids[0, 1]), result.centroids[1, 0]], [180, 90])


@pytest.mark.parametrize(
    ("metric", "eps"), [("cosine", 2), ("haversine", 20_015.2), ("haversine", 1e300)]
)
def test_an_eps_of_the_whole_sphere_joins_opposite_points(backend, metric, eps):
    for x, y in np.random.default_rng(0).uniform(1, 80, (10, 2)):
        opposite = [-x, -y] if metric == "cosine" else [-x, y - 180]
        result = dbscan(backend, [[x, y], opposite], eps, 2, metric=metric)
        assert result.labels.tolist() == [0, 0]
        assert np.isfinite(result.centroids).all()


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "haversine"])
@pytest.mark.parametrize("spread", [1e-6, 1, 80])
def test_a_reported_distance_is_the_least_eps_that_joins_a_pair(metric, spread):
    for pair in 5 + np.random.default_rng(0).uniform(-spread, spread, (30, 2, 2)):
        apart = dbscan("numpy", pair, "auto", 2, metric=metric).eps
        for eps, n_core in (apart, 2), (np.nextafter(apart, 0), 0):
            assert dbscan("numpy", pair, eps, 2, metric=metric).n_core == n_core


@pytest.mark.parametrize("ones", [2, 6, 12, 100])
@pytest.mark.parametrize("eps", [0.5, 1])
def test_rows_of_counts_exactly_at_a_cosine_eps_are_neighbours(backend, ones, eps):
    first = np.arange(2 * ones) < ones
    pair = np.stack([first * 3, np.roll(first, int(ones * eps)) * 7])
    assert dbscan(backend, pair, eps, 2, metric="cosine").n_core == 2
    assert dbscan(backend, pair, eps - 1e-13, 2, metric="cosine").n_core == 0


def test_a_zero_vector_is_refused_by_row(backend):
    with pytest.raises(clumpd.ClumpdError, match="row 0 is all zeros"):
        dbscan(backend, [[0, 0], [2, 1], [1, 3]], 0.1, 2, metric="cosine")


@pytest.mark.parametrize("width", [2, 20])
def test_manhattan_also_measures_medoids_and_silhouettes(backend, width):
    points = sample("blobs", 300, width)
    result = dbscan(backend, points, 0.8 * width, 5, metric="manhattan", quality=True)
    members = result.labels >= 0
    expected = silhouette_score(points[members], result.labels[members], metric="manhattan")
    assert result.quality.silhouette == pytest.approx(expected)
    errors = abs(points - result.centroids[result.labels]).sum(axis=1)
    for label, medoid in enumerate(result.medoids):
        assert medoid == np.where(result.labels == label, errors, np.inf).argmin()


def test_manhattan_distances_too_long_to_square_are_refused():
    with pytest.raises(
        clumpd.ClumpdError, match=r"1,000,000 columns need values within ±2.5e\+147"
    ):
        dbscan("numpy", np.full((2, 1_000_000), 1e148), 1, 2, metric="manhattan")


def test_k_means_has_no_manhattan():
    with pytest.raises(clumpd.ClumpdError, match="'euclidean', 'cosine' or 'haversine'"):
        clumpd.kmeans([1, 2], n_clusters=1, metric="manhattan", backend="numpy")
