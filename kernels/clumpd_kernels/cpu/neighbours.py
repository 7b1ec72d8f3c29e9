"""The k nearest neighbours of points."""

from collections.abc import Iterator

import numpy as np

from clumpd_kernels.backend import Array, Nearby
from clumpd_kernels.cpu.leaves import Leaves
from clumpd_kernels.cpu.sorting import sorted_with_order
from clumpd_kernels.cpu.sweep import Wanted, both_ways, sweep
from clumpd_kernels.cpu.threads import map_blocks, rows_per_block

_BATCH_CELLS = 2**21


def nearest(leaves: Leaves, rows: Array, k: int) -> Iterator[Nearby]:
    tree = leaves.tree
    queries, step = np.sort(tree.position[rows]), max(1, _BATCH_CELLS // k)
    for start in range(0, len(queries), step):
        some = queries[start : start + step]
        others, squared = (found.reshape(-1, k).T for found in _search(leaves, some, k))
        yield Nearby(tree.row[some], tree.row[others], squared)


def _search(leaves: Leaves, queries: Array, k: int) -> tuple[Array, Array]:
    """The k positions of each query in turn, and their squared distances."""
    tree, reach = leaves.tree, _first_reach(leaves, queries, k)

    def digest(i: Array, j: Array, lower: Array) -> tuple[Array, ...]:
        return both_ways(reach, i, j, lower if leaves.exact else tree.squared(i, j))

    batches, n_new = [], 0
    for batch in sweep(leaves, Wanted.among(tree, np.arange(len(reach)), reach), digest):
        batches.append(batch)
        if (n_new := n_new + len(batch[0])) > len(queries) * k:
            batches, n_new = [_least(k, batches, reach)], 0
    _, others, squared = _least(k, batches, reach) if n_new else batches[0]
    return others, squared


def _least(k: int, batches: list[list[Array]], reach: Array) -> list[Array]:
    """The k nearest pairs of each query, in the queries' order. Lowers their reach to suit."""
    query, other, squared = map(np.concatenate, zip(*batches, strict=True))
    query, by_query = sorted_with_order(query)

    def work(block: slice) -> tuple[Array, ...]:
        first = np.searchsorted(query, query[block.start])
        end = np.searchsorted(query, query[block.stop]) if block.stop < len(query) else None
        distances = squared.take(by_query[first:end])
        outward = distances.argsort()
        i, order = sorted_with_order(query[first:end].take(outward))
        kept = np.ones(len(i), bool)
        kept[k:] = i[k:] != i[:-k]
        i, order = i[kept], outward.take(order[kept])
        distances = distances.take(order)
        # Only what is strictly nearer is still of use, so equal points end a search.
        last = np.flatnonzero(i[k - 1 :] == i[: max(0, len(i) - k + 1)]) + k - 1
        kth = distances.take(last)
        reach[i.take(last)] = np.where(kth > 0, np.nextafter(kth, 0), -np.inf)
        return i, other.take(by_query[first:end].take(order)), distances

    parts = map_blocks(work, len(query), rows_per_block(2))
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def _first_reach(leaves: Leaves, queries: Array, k: int) -> Array:
    """By position: a bound on each query's k-th distance, from a node of about 2k points."""
    tree, size = leaves.tree, leaves.tree.leaf_size
    span = min(1 << (2 * k // size).bit_length(), tree.n_leaves)
    wanted, bound = np.unique(queries // size), np.empty((tree.n_leaves, size))

    def work(block: slice) -> None:
        a = np.repeat(wanted[block], span)
        b = a // span * span + np.arange(len(a)) % span
        i, j = (leaf[:, None] * size + np.arange(size) for leaf in (a, b))
        lower = np.divide(leaves.by_pair(leaves.lower_bounds(a, b)), leaves.unit, dtype=np.float64)
        upper = np.where(
            tree.present[j][:, None], leaves.upper_bounds(lower, i[:, :, None], j[:, None]), np.inf
        )
        upper = upper.reshape(-1, span, size, size).swapaxes(1, 2).reshape(-1, size, span * size)
        bound[wanted[block]] = np.partition(upper, k)[..., k]  # The query itself is the nearest.

    map_blocks(work, len(wanted), rows_per_block(span * size**2))
    reach = np.full(len(tree.row), -np.inf)
    reach[queries] = bound.reshape(-1)[queries]
    return reach
