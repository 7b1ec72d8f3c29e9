"""The sweep for nearest pairs: each search's reach shrinks as it finds them."""

from collections.abc import Iterator

import numpy as np

from clumpd_kernels.backend import Array
from clumpd_kernels.cpu.leaves import Leaves
from clumpd_kernels.cpu.sweep import Wanted, both_ways, successive, sweep


def contenders(
    leaves: Leaves,
    group: Array,
    slot: Array,
    bound: Array,
    weight: Array | None = None,
    floor: Array | None = None,
) -> Iterator[tuple[Array, Array, Array]]:
    """Batches of (i, j, root of the cost) that hold, for each slot, all the cheapest foreign pairs.

    Position i searches for slot[i], up to the cost bound[slot[i]], which shrinks on the way. A
    pair's cost is as in `Wanted`, and at least the floor of either end.
    """
    tree, reach = leaves.tree, np.empty(len(slot))
    wanted = Wanted.among(tree, group, reach)
    wanted.weight = weight

    def cost(squared: Array, i: Array, j: Array) -> Array:
        if floor is not None:
            squared = np.maximum(squared, np.maximum(floor.take(i), floor.take(j)))
        return squared if weight is None else squared / (weight.take(i) + weight.take(j))

    def digest(i: Array, j: Array, lower: Array) -> tuple[Array, ...]:
        low = cost(lower, i, j)
        high = low if leaves.exact else cost(leaves.upper_bounds(lower, i, j), i, j)
        return both_ways(reach, i, j, low, high)

    def tighten(i: Array, high: Array) -> None:
        np.minimum.at(bound, slot.take(i), high)
        # Widened, so that rounding in a quotient or a square root loses no tie.
        reach[:] = bound.take(slot) * (1 + 2.0**-48) + 2.0**-1000
        if floor is not None:
            reach[floor > reach] = -np.inf

    # Neighbours in tree order give every slot a first bound.
    i, j = successive(wanted.group)
    tighten(np.concatenate([i, j]), np.tile(cost(tree.squared(i, j), i, j), 2))

    for i, j, low, high in sweep(leaves, wanted, digest):
        tighten(i, high)
        keep = np.flatnonzero(low <= reach.take(i))
        i, j = i.take(keep), j.take(keep)
        yield i, j, np.sqrt(low.take(keep) if leaves.exact else cost(tree.squared(i, j), i, j))
