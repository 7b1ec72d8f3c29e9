"""Where to cut a tree, and the groups that a cut leaves."""

import math

import numpy as np

from clumpd_kernels import Array, Backend


def cut(merges: Array, n_clusters: int, backend: Backend) -> Array:
    """A group for each leaf once all merges but the last `n_clusters − 1` have happened."""
    xp, n = backend.xp, len(merges) + 1
    children = merges[: n - n_clusters, :2].astype(np.int32).reshape(-1)
    parents = xp.arange(len(children), dtype=np.int32) // 2 + n
    return backend.components(2 * n - 1, children, parents)[:n]


def longest_lived(heights: Array) -> int:
    """The number of clusters, below the number of rows, that lasts over the widest span."""
    return _at_greatest(np.diff(heights))


def greatest_ratio(heights: Array) -> int:
    """For Ward, whose heights grow with size: the greatest step, as a ratio, in the top √n."""
    top = heights[-max(2, math.isqrt(len(heights) + 1)) :]
    with np.errstate(divide="ignore", over="ignore"):
        growth = np.divide(np.diff(top), top[:-1], out=np.zeros_like(top[1:]), where=top[1:] > 0)
    return _at_greatest(growth)


def _at_greatest(steps: Array) -> int:
    """The fewest clusters among equal steps, and one if the heights never step."""
    return 2 + int(steps[::-1].argmax()) if steps.any() else 1
