"""`sqrt`, `auto`, and merging into super-clusters."""

import numpy as np
import pytest
from scipy.cluster import hierarchy
from sklearn.metrics import silhouette_score

import clumpd
from tests import naive
from tests.algorithms.kmeans.checks import codes, groups, lattice
from tests.samples import sample


@pytest.mark.parametrize(("n", "k"), [(1, 1), (4, 1), (5, 2), (200, 10)])
def test_sqrt_is_the_rounded_root_of_half_the_rows(n, k):
    assert clumpd.kmeans(np.arange(n), n_clusters="sqrt", backend="numpy").n_clusters == k


def test_fifty_rows_give_five_clusters_that_merge_into_two(backend):
    points = np.r_[np.linspace(0, 3, 30), np.linspace(20, 22, 20)]
    result = clumpd.kmeans(points, n_clusters="sqrt", super_clusters=2, backend=backend)
    merged = result.super_clusters
    assert (result.n_clusters, merged.labels.tolist()) == (5, [0] * 30 + [1] * 20)
    assert merged.of_centroid[result.labels].tolist() == merged.labels.tolist()


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_auto_scores_each_k_as_a_request_for_it_would(backend, metric):
    points = lattice(2, 25)[0] - 5
    request = {"metric": metric, "max_clusters": 5}
    result = clumpd.kmeans(points, n_clusters="auto", **request, backend=backend)
    assert (result.n_clusters, [score.k for score in result.k_scores]) == (4, [2, 3, 4, 5])
    for k, inertia, silhouette in (dict(score).values() for score in result.k_scores):
        alone = clumpd.kmeans(points, n_clusters=k, **request, backend="numpy")
        assert inertia == alone.inertia
        assert silhouette == pytest.approx(silhouette_score(points, alone.labels, metric=metric))
        assert (k == 4) == np.array_equal(result.labels, alone.labels)


def test_auto_judges_a_large_table_by_a_sample():
    result = clumpd.kmeans(lattice(3, 1500)[0], n_clusters="auto", max_clusters=11, backend="numpy")
    assert result.sizes.tolist() == [1500] * 9


def test_auto_warns_when_it_takes_the_most_that_it_may():
    result = clumpd.kmeans(lattice(3, 20)[0], n_clusters="auto", max_clusters=8, backend="numpy")
    assert (result.n_clusters, codes(result)) == (8, ["at_max_clusters"])


def test_auto_stops_where_the_rows_or_the_distinct_rows_do(backend):
    def tried(points):
        result = clumpd.kmeans(points, n_clusters="auto", backend=backend)
        return [score.k for score in result.k_scores], result.n_clusters, codes(result)

    assert tried([0, 1, 10, 11]) == ([2, 3], 2, [])
    assert tried([0, 1, 10] * 3) == ([2, 3], 3, [])
    assert tried([7] * 9) == ([], 1, ["fewer_distinct_rows"])


def test_single_linkage_over_small_clusters_recovers_rings():
    random = np.random.default_rng(0)
    ring, angle = np.arange(3000) % 3, random.uniform(0, 2 * np.pi, 3000)
    radius = 1 + 4 * ring + random.normal(size=3000) * 0.1
    points = np.c_[np.cos(angle), np.sin(angle)] * radius[:, None]
    result = clumpd.kmeans(points, n_clusters=60, super_clusters=3, backend="numpy")
    assert result.super_clusters.labels.tolist() == ring.tolist()


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "weighted", "ward"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("by_weight", [False, True])
def test_centroids_merge_as_their_rows_would_if_they_lay_on_them(
    backend, linkage, metric, by_weight
):
    centres, sizes = sample("structureless", 12, 3), np.arange(12) % 5 * 3 + 1
    rows = np.repeat(centres, sizes, axis=0)
    result = clumpd.kmeans(
        centres if by_weight else rows,
        sample_weight=sizes if by_weight else None,
        init=centres,
        metric=metric,
        super_clusters=4,
        super_linkage=linkage,
        backend=backend,
    )
    if linkage == "ward":
        rows, metric = np.repeat(result.centroids, sizes, axis=0), "euclidean"
    theirs, merged = hierarchy.linkage(rows, linkage, metric), result.super_clusters
    assert hierarchy.is_valid_linkage(merged.merges)
    np.testing.assert_allclose(merged.merges[:, 2], theirs[-11:, 2], rtol=1e-9)
    expected = naive.by_first_row(hierarchy.fcluster(theirs, 4, "maxclust"))
    assert np.repeat(merged.of_centroid, sizes).tolist() == expected


def test_haversine_centroids_merge_at_kilometres(backend):
    places = [[0, 0], [0, 1], [0, 91]]
    result = clumpd.kmeans(
        places, init=places, metric="haversine", super_clusters=2, backend=backend
    )
    heights = np.radians([1, 90]) * 6371.0088
    np.testing.assert_allclose(result.super_clusters.merges[:, 2], heights, rtol=1e-12)


def test_fewer_clusters_than_asked_for_merge_as_far_as_they_can(backend):
    result = clumpd.kmeans([4] * 6, n_clusters=3, super_clusters=2, backend=backend)
    assert result.super_clusters.labels.tolist() == groups(result) == [0] * 6
    assert result.super_clusters.merges.shape == (0, 4)


def test_a_matrix_of_centroids_that_cannot_fit_is_refused(backend, monkeypatch):
    monkeypatch.setattr(backend, "free_bytes", lambda: 10**6)
    request = {"n_clusters": 500, "super_clusters": 2, "super_linkage": "average"}
    with pytest.raises(clumpd.ClumpdError, match="Average linkage of 500 centroids"):
        clumpd.kmeans(np.arange(500), **request, backend=backend)
