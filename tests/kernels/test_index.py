import numpy as np
import pytest

from tests import naive
from tests.samples import cases, sample

every_kind = pytest.mark.parametrize(("kind", "n", "width", "dtype"), cases([2, 257, 900]))


@every_kind
@pytest.mark.parametrize(("norm", "k"), [("euclidean", 1), ("euclidean", 40), ("manhattan", 6)])
def test_the_k_nearest_are_those_of_brute_force(backend, kind, n, width, dtype, norm, k):
    points, k, xp = sample(kind, n, width, dtype), min(k, n - 1), backend.xp
    asked, between = np.arange(0, n, 1 + k // 8), naive.squares(points, norm)
    np.fill_diagonal(between, np.inf)
    batches = backend.index(xp.asarray(points), norm).nearest(xp.asarray(asked), k)
    rows, others, squared = (
        np.concatenate(list(map(backend.to_host, part)), axis=-1)
        for part in zip(*batches, strict=True)
    )
    assert sorted(rows) == asked.tolist()
    np.testing.assert_array_equal(np.sort(squared.T), np.sort(between[rows])[:, :k])
    np.testing.assert_array_equal(squared, between[rows, others])
    assert np.diff(np.sort(others.T)).all()


@every_kind
@pytest.mark.parametrize(
    ("grouping", "norm", "k"),
    [
        ("singletons", "euclidean", 0),
        ("singletons", "euclidean", 5),
        ("scattered", "manhattan", 3),
        ("slabs", "euclidean", 0),
    ],
)
def test_each_component_gets_its_least_exit(backend, kind, n, width, dtype, grouping, norm, k):
    points, rows = sample(kind, n, width, dtype), np.arange(n)
    slabs = np.argsort(np.argsort(points[:, 0])) * 2 // n
    component = {"singletons": rows, "scattered": rows % 11, "slabs": slabs}[grouping]
    count = component.max() + 1
    between, xp = naive.distances(points, points, norm), backend.xp
    floors = np.sort(between)[:, min(k, n - 1)]
    index = backend.index(xp.asarray(points), norm)
    exits = index.shortest_exits(xp.asarray(component, np.int32), int(count), xp.asarray(floors))

    between = np.maximum(between, np.maximum(floors, floors[:, None]))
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


def test_float32_points_may_span_more_than_float32_holds(backend):
    points, xp = np.linspace(-3e38, 3e38, 40)[:, None].astype(np.float32), backend.xp
    exits = backend.index(xp.asarray(points)).shortest_exits(
        xp.arange(40, dtype=np.int32) // 20, 2, xp.zeros(40)
    )
    assert backend.to_host(exits.a).tolist() == [19, 19]
