"""The minimum spanning tree, whose edges are single linkage's merges."""

from collections.abc import Iterator

import numpy as np

from clumpd_kernels import Array, Backend, Edges, Index


def spanning_tree(index: Index, floors: Array, backend: Backend) -> Iterator[Edges]:
    """Borůvka: each component takes its shortest outgoing edge, so rounds are at most log2(n).

    No edge is shorter than the floor of either of its ends.
    """
    xp = backend.xp
    component = own = xp.arange(len(floors), dtype=np.int32)
    while len(own) > 1:
        a, b, length = index.shortest_exits(component, len(own), floors)
        other = component[a] - own + component[b]
        once = (other[other] != own) | (own < other)  # Two components may take the same edge.
        yield Edges(a[once], b[once], length[once])
        root = backend.components(len(own), own, other)
        number = xp.cumsum(root == own).astype(np.int32) - 1
        component, own = number[root][component], own[: int(number[-1]) + 1]
