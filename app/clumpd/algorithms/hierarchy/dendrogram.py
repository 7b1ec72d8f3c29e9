"""From merges between rows to SciPy's linkage matrix, in array operations."""

import numpy as np

from clumpd_kernels import Array, Backend, Edges


def linkage_matrix(edges: Edges, backend: Backend, leaf_sizes: Array | int = 1) -> Array:
    """Merges of equal height keep their order.

    Merge t makes node n + t, and each of its ends must become the newest node above that row.
    Halving does it for all merges at once: in each run of merges, the earlier half is contracted,
    and the later half's ends are renamed to the tops of what they touch. A node is merged only
    once, so no two runs share one, and a single pass of connected components serves them all.
    """
    xp, n = backend.xp, len(edges.a) + 1
    order = xp.argsort(edges.length, kind="stable")
    a, b = edges.a[order], edges.b[order]
    merge, n_nodes = xp.arange(n - 1, dtype=np.int32), 2 * n - 1
    size = xp.full(n_nodes, 1, np.int32)
    size[:n] = leaf_sizes
    for bit in reversed(range(max(n - 2, 0).bit_length())):
        is_late = (merge >> bit) & 1
        early, late = xp.flatnonzero(is_late == 0), xp.flatnonzero(is_late)
        root = backend.components(n_nodes, a[early], b[early])
        contracted = root[a[early]]
        top, total = xp.arange(n_nodes, dtype=np.int32), xp.zeros(n_nodes, np.int32)
        xp.maximum.at(top, contracted, merge[early] + n)
        xp.add.at(total, root, size)
        size[top[contracted]] = total[contracted]
        a[late], b[late] = top[root[a[late]]], top[root[b[late]]]
    columns = xp.minimum(a, b), xp.maximum(a, b), edges.length[order], size[a] + size[b]
    matrix: Array = xp.stack([column.astype(np.float64) for column in columns], axis=1)
    return matrix
