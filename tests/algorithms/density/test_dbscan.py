import itertools
import tracemalloc

import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.datasets import load_digits

from tests import naive
from tests.algorithms.density.checks import assert_same_cores_and_noise, dbscan, large, verified
from tests.samples import cases, sample


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("points", "eps"),
    [(sample("blobs", 1500, 2), 0.3), (sample("blobs", 900, 6), 1.4), (load_digits().data, 20.5)],
    ids=["2_columns", "6_columns", "digits"],
)
def test_cores_and_noise_are_scikit_learns(backend, points, eps):
    assert_same_cores_and_noise(dbscan(backend, points, eps, 5), DBSCAN(eps).fit(points))


@pytest.mark.parametrize("width", [1, 2, 3, 4, 8, 9, 40])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_points_planted_at_eps_and_an_ulp_either_side_are_told_apart(backend, width, metric, dtype):
    """Each pair lies far from the others. Its last column alone differs by more than rounding."""
    random, eps = np.random.default_rng(width), dtype(0.7)
    first = (random.uniform(-1, 1, (120, width)) + 9 * np.arange(120)[:, None]).astype(dtype)
    if width == 1:
        first[:] = 0
    first[:, -1], gaps = 0, np.tile([np.nextafter(eps, 0), eps, np.nextafter(eps, 1)], 40)
    second = first.copy()
    second[:, -1] = gaps * random.choice([-1, 1], 120)
    for pairs in [[0], [1], [2]] if width == 1 else [slice(None)]:
        result = verified(backend, np.r_[first[pairs], second[pairs]], float(eps), 2, metric)
        assert result.core.tolist() == 2 * (gaps[pairs] <= eps).tolist()


@pytest.mark.parametrize(("kind", "n", "width", "dtype"), cases([9, 300])[::2])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_the_definition_holds_at_a_real_distance_and_an_ulp_either_side(
    backend, kind, n, width, dtype, metric
):
    points = sample(kind, n, width, dtype)
    eps = float(np.sort(np.sort(naive.distances(points, points, metric))[:, 3])[n // 3]) or 1e-9
    for side in 0, np.inf, eps:
        result = verified(backend, points, float(np.nextafter(eps, side)), 4, metric)
    for label, centroid in enumerate(result.centroids):
        members = points[result.labels == label]
        np.testing.assert_allclose(centroid, naive.mean(members), atol=1e-15 * abs(members).max())


def test_float32_map_coordinates_keep_their_metres(backend):
    points = np.array([[500_000 + x, 4_600_000] for x in (0, 1, 2, 40, 41)], np.float32)
    assert dbscan(backend, points, 1.5, 2).labels.tolist() == [0, 0, 0, 1, 1]


def test_a_point_exactly_at_eps_is_a_neighbour(backend):
    points = [[0, 0], [3, 4], [6, 8]]
    at_eps, below = dbscan(backend, points, 5, 3), dbscan(backend, points, 4.999999, 3)
    assert (at_eps.labels.tolist(), at_eps.core.tolist()) == ([0, 0, 0], [False, True, False])
    assert (below.labels.tolist(), below.n_clusters) == ([-1, -1, -1], 0)
    assert (below.centroids.shape, below.warnings[0].code) == ((0, 2), "all_noise")


def test_a_border_point_does_not_join_two_clusters(backend):
    result = dbscan(backend, [0, 1, 2, 3, 12, 21, 22, 23, 24], 9, 4)
    assert result.labels.tolist() == [0] * 5 + [1] * 4
    assert (result.core[4], result.n_border) == (False, 1)


def test_a_border_between_two_cores_goes_the_same_way_in_any_row_order(backend):
    points = np.array([0.0, 1, 2, 3, 12, 21, 22, 23, 24])
    for order in itertools.islice(itertools.permutations(range(9)), 0, None, 40_000):
        labels = dbscan(backend, points[list(order)], 9, 4).labels
        assert labels[order.index(4)] == labels[order.index(0)] != labels[order.index(8)]


@pytest.mark.parametrize("width", [2, 5, 12])
def test_no_row_order_changes_the_clusters_of_a_lattice_full_of_ties(backend, width):
    random = np.random.default_rng(width)
    points = np.zeros((500, width))
    points[:, :2] = random.integers(0, 24, (500, 2))
    result, order = verified(backend, points, 1, 7), random.permutation(500)
    shuffled = dbscan(backend, points[order], 1, 7)
    assert shuffled.labels.tolist() == naive.by_first_row(result.labels[order])
    assert min(result.n_border, result.n_clusters) > 10


@pytest.mark.parametrize("width", [2, 16])
def test_more_min_samples_than_rows_is_all_noise(backend, width):
    result = dbscan(backend, np.zeros((large(backend), width)), 1, large(backend) + 1)
    assert (result.n_noise, result.warnings[0].code) == (large(backend), "all_noise")


def test_heaps_of_equal_rows_are_counted_whole(backend):
    n = large(backend)
    points = np.repeat([[0.0, 0], [1, 0], [2, 0], [9, 0]], n // 4, axis=0)
    result = dbscan(backend, points, 1, n // 2 + 1)
    assert (result.n_core, result.n_border, result.n_noise) == (n // 4, n // 2, n // 4)


@pytest.mark.parametrize("width", [2, 16])
@pytest.mark.parametrize(("spread", "eps"), [(0, 2), (0.25, 2), (1, 1e300)])
def test_data_within_one_eps_is_one_cluster(backend, width, spread, eps):
    n = large(backend)
    result = dbscan(backend, np.random.default_rng(0).uniform(size=(n, width)) * spread, eps, 5)
    assert (result.sizes.tolist(), result.n_core) == ([n], n)


@pytest.mark.parametrize("width", [2, 16])
def test_memory_is_linear_in_the_rows_when_pairs_are_not(width):
    def peak(n):
        points = np.random.default_rng(0).uniform(size=(n, width))
        tracemalloc.start()
        dbscan("numpy", points, width**0.5 / 3, 5)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(160_000) < 5 * peak(40_000) < 40_000**2 / 2
