import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import DBSCAN

from tests.algorithms.density.checks import assert_same_cores_and_noise, dbscan, verified
from tests.samples import sample

WIDTHS_AND_EPS = [(2, 0.35), (6, 1.6), (20, 4.4)]


@pytest.mark.sanitize
@pytest.mark.parametrize(("width", "eps"), WIDTHS_AND_EPS)
def test_a_weight_counts_as_so_many_rows(backend, width, eps):
    points, weights = sample("blobs", 500, width), np.arange(500) % 4 + 1
    weighted = dbscan(backend, points, eps, 12, sample_weight=weights)
    repeated = dbscan(backend, np.repeat(points, weights, axis=0), eps, 12)
    assert np.repeat(weighted.labels, weights).tolist() == repeated.labels.tolist()
    np.testing.assert_allclose(weighted.centroids, repeated.centroids)
    theirs = DBSCAN(eps, min_samples=12).fit(points, sample_weight=weights)
    assert_same_cores_and_noise(weighted, theirs)


@pytest.mark.parametrize(("width", "eps"), WIDTHS_AND_EPS)
def test_fractions_zeros_and_giants_follow_the_definition(backend, width, eps):
    choices = [0, 1e-300, 0.1, 0.2, 0.3, 1 / 3, 0.7]
    weights = np.random.default_rng(width).choice(choices, 500)
    weights[:3] = 1e140
    result = verified(backend, sample("blobs", 500, width), eps, 1, sample_weight=weights)
    assert min(result.n_core, result.n_border, result.n_noise) > 10


@pytest.mark.parametrize(
    ("weights", "min_samples", "is_core"),
    [
        ([0.1] * 10, 1, True),
        ([1 / 3] * 3, 1, True),
        ([0.1] * 50, 5, True),
        ([np.nextafter(5, 0)], 5, False),
        ([0.5, np.nextafter(0.5, 0) - 2.0**-54], 1, False),
        ([2**31 - 1.5, 0.5], 2**31 - 1, True),
    ],
)
def test_weights_reach_min_samples_if_their_exact_sum_rounds_to_it(
    backend, weights, min_samples, is_core
):
    result = dbscan(backend, np.zeros(len(weights)), 1, min_samples, sample_weight=weights)
    assert result.core.tolist() == [is_core] * len(weights)


def test_a_cluster_with_no_weight_has_the_plain_mean(backend):
    """Row 3 is a core by the weight of two borders, which are both nearer to other cores."""
    table = pd.DataFrame({"x": [73, 82, 90, 100, 110, 118, 127], "w": [1, 0, 1, 0, 1, 0, 1]})
    result = dbscan(backend, table, 10, 2, sample_weight="w")
    assert result.labels.tolist() == [0, 0, 0, 1, 2, 2, 2]
    assert result.centroids.tolist() == [[81.5], [100], [118.5]]


@pytest.mark.parametrize("width", [2, 12])
@pytest.mark.parametrize("choices", [[1], [0, 0.1, 0.7], [0.05, 0.05, 0.05, 1e9]])
def test_repeated_rows_add_their_weights(backend, width, choices):
    random = np.random.default_rng(width)
    points = sample("blobs", 300, width)[random.integers(300, size=1100)]
    weights = None if choices == [1] else random.choice(choices, 1100)
    result = verified(
        backend, points, {2: 0.1, 12: 2}[width], 4 if weights is None else 2, sample_weight=weights
    )
    assert min(result.n_core, result.n_noise) > 0
