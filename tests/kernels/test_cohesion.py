import numpy as np
import pytest

from tests import naive
from tests.samples import cases, sample


@pytest.mark.parametrize(("kind", "n", "width", "dtype"), cases([1, 70, 200]))
def test_distances_to_clusters_are_those_of_the_full_matrix(backend, kind, n, width, dtype):
    points, random, xp = sample(kind, n, width, dtype), np.random.default_rng(n), backend.xp
    between = naive.distances(points, points)
    ways = np.stack([between[:9].argmin(axis=0), random.integers(-1, n, n), np.zeros(n, int)])
    ways[0, 5::40] = -1
    found = backend.cohesion(xp.asarray(points), xp.asarray(ways, np.int32), xp.sqrt)
    own, other, enclosed = map(backend.to_host, found)
    for way, labels in enumerate(ways):
        same = labels[:, None] == labels
        np.testing.assert_allclose(own[way], (between * same).sum(axis=1), rtol=1e-9)
        means = between @ same / same.sum(axis=0)
        least = means.min(axis=1, where=~same & (labels >= 0), initial=np.inf)
        np.testing.assert_allclose(other[way], least, rtol=1e-9)
    same = ways[0][:, None] == ways[0]
    outer = between.min(axis=1, where=~same, initial=np.inf)
    assert enclosed.tolist() == ((between * same).max(axis=1) < outer).tolist()


@pytest.mark.parametrize("width", [1, 40])
def test_an_outsider_level_with_the_farthest_member_is_too_near(backend, width):
    steps = np.array([0, 3, 6, 100, 103, np.nextafter(106, 107)])
    points, xp = np.pad(steps[:, None], [(0, 0), (0, width - 1)], constant_values=0.1), backend.xp
    found = backend.cohesion(
        xp.asarray(points), xp.asarray([[0, 0, 1, 2, 2, 3]], np.int32), xp.sqrt
    )
    assert backend.to_host(found.enclosed).tolist() == [True, False, True, True, True, True]
