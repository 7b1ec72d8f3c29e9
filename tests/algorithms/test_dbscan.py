import itertools
import tracemalloc

import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.datasets import load_digits

import clumpd
from tests import naive
from tests.samples import cases, sample


def dbscan(backend, points, eps, min_samples):
    return clumpd.dbscan(points, eps=eps, min_samples=min_samples, backend=backend)


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("points", "eps"),
    [(sample("blobs", 1500, 2), 0.3), (sample("blobs", 900, 6), 1.4), (load_digits().data, 20.5)],
    ids=["2_columns", "6_columns", "digits"],
)
def test_cores_and_noise_are_scikit_learns(backend, points, eps):
    ours, theirs = dbscan(backend, points, eps, 5), DBSCAN(eps, min_samples=5).fit(points)
    np.testing.assert_array_equal(np.flatnonzero(ours.core), theirs.core_sample_indices_)
    np.testing.assert_array_equal(ours.labels == -1, theirs.labels_ == -1)
    assert naive.by_first_row(ours.labels[ours.core]) == naive.by_first_row(
        theirs.labels_[ours.core]
    )
    assert min(ours.n_core, ours.n_border, ours.n_noise, ours.n_clusters - 1) > 0


@pytest.mark.parametrize(("kind", "n", "width", "dtype"), cases([9, 300])[::2])
def test_the_result_follows_the_definition(backend, kind, n, width, dtype):
    points = sample(kind, n, width, dtype)
    eps = float(np.sort(np.sort(naive.distances(points, points))[:, 3])[n // 3]) or 1e-9
    result, (labels, core) = dbscan(backend, points, eps, 4), naive.dbscan(points, eps, 4)
    assert (result.labels.tolist(), result.core.tolist()) == (labels, core.tolist())
    assert (result.n_core, result.n_noise) == (core.sum(), labels.count(-1))
    assert result.sizes.tolist() == [labels.count(label) for label in range(max(labels) + 1)]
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


@pytest.mark.parametrize("width", [2, 16])
@pytest.mark.parametrize("spread", [0, 0.25])
def test_data_within_one_eps_is_one_cluster(backend, width, spread):
    n = 100_000 if backend.device.startswith(("CPU", "NVIDIA")) else 1500
    result = dbscan(backend, np.random.default_rng(0).uniform(size=(n, width)) * spread, 2, 5)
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
