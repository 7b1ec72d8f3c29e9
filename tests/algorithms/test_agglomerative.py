import itertools

import numpy as np
import pytest
from scipy.cluster import hierarchy

import clumpd
from clumpd.algorithms.hierarchy.clusters import ByMatrix
from clumpd.algorithms.hierarchy.reciprocal import reciprocal_merges
from clumpd_kernels.cpu import NumpyBackend
from tests import naive
from tests.samples import cases, sample

every_linkage = pytest.mark.parametrize(
    "linkage", ["single", "complete", "average", "weighted", "ward"]
)
SIX_POINTS = [[1, 1], [1.5, 1.5], [5, 5], [3, 4], [4, 4], [3, 3.5]]


def merges_of(backend, points, linkage):
    return clumpd.agglomerative(points, linkage=linkage, backend=backend).dendrogram.merges


def assert_same_tree(ours, theirs):
    np.testing.assert_array_equal(ours[:, [0, 1, 3]], theirs[:, [0, 1, 3]])
    np.testing.assert_allclose(ours[:, 2], theirs[:, 2], rtol=1e-11)


@every_linkage
@pytest.mark.parametrize(
    ("kind", "n", "width"),
    [
        ("blobs", 900, 2),
        pytest.param("blobs", 200, 3, marks=pytest.mark.sanitize),
        pytest.param("blobs", 300, 20, marks=pytest.mark.sanitize),
        ("structureless", 300, 70),
        ("far_from_origin", 300, 5),
        ("outlier", 200, 1),
    ],
)
def test_without_ties_the_tree_and_its_cut_are_scipys(backend, linkage, kind, n, width):
    points = sample(kind, n, width)
    result = clumpd.agglomerative(points, linkage=linkage, n_clusters=6, backend=backend)
    theirs = hierarchy.linkage(points, linkage)
    assert_same_tree(result.dendrogram.merges, theirs)
    assert result.labels.tolist() == naive.by_first_row(hierarchy.fcluster(theirs, 6, "maxclust"))


@every_linkage
@pytest.mark.parametrize(("kind", "n", "width", "dtype"), cases([2, 33, 90])[::2])
def test_each_merge_joins_a_closest_pair_and_backends_agree(
    backend, linkage, kind, n, width, dtype
):
    points = sample(kind, n, width, dtype)
    merges = merges_of(backend, points, linkage)
    assert hierarchy.is_valid_linkage(merges)
    assert hierarchy.is_monotonic(merges)
    naive.assert_each_merge_joins_a_closest_pair(points, linkage, merges)
    assert merges.tobytes() == merges_of("numpy", points, linkage).tobytes()


@every_linkage
@pytest.mark.parametrize("seed", range(25))
def test_small_tables_full_of_ties_give_valid_trees(linkage, seed):
    random = np.random.default_rng(seed)
    points = random.integers(0, 3, (random.integers(3, 60), random.integers(1, 6))) * 0.1
    naive.assert_each_merge_joins_a_closest_pair(
        points, linkage, merges_of("numpy", points, linkage)
    )


@every_linkage
def test_points_with_growing_gaps_give_scipys_tree(backend, linkage):
    points = 1.5 ** np.arange(60.0)[:, None]
    assert_same_tree(merges_of(backend, points, linkage), hierarchy.linkage(points, linkage))


def test_a_hub_that_absorbs_the_rest_one_by_one_takes_linearly_many_searches():
    n, backend, searched = 400, NumpyBackend(), []
    points = np.diag(np.r_[0, np.linspace(1, 2, n - 1)])

    class Counting(ByMatrix):
        def nearest(self, sizes, rows):
            searched.append(len(rows))
            return super().nearest(sizes, rows)

    clusters = Counting(points, "average", np.sqrt, backend)
    rounds = list(reciprocal_merges(clusters, np.ones(n), backend))
    assert len(rounds) == n - 1
    assert sum(searched) < 40 * n


def test_six_points(backend):
    result = clumpd.agglomerative(SIX_POINTS, linkage="single", backend=backend)
    assert result.dendrogram.merges[:, 2].tolist() == [0.5, 0.5**0.5, 1, 2**0.5, 2.5]
    assert result.labels.tolist() == [0, 0, 1, 1, 1, 1]
    assert result.centroids.tolist() == [[1.25, 1.25], [3.75, 4.125]]


@pytest.mark.parametrize(("threshold", "k"), [(0, 6), (0.5, 6), (0.51, 5), (2.5, 2), (9, 1)])
def test_only_merges_below_the_threshold_happen(backend, threshold, k):
    cut = {"linkage": "single", "distance_threshold": threshold}
    assert clumpd.agglomerative(SIX_POINTS, **cut, backend=backend).n_clusters == k


def test_wards_default_cut_finds_many_equal_blobs(backend):
    corners = np.indices((3, 3)).reshape(2, -1).T * 20
    points = np.repeat(corners, 40, axis=0) + sample("structureless", 360, 2)
    assert clumpd.agglomerative(points, backend=backend).sizes.tolist() == [40] * 9


@every_linkage
@pytest.mark.parametrize("points", [[7], [1, 2], [0.0, -0.0, 0.0, 0.0]])
def test_a_tree_with_no_gap_is_one_cluster(backend, linkage, points):
    result = clumpd.agglomerative(points, linkage=linkage, backend=backend)
    assert result.sizes.tolist() == [len(points)]
    assert result.dendrogram.merges.shape == (len(points) - 1, 4)


def test_ties_in_any_row_order_merge_true_neighbours(backend):
    for order in itertools.permutations([[0], [4], [2], [6]]):
        merges = merges_of(backend, list(order), "single")
        assert merges[:, 2].tolist() == [2, 2, 2]
        naive.assert_each_merge_joins_a_closest_pair(order, "single", merges)


@pytest.mark.parametrize("k", range(1, 7))
def test_a_cut_among_ties_has_exactly_k_clusters(backend, k):
    result = clumpd.agglomerative(list(range(6)), linkage="single", n_clusters=k, backend=backend)
    assert sorted(set(result.labels.tolist())) == list(range(k))


@pytest.mark.parametrize("n", [46_342, 65_537])
def test_pair_indices_do_not_overflow(backend, n):
    n = n if backend.device.startswith(("CPU", "NVIDIA")) else n // 32
    heights = merges_of(backend, np.r_[np.arange(n - 1), n + 8], "single")[:, 2]
    assert heights.tolist() == [1] * (n - 2) + [10]


def test_a_matrix_that_cannot_fit_is_refused_naming_what_would(backend, monkeypatch):
    monkeypatch.setattr(backend, "free_bytes", lambda: 8 * 100**2 / 0.9 + 8)
    with pytest.raises(
        clumpd.ClumpdError, match=r"101 distinct rows .* about 100 distinct rows would fit"
    ):
        clumpd.agglomerative(np.arange(101), linkage="average", backend=backend)
