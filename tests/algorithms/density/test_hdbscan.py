from functools import partial

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score

import clumpd
from clumpd.algorithms.density.reachability import reachability
from tests import naive
from tests.algorithms.density.checks import large
from tests.samples import cases, sample

OPTIONS = [
    {},
    {"cluster_selection_method": "leaf"},
    {"max_cluster_size": 40},
    {"allow_single_cluster": True},
]


def uneven(n=600):
    """Two tight blobs side by side, and a loose one: no one eps finds all three."""
    random, truth = np.random.default_rng(0), np.arange(n) % 3
    spread, centres = np.array([[0.1], [0.1], [3]]), np.array([[0, 0], [1.2, 0], [20, 0]])
    return centres[truth] + spread[truth] * random.normal(size=(n, 2)), truth


def assert_same(result, labels, probabilities):
    assert result.labels.tolist() == naive.by_first_row(labels)
    np.testing.assert_allclose(result.probabilities, probabilities, rtol=1e-7)
    assert result.n_noise == np.count_nonzero(labels == -1)


@pytest.mark.sanitize
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("width", [3, 20])
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_without_ties_labels_and_probabilities_are_scikit_learns(backend, metric, width, options):
    """With min_samples=2 no core distance exceeds an edge."""
    points, options = sample("blobs", 400, width), {"metric": metric, "min_samples": 2, **options}
    theirs = HDBSCAN(copy=True, **options).fit(points)
    assert_same(
        clumpd.hdbscan(points, backend=backend, **options), theirs.labels_, theirs.probabilities_
    )


@pytest.mark.parametrize(("kind", "n", "width", "dtype"), cases([9, 300])[::2])
@pytest.mark.parametrize(("norm", "k"), [("euclidean", 5), ("manhattan", 8)])
def test_the_tree_is_single_linkage_of_mutual_reachability(backend, kind, n, width, dtype, norm, k):
    points = sample(kind, n, width, dtype)
    found = reachability(backend.xp.asarray(points), norm, k, backend)
    leaf, sizes, core, merges = map(backend.to_host, found)
    between = naive.distances(points, points, norm)
    np.testing.assert_array_equal(core[leaf], naive.core_distances(between, k))
    between = np.maximum(between, np.maximum(core[leaf], core[leaf, None]))
    expected = linkage(squareform(between, checks=False), "single")[:, 2]
    assert sorted([*merges[:, 2], *np.repeat(core, sizes - 1)]) == expected.tolist()


@pytest.mark.parametrize("kind", ["blobs", "structureless", "grid", "duplicates", "heavy_tails"])
@pytest.mark.parametrize(("size", "min_samples"), [(2, 1), (5, 5), (12, 3), (4, 30)])
@pytest.mark.parametrize("method", ["eom", "leaf"])
def test_with_ties_the_clusters_are_those_of_the_definition(kind, size, min_samples, method):
    """A row that joins just as its cluster meets another is in none by the definition."""
    points, options = sample(kind, 200, 2), {"min_cluster_size": size, "min_samples": min_samples}
    result = clumpd.hdbscan(points, cluster_selection_method=method, backend="numpy", **options)
    expected = naive.hdbscan(points, size, min_samples, method)
    labels = [set(result.labels[rows].tolist()) for rows, _ in expected]
    assert sorted(map(sorted, labels)) == [[label] for label in range(result.n_clusters)]
    for (label,), (rows, probabilities) in zip(labels, expected, strict=True):
        np.testing.assert_allclose(result.probabilities[rows], probabilities, atol=1e-300)
        others = np.setdiff1d(np.flatnonzero(result.labels == label), rows)
        assert len(set(result.probabilities[others])) <= 1
        assert (result.probabilities[others] <= probabilities.min()).all()


@pytest.mark.parametrize("side", [6, 10, 30])
def test_an_even_lattice_has_no_clusters(backend, side):
    result = clumpd.hdbscan(np.indices((side, side)).reshape(2, -1).T, backend=backend)
    assert result.n_noise == side**2


@pytest.mark.parametrize("epsilon", [0.3, 0.5, 1])
@pytest.mark.parametrize("method", ["eom", "leaf"])
def test_clusters_that_part_below_epsilon_stay_together(epsilon, method):
    points, options = sample("blobs", 700, 2), {"cluster_selection_method": method}
    run = partial(clumpd.hdbscan, points, max_cluster_size=30, backend="numpy", **options)
    fine, coarse = run(), run(cluster_selection_epsilon=epsilon)
    between = naive.distances(points, points)
    core = naive.core_distances(between, 5)
    _, joined = connected_components(np.maximum(between, np.maximum(core, core[:, None])) < epsilon)
    densest = [
        np.where(fine.labels == label, core, np.inf).argmin() for label in range(fine.n_clusters)
    ]
    assert naive.by_first_row(coarse.labels[densest]) == naive.by_first_row(joined[densest])
    assert coarse.n_clusters < fine.n_clusters


@pytest.mark.parametrize(("single", "n_clusters"), [(False, 2), (True, 1)])
def test_an_epsilon_past_every_distance_leaves_the_top_of_the_tree(single, n_clusters):
    options = {"cluster_selection_epsilon": 100, "allow_single_cluster": single}
    result = clumpd.hdbscan(sample("blobs", 700, 2), backend="numpy", **options)
    assert (result.n_clusters, result.n_noise) == (n_clusters, 0)


def test_clusters_of_differing_density_are_found(backend):
    points, truth = uneven()
    result = clumpd.hdbscan(points, min_cluster_size=15, backend=backend)
    assert adjusted_rand_score(truth, result.labels) > 0.99
    theirs = HDBSCAN(15, copy=True).fit(points)
    assert_same(result, theirs.labels_, theirs.probabilities_)


@pytest.mark.parametrize("decimals", [0, 9])
@pytest.mark.parametrize("width", [2, 10])
def test_neither_row_order_nor_backend_changes_the_answer(backend, decimals, width):
    points = sample("blobs", 500, width).round(decimals)
    order = np.random.default_rng(0).permutation(500)
    result = clumpd.hdbscan(points, min_samples=3, backend="numpy")
    shuffled = clumpd.hdbscan(points[order], min_samples=3, backend=backend)
    assert shuffled.labels.tolist() == naive.by_first_row(result.labels[order])
    assert shuffled.probabilities.tolist() == result.probabilities[order].tolist()
    assert result.n_clusters > 1


def test_a_tree_thousands_of_clusters_deep_is_read():
    points = (np.cumsum(10 + np.arange(5000) / 100)[:, None] + [0, 1, 2]).ravel()
    result = clumpd.hdbscan(points, min_cluster_size=3, min_samples=1, backend="numpy")
    assert result.labels.tolist() == np.repeat(np.arange(5000), 3).tolist()


@pytest.mark.parametrize("width", [2, 12])
def test_heaps_of_equal_rows_are_clusters(backend, width):
    result = clumpd.hdbscan(sample("duplicates", large(backend), width), backend=backend)
    assert (result.n_clusters, result.n_noise, result.probabilities.min()) == (9, 0, 1)


@pytest.mark.parametrize("method", ["eom", "leaf"])
def test_one_heap_is_noise_unless_a_single_cluster_is_allowed(backend, method):
    points, options = np.ones((50, 2)), {"cluster_selection_method": method, "backend": backend}
    result = clumpd.hdbscan(points, **options)
    assert (result.n_noise, result.warnings[0].code) == (50, "all_noise")
    assert clumpd.hdbscan(points, allow_single_cluster=True, **options).sizes.tolist() == [50]


def test_haversine_is_in_kilometres(backend):
    places = [[60, 10], [60, 10.1], [60, 11], [60, 11.1], [0, 0], [0, 0.1]]
    options = {"metric": "haversine", "min_cluster_size": 2, "backend": backend}
    for km, labels in (50, [0, 0, 1, 1, 2, 2]), (50.1, [0, 0, 0, 0, 1, 1]):
        assert (
            clumpd.hdbscan(places, cluster_selection_epsilon=km, **options).labels.tolist()
            == labels
        )


@pytest.mark.parametrize("name", ["min_samples", "min_cluster_size"])
def test_more_neighbours_than_rows_are_refused(name):
    with pytest.raises(clumpd.ClumpdError, match=f"{name} is 4, but the table has only 3 rows"):
        clumpd.hdbscan([1, 2, 3], backend="numpy", **{name: 4})


def test_a_size_limit_below_the_least_size_is_refused():
    with pytest.raises(clumpd.ClumpdError, match="max_cluster_size is 4, which is less than"):
        clumpd.hdbscan(np.arange(9), max_cluster_size=4, backend="numpy")
