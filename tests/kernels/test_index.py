import numpy as np
import pytest

from tests import naive
from tests.samples import cases, sample

every_kind = pytest.mark.parametrize(("kind", "n", "width", "dtype"), cases([2, 257, 900]))


def assert_density_searches_match(backend, points, eps, min_samples):
    index, between = backend.index(backend.xp.asarray(points)), naive.distances(points, points)
    dense = backend.to_host(index.dense(eps, min_samples))
    np.testing.assert_array_equal(dense, (between <= eps).sum(axis=1) >= min_samples)
    for members in dense, np.arange(len(points)) % 3 > 0:
        groups = backend.to_host(index.link(eps, backend.xp.asarray(members)))
        expected = naive.linked(between <= eps, members)
        assert naive.by_first_row(groups) == naive.by_first_row(expected)
        assert groups.max() < len(points)
        nearest = backend.to_host(index.nearest_member(eps, backend.xp.asarray(members)))
        np.testing.assert_array_equal(nearest, naive.nearest_members(points, between, eps, members))


@every_kind
def test_density_searches_agree_with_brute_force_at_a_real_distance_and_just_below(
    backend, kind, n, width, dtype
):
    points = sample(kind, n, width, dtype)
    to_fourth = np.sort(naive.distances(points, points))[:, min(3, n - 1)]
    eps = float(np.sort(to_fourth)[n // 2]) or 1e-300
    for radius in eps, float(np.nextafter(eps, 0)):
        assert_density_searches_match(backend, points, radius, 4)


@pytest.mark.parametrize("width", [2, 7, 24])
@pytest.mark.parametrize(("eps", "min_samples"), [(1e-9, 1), (1e-9, 2), (9, 150), (1e300, 700)])
def test_density_searches_agree_with_brute_force_at_extremes(backend, width, eps, min_samples):
    assert_density_searches_match(backend, sample("blobs", 700, width), eps, min_samples)


@pytest.mark.parametrize("width", [3, 12])
def test_density_searches_agree_with_brute_force_on_a_deep_tree(backend, width):
    points = sample("blobs", 4200, width)
    assert_density_searches_match(backend, points, {3: 0.4, 12: 2.8}[width], 6)


@every_kind
@pytest.mark.parametrize("grouping", ["singletons", "scattered", "slabs"])
def test_each_component_gets_its_least_exit(backend, kind, n, width, dtype, grouping):
    points, rows = sample(kind, n, width, dtype), np.arange(n)
    slabs = np.argsort(np.argsort(points[:, 0])) * 2 // n
    component = {"singletons": rows, "scattered": rows % 11, "slabs": slabs}[grouping]
    count = component.max() + 1
    index = backend.index(backend.xp.asarray(points))
    exits = index.shortest_exits(backend.xp.asarray(component, np.int32), int(count))

    between = naive.distances(points, points)
    for own, found in enumerate(zip(*map(backend.to_host, exits), strict=True)):
        inside, outside = rows[component == own], rows[component != own]
        lengths = between[np.ix_(inside, outside)]
        i, j = np.nonzero(lengths == lengths.min())
        ends = np.sort([inside[i], outside[j]], axis=0)
        assert found == (*ends[:, np.lexsort(ends[::-1])[0]], lengths.min())


@every_kind
@pytest.mark.parametrize("step", [1, 40])
def test_each_cluster_gets_its_ward_neighbour(backend, kind, n, width, dtype, step):
    means, xp = sample(kind, n, width, dtype).astype(np.float64), backend.xp
    sizes = np.random.default_rng(n).choice([1, 1, 2, 3, 1000], n).astype(np.int32)
    rows = np.arange(0, n, step)
    found = backend.index(xp.asarray(means)).nearest_clusters(xp.asarray(sizes), xp.asarray(rows))
    ward = np.sqrt(naive.squared_distances(means, means) / (0.5 / sizes[:, None] + 0.5 / sizes))
    np.testing.assert_array_equal(
        list(map(backend.to_host, found)), naive.nearest_by_xor(ward, rows)
    )
