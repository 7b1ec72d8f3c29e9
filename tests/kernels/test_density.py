import itertools

import numpy as np
import pytest

from clumpd_kernels import Quota
from clumpd_kernels.backend import Cells
from clumpd_kernels.buckets import Buckets
from tests import naive
from tests.samples import cases, sample

NORMS = ["euclidean", "manhattan"]


def check(backend, points, norm, limit, need, weights=None):
    xp, squares = backend.xp, naive.squares(points, norm)
    quota = Quota(need, None if weights is None else xp.asarray(weights))
    found = backend.index(xp.asarray(points), norm).density(float(limit), quota)
    core, groups = map(backend.to_host, found)
    assert groups.max() < len(points)
    naive.assert_is_dbscan(points, np.sqrt(squares), squares <= limit, need, weights, core, groups)
    return core, groups


def typical(points, norm, k):
    """The median squared distance to the k-th neighbour, which some pair is at exactly."""
    to_kth = np.sort(naive.squares(points, norm))[:, min(k, len(points) - 1)]
    return np.sort(to_kth)[len(points) // 2]


@pytest.mark.parametrize(("kind", "n", "width", "dtype"), cases([2, 257, 900]))
@pytest.mark.parametrize("norm", NORMS)
def test_the_definition_holds_at_a_real_distance_and_just_below(
    backend, kind, n, width, dtype, norm
):
    points = sample(kind, n, width, dtype)
    limit = typical(points, norm, 3)
    check(backend, points, norm, limit, 4)
    check(backend, points, norm, np.nextafter(limit, 0), 4)


@pytest.mark.parametrize(("kind", "n", "width", "dtype"), cases([500, 700])[::3])
@pytest.mark.parametrize(("norm", "k"), [("euclidean", 150), ("manhattan", 40)])
def test_the_definition_holds_with_many_neighbours(backend, kind, n, width, dtype, norm, k):
    points = sample(kind, n, width, dtype)
    check(backend, points, norm, typical(points, norm, k), k + 1)


@pytest.mark.parametrize("width", [1, 2, 3, 4, 7, 24])
@pytest.mark.parametrize(("k", "unit"), [(5, 1), (5, 2**57 + 1), (200, 2**52 + 1)])
def test_weights_add_exactly_and_never_overflow(backend, width, k, unit):
    points, need = sample("blobs", 600, width), 2 * k * unit
    weights = np.random.default_rng(width).choice([0, unit - 1, unit, 3 * unit, 4 * unit], 600)
    weights[np.argsort(points[:, 0])[:40]] = need
    core, _ = check(backend, points, "euclidean", typical(points, "euclidean", k), need, weights)
    assert 40 < core.sum() < 600


@pytest.mark.parametrize("width", [2, 7, 24])
@pytest.mark.parametrize(("limit", "need"), [(0, 1), (1e-18, 2), (81, 150), (1e308, 700)])
def test_the_definition_holds_at_extremes(backend, width, limit, need):
    check(backend, sample("blobs", 700, width), "euclidean", limit, need)


@pytest.mark.parametrize(("width", "eps"), [(3, 0.4), (4, 0.7), (12, 2.8)])
def test_the_definition_holds_in_a_deep_tree(backend, width, eps):
    check(backend, sample("blobs", 4200, width), "euclidean", eps**2, 6)


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("far", [2.0**38, 2.0**40, 1e15])
def test_neighbours_are_found_across_a_range_of_1e15_eps(backend, width, far):
    random = np.random.default_rng(width)
    ends = random.choice([-far, 0, far], (400, 1))
    points = ends + random.integers(0, 4 * round(130 ** (1 / width)), (400, width)) / 4
    core, _ = check(backend, points, "euclidean", 1, 4)
    assert 0 < core.sum() < 400


@pytest.mark.parametrize("steps", [1, 4])
def test_no_two_runs_of_a_grid_overlap_in_a_table_of_any_size(steps):
    for bits in range(31):
        *_, second, third, mask = Buckets.of(2**bits, 1.0, steps)
        runs = itertools.product(range(-steps, steps + 1), (-second, 0, second), (-third, 0, third))
        assert len({sum(run) & mask for run in runs}) == 9 * (2 * steps + 1)


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("weighted", [False, True])
def test_binning_gives_each_cell_a_member_and_says_which_are_full(backend, width, weighted):
    points, xp = sample("outlier", 900, width, np.float32), backend.xp
    weights = np.arange(900) % 3 if weighted else np.ones(900, int)
    cells = Cells((-9.0, -7.0, -5.0)[:width], 0.4, 1.0, (9, 7, 5)[:width])
    quota = Quota(20, xp.asarray(weights) if weighted else None)
    cell, member, full = map(backend.to_host, backend.binned(xp.asarray(points), cells, quota))
    places = np.floor((points - np.array(cells.corner)) * 0.4 + 1).astype(int)
    np.testing.assert_array_equal(cell, np.ravel_multi_index(places.T, cells.shape, mode="clip"))
    np.testing.assert_array_equal(cell[member[member >= 0]], np.unique(cell))
    np.testing.assert_array_equal(full, np.bincount(cell, weights, len(full)) >= 20)
