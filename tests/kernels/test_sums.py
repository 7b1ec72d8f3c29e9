import math

import numpy as np
import pytest

from tests import naive
from tests.samples import cases, sample


def summed(backend, points, k, *assignments):
    sums = backend.cluster_sums(backend.xp.asarray(points), k)
    tallies = [sums.assign(backend.xp.asarray(labels, np.int32)) for labels in assignments]
    sizes = backend.to_host(sums.sizes())
    assert tallies[-1].weights.tolist() == sizes.tolist()
    return sizes, backend.to_host(tallies[-1].means), [tally.n_moved for tally in tallies]


@pytest.mark.parametrize(("kind", "n", "width", "dtype"), cases([1, 130, 400]))
def test_means_match_exact_fractions_whatever_came_before(backend, kind, n, width, dtype):
    points = sample(kind, n, width, dtype)
    first, last = np.random.default_rng(n).integers(-1, 5, (2, n))
    sizes, means, moved = summed(backend, points, 6, first, last, last)
    assert moved == [(first >= 0).sum(), (first != last).sum(), 0]
    assert sizes.tolist() == [(last == label).sum() for label in range(6)]
    for label in range(6):
        members = points[last == label]
        expected = naive.mean(members) if len(members) else np.zeros(width)
        rounding = 2.0**-51 * np.abs(members).max(axis=0, initial=0).astype(float)
        assert (np.abs(means[label] - expected) <= rounding).all()
    assert means.tobytes() == summed(backend, points[::-1], 6, last[::-1])[1].tobytes()


def test_the_mean_of_equal_rows_is_that_row_even_beside_a_huge_one(backend):
    points = np.array([[0.1, -1e-30]] * 999 + [[3e38, 1e100]])
    _, means, _ = summed(backend, points, 2, [0] * 1000, [0] * 999 + [1])
    assert means.tolist() == [[0.1, -1e-30], [3e38, 1e100]]


def test_more_clusters_than_moving_rows_are_kept_apart(backend):
    points, labels = sample("blobs", 300, 3), np.arange(300) * 3
    _, means, _ = summed(backend, points, 900, labels[::-1], labels)
    np.testing.assert_array_equal(means[labels], points)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("planted", "smallest", "largest"),
    [(0, 0, 0), (-4, 4, 4), (2.0**-140, 2.0**-140, 2.0**-140), (-np.inf, np.inf, np.inf)],
)
def test_magnitudes_skip_zero_and_signs(backend, dtype, planted, smallest, largest):
    points = np.zeros((3000, 3), dtype)
    points[5, 0], points[-1, -1] = -0.0, planted
    assert backend.magnitudes(backend.xp.asarray(points)) == (smallest, largest)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_one_nan_makes_the_largest_magnitude_nan(backend, dtype):
    points = sample("blobs", 3000, 3, dtype)
    expected = np.abs(points).min(), np.abs(points).max()
    assert backend.magnitudes(backend.xp.asarray(points)) == expected
    points[1234, 1] = -np.nan
    assert np.isnan(backend.magnitudes(backend.xp.asarray(points)).largest)


@pytest.mark.parametrize(("kind", "n", "width", "dtype"), cases([1, 700])[::3])
def test_weighted_sums_are_those_of_the_rounded_products(backend, kind, n, width, dtype):
    points, random, xp = sample(kind, n, width, dtype), np.random.default_rng(n), backend.xp
    weights = random.choice([0, 1, 0.3, 1e-9, 2.0**-200], n)
    first, last = random.integers(-1, 3, (2, n)).astype(np.int32)
    sums = backend.cluster_sums(xp.asarray(points), 4, xp.asarray(weights))
    sums.assign(xp.asarray(first))
    _, found, means = sums.assign(xp.asarray(last))
    assert backend.to_host(sums.sizes()).tolist() == [(last == label).sum() for label in range(4)]
    for label, total in enumerate(backend.to_host(sums.totals())):
        terms, weight = (
            (points * weights[:, None])[last == label],
            math.fsum(weights[last == label]),
        )
        assert found[label] == pytest.approx(weight, rel=2.0**-51, abs=0)
        expected, rounding = list(map(math.fsum, terms.T)), 2.0**-50 * np.abs(terms).sum(axis=0)
        assert (np.abs(total - expected) <= rounding).all()
        assert (np.abs(backend.to_host(means)[label] * weight - expected) <= rounding).all()


def test_the_least_row_of_a_cluster_is_the_first_among_equals(backend):
    random, xp = np.random.default_rng(0), backend.xp
    labels = random.integers(-1, 90, 1000).astype(np.int32)
    values = random.choice(
        [-1e300, -2.5, -0.0, 0.0, 1e-310, 3, 1e300], 1000, p=[0.01, 0.04, *[0.19] * 5]
    )
    found = backend.to_host(backend.least_rows(xp.asarray(values), xp.asarray(labels), 92))
    members = [np.flatnonzero(labels == label) for label in range(92)]
    assert found.tolist() == [min(rows, key=values.__getitem__, default=-1) for rows in members]
