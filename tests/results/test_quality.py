import numpy as np
import pytest
from sklearn import metrics

import clumpd
from clumpd.results import quality
from tests.samples import sample


def assert_scored_as_scikit_learn_would(found, points, labels, metric="euclidean"):
    scores = metrics.silhouette_samples(points, labels, metric=metric)
    assert found.silhouette == pytest.approx(scores.mean(), abs=1e-7)
    by_cluster = np.bincount(labels, scores) / np.bincount(labels)
    np.testing.assert_allclose(found.silhouettes, by_cluster, atol=1e-7)


@pytest.mark.sanitize
@pytest.mark.parametrize("width", [2, 40])
@pytest.mark.parametrize("k", [2, 9, 150])
def test_scores_are_scikit_learns(backend, monkeypatch, width, k):
    monkeypatch.setattr(quality, "_CENTROID_PAIRS", 5000)
    points = sample("blobs", 200, width)
    result = clumpd.agglomerative(points, n_clusters=k, quality=True, backend=backend)
    assert_scored_as_scikit_learn_would(result.quality, points, result.labels)
    expected = metrics.davies_bouldin_score(points, result.labels)
    assert result.quality.davies_bouldin == pytest.approx(expected)
    assert result.quality.sample_size is None


@pytest.mark.parametrize("metric", ["cosine", "haversine"])
def test_silhouettes_are_in_the_requests_metric(backend, metric):
    points = sample("blobs", 150, 2) * 6
    result = clumpd.kmeans(points, init=points[:4], metric=metric, quality=True, backend=backend)
    assert_scored_as_scikit_learn_would(result.quality, np.radians(points), result.labels, metric)


def test_noise_is_in_no_score(backend):
    points = sample("blobs", 300, 2)
    result = clumpd.dbscan(points, eps=0.6, quality=True, backend=backend)
    members = result.labels >= 0
    assert 0 < result.n_noise < 250
    assert_scored_as_scikit_learn_would(result.quality, points[members], result.labels[members])
    expected = metrics.davies_bouldin_score(points[members], result.labels[members])
    assert result.quality.davies_bouldin == pytest.approx(expected)


def test_a_row_without_weight_is_in_no_score(backend):
    request = {"init": [0, 10], "quality": True, "backend": backend}
    masked = clumpd.kmeans([0, 1, 10, 12, 5], sample_weight=[1, 1, 1, 1, 0], **request).quality
    plain = clumpd.kmeans([0, 1, 10, 12], **request).quality
    assert (masked.silhouette, masked.well_separated) == (plain.silhouette, [True, True])


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        ([0, 1, 2, 10, 11], [True, True]),
        ([0, 1, 2, 4, 5], [False, True]),
        ([0, 1, 2, 10, 11, 3.5], [False, True]),
    ],
)
def test_separation_is_broken_by_any_outsider_as_near_as_a_member(backend, points, expected):
    result = clumpd.dbscan(points, eps=1, min_samples=2, quality=True, backend=backend)
    assert result.quality.well_separated == expected


def test_a_sample_can_refute_separation_but_not_prove_it():
    points = np.r_[np.linspace(0, 2, 12_000), np.linspace(50, 51, 28_000), 999]
    request = {"init": [0, 2, 50, 999], "quality": True, "backend": "numpy"}
    found = clumpd.kmeans(points, **request).quality
    assert (found.sample_size, found.well_separated) == (10_000, [False, False, None, None])
    assert found.silhouettes[3] == 0
    assert found.silhouettes[2] == pytest.approx(1 - 1 / 3 / 49, abs=1e-3)
    assert found.silhouette == clumpd.kmeans(points, **request).quality.silhouette
    assert found.silhouette != clumpd.kmeans(points, **request, random_state=1).quality.silhouette


@pytest.mark.parametrize("seed", range(6))
def test_a_cluster_that_the_sample_misses_is_still_scored(backend, monkeypatch, seed):
    monkeypatch.setattr(quality, "SAMPLE_ROWS", 60)
    points = np.r_[np.linspace(0, 1, 150), np.linspace(8, 9, 150), [1e4] * 3]
    request = {"n_clusters": "auto", "max_clusters": 3, "quality": True, "random_state": seed}
    result = clumpd.kmeans(points, **request, backend=backend)
    assert (result.n_clusters, result.quality.silhouettes[result.labels[-1]]) == (2, 1)
    assert result.quality.silhouette == result.k_scores[0].silhouette


def test_clusters_too_many_to_add_to_the_sample_are_not_scored(monkeypatch):
    monkeypatch.setattr(quality, "SAMPLE_ROWS", 200)
    points = np.arange(2000) // 2 * 100 + np.arange(2000) % 2
    found = clumpd.dbscan(points, eps=1, min_samples=2, quality=True, backend="numpy").quality
    assert (
        250
        <= np.count_nonzero(found.silhouettes > 0.98)
        == np.isfinite(found.silhouettes).sum()
        < 300
    )
    assert found.silhouette > 0.98
