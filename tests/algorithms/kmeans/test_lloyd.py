import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits

import clumpd
from clumpd_kernels.cpu import threads
from tests import naive
from tests.algorithms.kmeans.checks import assert_describes_one_solution, codes, groups
from tests.samples import cases, sample


@pytest.mark.sanitize
@pytest.mark.parametrize(("width", "k"), [(2, 9), (7, 20), (40, 140)])
@pytest.mark.parametrize("max_iter", [2, 300])
def test_the_same_start_gives_scikit_learns_answer(backend, width, k, max_iter):
    points = sample("blobs", 1200, width)
    ours = clumpd.kmeans(points, init=points[:k], max_iter=max_iter, tol=0, backend=backend)
    theirs = KMeans(k, init=points[:k], max_iter=max_iter, tol=0).fit(points)
    np.testing.assert_array_equal(ours.labels, theirs.labels_)
    np.testing.assert_allclose(ours.centroids, theirs.cluster_centers_, atol=1e-12)
    assert (ours.inertia, ours.n_iter) == (pytest.approx(theirs.inertia_), theirs.n_iter_)


def test_digits_from_the_same_start_give_scikit_learns_labels(backend):
    digits = load_digits().data
    start = digits[:10] + np.random.default_rng(0).uniform(size=(10, 64))
    ours = clumpd.kmeans(digits, init=start, tol=0, backend=backend)
    np.testing.assert_array_equal(ours.labels, KMeans(10, init=start, tol=0).fit(digits).labels_)


@pytest.mark.parametrize(("kind", "n", "width", "dtype"), cases([12, 300])[::2])
def test_every_backend_gives_the_same_consistent_solution(backend, kind, n, width, dtype):
    points = sample(kind, n, width, dtype)
    result = clumpd.kmeans(points, n_clusters=11, backend=backend)
    assert_describes_one_solution(points, result)
    assert result.n_clusters == min(11, len(np.unique(points, axis=0)))
    on_numpy = clumpd.kmeans(points, n_clusters=11, backend="numpy")
    assert result.centroids.tobytes() == on_numpy.centroids.tobytes()
    assert (result.inertia, result.n_iter) == (on_numpy.inertia, on_numpy.n_iter)


def test_four_medicines(backend):
    points = [[1, 1], [2, 1], [4, 3], [5, 4]]
    first_step = clumpd.kmeans(points, init=points[:2], max_iter=1, backend=backend)
    assert first_step.centroids.tolist() == [[1, 1], [11 / 3, 8 / 3]]
    end = clumpd.kmeans(points, init=points[:2], backend=backend)
    assert (end.centroids.tolist(), end.inertia) == ([[1.5, 1], [4.5, 3.5]], 1.5)
    assert end.converged


@pytest.mark.parametrize(("offset", "dtype"), [(1e6, "float32"), (1.7e9, "float64")])
def test_rows_far_from_the_origin_lose_nothing(backend, offset, dtype):
    result = clumpd.kmeans(
        np.add(offset, [0, 1, 10, 11]).astype(dtype), n_clusters=2, backend=backend
    )
    assert (groups(result), result.inertia) == ([0, 0, 1, 1], 1)


def test_float32_subnormals_are_not_taken_for_zero(backend):
    points = np.array([0, 1, 10, 11], np.float32) * np.float32(2.0**-149)
    result = clumpd.kmeans(points, n_clusters=2, backend=backend)
    assert (groups(result), result.inertia) == ([0, 0, 1, 1], 2.0**-298)


def test_too_few_distinct_rows_give_fewer_clusters_and_a_warning(backend):
    result = clumpd.kmeans([[0, 0], [7, 1], [2, 9]] * 4, n_clusters=5, backend=backend)
    assert (result.n_clusters, result.inertia, groups(result)) == (3, 0, [0, 1, 2] * 4)
    assert codes(result) == ["fewer_distinct_rows"]


def test_an_empty_cluster_is_reseeded(backend):
    result = clumpd.kmeans([0, 1, 10, 11, 20, 21], init=[0, 10, 1000], backend=backend)
    assert (result.centroids.tolist(), result.inertia) == ([[0.5], [10.5], [20.5]], 1.5)


def test_no_cluster_is_left_empty_when_iterations_run_out(backend):
    points = np.repeat(np.arange(10.0), 5)[:, None]
    result = clumpd.kmeans(points, init=[100] * 8, max_iter=1, backend=backend)
    assert result.n_clusters == 8
    assert_describes_one_solution(points, result)


def test_outputs_come_from_the_same_step(backend):
    result = clumpd.kmeans([0, 2, 4, 9, 13], init=[0, 2], max_iter=1, backend=backend)
    assert result.centroids.tolist() == [[0], [7]]
    assert (result.labels.tolist(), result.inertia) == ([0, 0, 1, 1, 1], 53)
    assert (result.converged, codes(result)) == (False, ["not_converged"])


@pytest.mark.parametrize("width", [1, 2, 3, 15, 17, 129, 1537, 4096])
def test_any_width_works(backend, width):
    result = clumpd.kmeans(np.outer([0, 1, 10, 11], np.ones(width)), n_clusters=2, backend=backend)
    assert (groups(result), result.inertia) == ([0, 0, 1, 1], width)


def test_tol_stops_at_the_first_move_that_gains_less_than_that_fraction():
    points = sample("structureless", 2000, 3)
    centres, n_iter = points[:8], 0
    while True:
        labels, n_iter = naive.distances(points, centres).argmin(axis=1), n_iter + 1
        before = ((points - centres[labels]) ** 2).sum()
        centres = np.array([points[labels == label].mean(axis=0) for label in range(8)])
        gain = before - ((points - centres[labels]) ** 2).sum()
        if gain < 1e-3 * naive.squared_distances(points, centres).min(axis=1).sum():
            break
    result = clumpd.kmeans(points, init=points[:8], tol=1e-3, backend="numpy")
    assert (result.n_iter, result.converged) == (n_iter, True)


def test_one_sentinel_row_does_not_end_the_run_early(backend):
    points = sample("blobs", 600, 2)
    plain = clumpd.kmeans(points, init=points[:7], backend=backend)
    sentinel = [[999_999_999] * 2]
    both = clumpd.kmeans(np.r_[points, sentinel], init=np.r_[points[:7], sentinel], backend=backend)
    assert both.n_iter == plain.n_iter > 3
    np.testing.assert_allclose(both.centroids[:7], plain.centroids, rtol=1e-14)


def test_many_empty_clusters_are_all_filled(backend):
    points = np.repeat(np.arange(40.0) ** 2, 3)[:, None]
    result = clumpd.kmeans(points, init=np.full(40, -1e6), backend=backend)
    assert (sorted(result.centroids[:, 0]), result.inertia) == (points[::3, 0].tolist(), 0)


@pytest.mark.parametrize("weights", [None, np.arange(1, 201) / 7])
def test_rows_a_few_ulps_apart_do_not_circle_until_max_iter(weights):
    for seed in range(40):
        points = 1 + np.random.default_rng(seed).integers(-3, 4, (200, 2)) * 2.0**-52
        result = clumpd.kmeans(
            points, n_clusters=9, sample_weight=weights, refine=False, backend="numpy"
        )
        assert result.converged


def test_65536_centres_keep_their_labels_apart():
    grid = np.indices((256, 256)).reshape(2, -1).T.astype(np.float32)
    points = np.r_[grid + 0.25, grid + 0.125]
    result = clumpd.kmeans(points, init=grid, backend="numpy")
    assert result.labels.tolist() == list(range(65_536)) * 2
    assert result.centroids.tolist() == (grid + 0.1875).tolist()


def test_the_same_seed_gives_the_same_bytes_on_any_number_of_threads(monkeypatch):
    points = np.random.default_rng(0).uniform(size=(100_000, 8))
    answers = set()
    for size in range(1, 11):
        monkeypatch.setattr(threads._pool(), "size", size)
        result = clumpd.kmeans(points, n_clusters=512, max_iter=1, backend="numpy")
        answers.add((result.centroids.tobytes(), result.labels.tobytes(), result.inertia))
    assert len(answers) == 1
