"""Union-find in array operations."""

import numpy as np

from clumpd_kernels.backend import Array


def unite(root: Array, a: Array, b: Array) -> None:
    """Join each a[i] with b[i]. Before and after, root[x] is the lowest node of x's set."""
    while True:
        a, b = root.take(a), root.take(b)
        apart = np.flatnonzero(a != b)
        if not len(apart):
            return
        a, b = a.take(apart), b.take(apart)
        np.minimum.at(root, np.maximum(a, b), np.minimum(a, b))
        # While most nodes are deep, it is quicker to move them all than to pick them out.
        while np.count_nonzero(is_deep := (above := root.take(root)) != root) > len(root) // 4:
            root[:] = above
        deep = np.flatnonzero(is_deep)
        while len(deep):
            root[deep] = above = root.take(root.take(deep))
            deep = deep[root.take(above) != above]


def components(n_nodes: int, a: Array, b: Array) -> Array:
    root = np.arange(n_nodes)
    unite(root, a, b)
    return root.astype(np.int32)
