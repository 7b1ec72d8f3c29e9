import numpy as np
import pytest

from tests import naive
from tests.samples import cases, sample


@pytest.mark.parametrize(("kind", "n", "width", "dtype"), cases([5, 70, 200])[::2])
@pytest.mark.parametrize("linkage", ["complete", "average"])
def test_a_round_of_merges_equals_the_same_merges_one_by_one(
    backend, kind, n, width, dtype, linkage
):
    points, xp, random = sample(kind, n, width, dtype), backend.xp, np.random.default_rng(n)
    matrix = backend.distance_matrix(xp.asarray(points), linkage, xp.sqrt)
    between, sizes = naive.distances(points, points), random.integers(1, 9, n).astype(np.int32)
    slots = np.arange(n, dtype=np.int32)
    while len(slots) > 2:
        rows = np.arange(len(slots))
        found = matrix.nearest(xp.asarray(slots), xp.asarray(rows))
        expected = naive.nearest_by_xor(between, rows)
        np.testing.assert_array_equal(list(map(backend.to_host, found)), expected)

        a, b = random.choice(rows, (2, len(rows) // 3), replace=False)
        a.sort()
        matrix.merge(*map(xp.asarray, (slots, sizes, a, b)))
        for i, j in zip(a, b, strict=True):
            between[i] = between[:, i] = naive.merged_distance(linkage, between, sizes, i, j)
        sizes[a] += sizes[b]
        kept = np.delete(rows, b)
        slots, sizes, between = slots[kept], sizes[kept], between[np.ix_(kept, kept)]
