"""From a single-linkage tree to the clusters in it that are large enough to count."""

from dataclasses import dataclass
from types import ModuleType
from typing import Self

import numpy as np

from clumpd_kernels import Array, Backend, Measure


@dataclass(frozen=True)
class Condensed:
    """On the host. A cluster has two children or none, and comes after them; the root is last.

    Going down the tree, a cluster sheds what is too small, and ends where it splits into two that
    are not. Density is 1 / distance.
    """

    parent: Array
    """Of each cluster; the root's is itself."""
    size: Array
    birth: Array
    """The distance at which each cluster parts from its sibling; infinite for the root."""
    cluster: Array
    """For each leaf, the last cluster that holds it."""
    leaf_size: Array
    departure: Array
    """The distance at which each leaf leaves that cluster."""

    @classmethod
    def of(
        cls,
        merges: Array,
        leaf_sizes: Array,
        leaf_heights: Array,
        least_size: int,
        measure: Measure,
        backend: Backend,
    ) -> Self:
        """A leaf is a set of equal rows, which part at its height."""
        xp, n = backend.xp, len(leaf_sizes)
        node, children = xp.arange(2 * n - 1, dtype=np.int32), merges[:, :2].astype(np.int32)
        parent = node.copy()
        parent[children] = node[n:, None]
        size = xp.concatenate([leaf_sizes, merges[:, 3].astype(np.int32)])
        height = xp.concatenate([leaf_heights, merges[:, 2]])

        # What is large only by merges that tie with its own birth exists at no distance.
        large = _with_ancestors((size >= least_size) & (height < height[parent]), parent)
        is_first = parent == node
        is_first[children] = (large[children[:, 0]] & large[children[:, 1]])[:, None]
        firsts = xp.flatnonzero(is_first)
        cluster = (xp.cumsum(is_first) - 1)[nearest_above(is_first, parent, xp)]
        birth = measure(backend.to_host(height[parent[firsts]]) ** 2)
        birth[-1] = np.inf
        departure = height[nearest_above(large, parent, xp)[:n]]
        return cls(
            parent=backend.to_host(cluster[parent[firsts]]),
            size=backend.to_host(size[firsts]),
            birth=birth,
            cluster=backend.to_host(cluster[:n]),
            leaf_size=backend.to_host(leaf_sizes),
            departure=measure(backend.to_host(departure) ** 2),
        )

    def stabilities(self) -> Array:
        """For each cluster, the span of density that it holds each of its rows for, summed."""
        owner, sizes, density = self._leavers()
        born = densities(self.birth)[owner]
        spans = np.subtract(density, born, out=np.zeros(len(born)), where=density > born)
        with np.errstate(over="ignore"):
            return np.bincount(owner, spans * sizes, len(self.parent))

    def last_densities(self) -> Array:
        """At which each cluster splits, or loses its last rows."""
        owner, _, density = self._leavers()
        last = np.zeros(len(self.parent))
        np.maximum.at(last, owner, density)
        return last

    def _leavers(self) -> tuple[Array, Array, Array]:
        """For every leaf and every child cluster: what it leaves, its size, and the density."""
        owner, sizes = np.r_[self.cluster, self.parent[:-1]], np.r_[self.leaf_size, self.size[:-1]]
        return owner, sizes, densities(np.r_[self.departure, self.birth[:-1]])


def densities(distances: Array) -> Array:
    with np.errstate(divide="ignore", over="ignore"):
        return 1 / distances


def nearest_above(marked: Array, parent: Array, xp: ModuleType = np) -> Array:
    """For each node, the first marked one on its way to the root, itself included, or the root."""
    above: Array = xp.where(marked, xp.arange(len(parent), dtype=parent.dtype), parent)
    while ((beyond := above[above]) != above).any():
        above = beyond
    return above


def _with_ancestors(marked: Array, above: Array) -> Array:
    while True:
        marked[above[marked]] = True
        if ((beyond := above[above]) == above).all():
            return marked
        above = beyond
