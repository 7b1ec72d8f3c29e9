"""What the k-means tests ask of a result."""

import numpy as np
import pytest

from tests import naive


def groups(result):
    return naive.by_first_row(result.labels)


def codes(result):
    return [warning.code for warning in result.warnings]


def assert_describes_one_solution(points, result, weights=1):
    squared = naive.squared_distances(points, result.centroids)
    np.testing.assert_array_equal(result.labels, np.sqrt(squared).argmin(axis=1))
    assert result.inertia == pytest.approx((squared.min(axis=1) * weights).sum(), rel=1e-12, abs=0)
    assert result.sizes.tolist() == np.bincount(result.labels).tolist()
    assert result.n_clusters == len(result.centroids) == len(result.sizes)
    assert result.sizes.all()


def lattice(side, rows_each, width=2, seed=0):
    """Round clusters ten apart, which defeat most single starts, and their true centres."""
    centres = np.pad(10.0 * np.indices((side, side)).reshape(2, -1).T, [(0, 0), (0, width - 2)])
    points = np.repeat(centres, rows_each, axis=0)
    return points + np.random.default_rng(seed).normal(size=points.shape), centres


def finds_each(centres, result):
    return len(set(naive.distances(result.centroids, centres).argmin(axis=1))) == len(centres)
