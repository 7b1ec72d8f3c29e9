import numpy as np
import pytest

from tests import naive
from tests.samples import cases, sample


def nearest(backend, points, centres):
    search = backend.centre_search(backend.xp.asarray(points))
    return backend.to_host(search.nearest(backend.xp.asarray(centres, np.float64)))


@pytest.mark.parametrize(("kind", "n", "width", "dtype"), cases([1, 129, 700]))
@pytest.mark.parametrize("k", [1, 7, 32, 300])
def test_each_row_takes_its_nearest_centre_and_the_lowest_among_equals(
    backend, kind, n, width, dtype, k
):
    points, centres = np.split(sample(kind, n + k, width, dtype), [n])
    expected = naive.distances(points, centres).argmin(axis=1)
    np.testing.assert_array_equal(nearest(backend, points, centres), expected)


@pytest.mark.parametrize(("kind", "n", "width", "dtype"), cases([400])[::2])
@pytest.mark.parametrize("k", [9, 50])
def test_one_search_follows_centres_that_creep_jump_swap_and_vanish(
    backend, kind, n, width, dtype, k
):
    points, random = sample(kind, n, width, dtype), np.random.default_rng(width)
    search, centres = backend.centre_search(backend.xp.asarray(points)), points[:k].astype(float)
    for step in [0, 1e-12, 1e-3, 1e-3, 0.02, 0.02, 0.02, 1, 0, 0.1, -1, 0.5]:
        moved = random.random((k, 1)) < 0.5
        towards = points[random.integers(n, size=k)] - centres
        centres = centres[::-1].copy() if step < 0 else centres + step * moved * towards
        centres = centres[: 2 * k // 3] if step == 0.5 else centres
        found = backend.to_host(search.nearest(backend.xp.asarray(centres)))
        np.testing.assert_array_equal(found, naive.distances(points, centres).argmin(axis=1))


@pytest.mark.parametrize(("kind", "n", "width", "dtype"), cases([500])[1::2])
def test_one_search_follows_many_centres_of_which_few_move(backend, kind, n, width, dtype):
    points, random = sample(kind, n, width, dtype), np.random.default_rng(width)
    search, centres = backend.centre_search(backend.xp.asarray(points)), points[:300].astype(float)
    for step, share in (0, 0), (0, 0), (0.02, 0.3), (1, 0.02), (1e-9, 0.3), (1e-3, 1), (0.3, 0.1):
        moved = random.random((300, 1)) < share
        centres = centres + step * moved * (points[random.integers(n, size=300)] - centres)
        found = backend.to_host(search.nearest(backend.xp.asarray(centres)))
        np.testing.assert_array_equal(found, naive.distances(points, centres).argmin(axis=1))


@pytest.mark.parametrize("width", [2, 12, 40])
def test_a_centre_that_creeps_up_takes_each_row_exactly_when_it_draws_level(backend, width):
    points, centres = np.zeros((40, width)), sample("blobs", 200, width) + 1000
    points[:, 0], centres[:2], centres[0, 0] = np.arange(40), 0, 80
    search = backend.centre_search(backend.xp.asarray(points))
    for place in range(80, 60, -1):
        centres[0, 0] = place
        found = backend.to_host(search.nearest(backend.xp.asarray(centres)))
        assert found.tolist() == [int(2 * x < place) for x in range(40)]


@pytest.mark.parametrize("width", [2, 8, 16, 100, 1537])
def test_rows_nearly_between_two_centres_get_the_float64_answer(backend, width):
    random = np.random.default_rng(width)
    centres = random.normal(size=(40, width))
    a, b = centres[random.integers(40, size=(2, 400))]
    off_middle = random.choice([-1, 1], (400, 1)) * 10.0 ** random.uniform(-17, -2, (400, 1))
    points = (a + b) / 2 + off_middle * (a - b)
    expected = naive.distances(points, centres).argmin(axis=1)
    np.testing.assert_array_equal(nearest(backend, points, centres), expected)


@pytest.mark.parametrize("width", [9, 64, 512])
def test_roundings_that_all_favour_the_wrong_centre_do_not_win(backend, width):
    """Each coordinate lies just short of a float16 rounding boundary, on the misleading side."""
    down, up = 1 + 0.49 * 2.0**-10, 1 + 0.51 * 2.0**-10
    half = np.arange(width) < width // 2
    row = np.where(half, down, -up) * (np.arange(width) < width // 2 * 2)
    centres = np.stack([half * down, ~half * -up * (row != 0) * (1 + 1e-9)])
    centres = np.concatenate([centres, centres * (1 + 2.0**-11), centres * (1 - 2.0**-11)])
    points = np.concatenate([np.zeros((9, width)), [row, -row, row * down, row / down]])
    expected = naive.distances(points, centres).argmin(axis=1)
    np.testing.assert_array_equal(nearest(backend, points, centres), expected)


@pytest.mark.parametrize("width", [2, 20])
@pytest.mark.parametrize(("spread", "reach"), [(1e-170, 1), (1, 1e100), (1e140, 1e-3)])
def test_centres_on_another_scale_than_the_rows_are_ranked(backend, width, spread, reach):
    points = sample("blobs", 200, width) * spread
    centres = sample("blobs", 9, width, seed=1) * spread * reach
    expected = naive.distances(points, centres).argmin(axis=1)
    np.testing.assert_array_equal(nearest(backend, points, centres), expected)


@pytest.mark.parametrize("width", [2, 20])
def test_squares_that_differ_but_share_a_root_are_a_tie(backend, width):
    centres = np.zeros((2, width))
    centres[:, 0], centres[0, 1] = 1, 2.0**-26
    assert len(set(naive.squared_distances(np.zeros((1, width)), centres)[0])) == 2
    assert nearest(backend, np.zeros((1, width)), centres).tolist() == [0]


@pytest.mark.parametrize("width", [2, 20])
def test_a_label_beyond_16_bits_is_found(backend, width):
    centres = np.pad(np.arange(65_600.0)[:, None], [(0, 0), (0, width - 1)])
    rows, xp = [0, 40_000, 65_536, 65_599], backend.xp
    found = backend.centre_search(xp.asarray(centres[rows] + 0.1)).nearest(xp.asarray(centres))
    assert backend.to_host(found).tolist() == rows
