import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

N = 2000
_random = np.random.default_rng(0)
_shuffled = _random.permutation(N)
GRAPHS = {
    "no_edges": np.empty((2, 0)),
    "sparse": _random.integers(N, size=(2, N // 2)),
    "dense": _random.integers(N, size=(2, 5 * N)),
    "chain": [np.arange(N - 1), np.arange(1, N)],
    "shuffled_chain": [_shuffled[:-1], _shuffled[1:]],
    "star_on_the_last": [np.arange(N), np.full(N, N - 1)],
}


@pytest.mark.parametrize("graph", GRAPHS)
def test_each_node_gets_the_lowest_node_of_its_component(backend, graph):
    a, b = np.array(GRAPHS[graph], np.int32)
    _, component = connected_components(coo_array((np.ones(len(a)), (a, b)), shape=(N, N)))
    lowest = np.unique(component, return_index=True)[1][component]
    found = backend.components(N, backend.xp.asarray(a), backend.xp.asarray(b))
    np.testing.assert_array_equal(backend.to_host(found), lowest)
