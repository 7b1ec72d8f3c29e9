"""Which clusters of a condensed tree are the answer (Campello, Moulavi and Sander, 2013)."""

import numpy as np

from clumpd.algorithms.density.condensing import Condensed, densities, nearest_above
from clumpd_kernels import Array


def most_stable(tree: Condensed, allowed: Array) -> Array:
    """Excess of mass: whether each cluster is at least as stable as the best choice below it."""
    stability = np.where(allowed, tree.stabilities(), -np.inf)
    below = np.bincount(tree.parent[:-1], _best_totals(tree, stability)[:-1], len(stability))
    stable: Array = stability >= below
    return stable


def childless(tree: Condensed) -> Array:
    childless: Array = np.bincount(tree.parent[:-1], minlength=len(tree.parent)) == 0
    return childless


def merged_within(epsilon: float, chosen: Array, tree: Condensed, root_allowed: bool) -> Array:
    """Also choose, for each one born below epsilon, its first ancestor born above it."""
    root = len(chosen) - 1
    high_enough = (tree.birth > epsilon) | (tree.parent == root) & (not root_allowed)
    chosen = chosen.copy()
    chosen[nearest_above(high_enough, tree.parent)[chosen & (tree.birth < epsilon)]] = True
    return chosen


def memberships(chosen: Array, tree: Condensed, epsilon: float) -> tuple[Array, Array]:
    """For each leaf, the highest chosen cluster that holds it or -1, and how surely it belongs.

    The root has no birth to tell members from noise, so it keeps only its densest rows.
    """
    root, last = len(chosen) - 1, tree.last_densities()
    highest = chosen & ~chosen[nearest_above(chosen, tree.parent)[tree.parent]]
    highest[root] = chosen[root]
    cluster = nearest_above(highest, tree.parent)[tree.cluster]
    density, greatest = densities(tree.departure), last[cluster]
    dense_enough = density >= (1 / epsilon if epsilon else last[root])
    member = highest[cluster] & ((cluster != root) | dense_enough)
    sureness = np.divide(density, greatest, out=np.ones(len(density)), where=density < greatest)
    return np.where(member, cluster, -1).astype(np.int32), sureness * member


def _best_totals(tree: Condensed, stability: Array) -> Array:
    """For each cluster, the greatest total stability of a choice from it and its descendants.

    A tree can be as deep as it has clusters. But no way down takes more than log2(n) steps to a
    smaller child, and along a path of larger children the recurrence x → max(best, gain + x)
    composes, so each such path is solved by doubling.
    """
    end = len(stability)
    smaller, larger = np.lexsort((tree.size[:-1], tree.parent[:-1])).reshape(-1, 2).T
    aside, onward = np.full((2, end), end)
    aside[tree.parent[smaller]], onward[tree.parent[larger]] = smaller, larger

    depth, above = np.bincount(smaller, minlength=end), tree.parent
    while (above != end - 1).any():
        depth, above = depth + depth[above], above[above]

    best, gain = np.append(np.maximum(stability, 0), 0), np.zeros(end)
    for level in range(depth.max(), -1, -1):
        nodes = np.flatnonzero(depth == level)
        gain[nodes] = best[aside[nodes]]
        while len(nodes := nodes[onward[nodes] != end]):
            after = onward[nodes]
            with np.errstate(over="ignore"):
                best[nodes] = np.maximum(best[nodes], gain[nodes] + best[after])
                gain[nodes] += gain[after]
            onward[nodes] = onward[after]
    return best[:-1]
