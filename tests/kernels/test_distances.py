import numpy as np
import pytest

from tests import naive
from tests.samples import cases, sample


@pytest.mark.parametrize(("kind", "n", "width", "dtype"), cases([1, 65, 300]))
def test_distances_are_summed_in_column_order_to_the_bit(backend, kind, n, width, dtype):
    xp = backend.xp
    a, b = np.split(sample(kind, n + 37, width, dtype), [n])
    expected, labels = naive.squared_distances(a, b), np.arange(n, dtype=np.int32) % 37
    found = backend.squared_distances(xp.asarray(a), xp.asarray(b))
    np.testing.assert_array_equal(backend.to_host(found), expected)
    errors = backend.squared_errors(xp.asarray(a), xp.asarray(b, np.float64), xp.asarray(labels))
    np.testing.assert_array_equal(backend.to_host(errors), expected[np.arange(n), labels])
