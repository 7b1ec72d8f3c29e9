"""The definitions, in float64 and by brute force."""

from fractions import Fraction

import numpy as np
from scipy.sparse.csgraph import connected_components


def squared_distances(a, b):
    a, b = np.asarray(a, np.float64), np.asarray(b, np.float64)
    total = np.zeros((len(a), len(b)))
    for column in range(a.shape[1]):
        total += (a[:, column, None] - b[:, column]) ** 2
    return total


def distances(a, b):
    return np.sqrt(squared_distances(a, b))


def mean(points):
    return [float(sum(map(Fraction, column.tolist())) / len(points)) for column in points.T]


def by_first_row(groups):
    numbers = {-1: -1}
    return [numbers.setdefault(group, len(numbers) - 1) for group in np.asarray(groups).tolist()]


def linked(near, members):
    _, groups = connected_components(near & members & members[:, None])
    return np.where(members, groups, -1)


def nearest_members(points, between, eps, members):
    nearest = np.full(len(points), -1)
    for i in np.flatnonzero(~members):
        within = np.flatnonzero(members & (between[i] <= eps))
        nearest[i] = min(within, key=lambda j: (between[i, j], points[j].tolist(), j), default=-1)
    return nearest


def dbscan(points, eps, min_samples):
    between = distances(points, points)
    core = (between <= eps).sum(axis=1) >= min_samples
    groups, nearest = linked(between <= eps, core), nearest_members(points, between, eps, core)
    return by_first_row(np.where(nearest >= 0, groups[nearest], groups)), core


def nearest_by_xor(between, rows):
    columns = np.arange(len(between))
    nearest = [np.lexsort((columns ^ i, between[i], columns == i))[0] for i in rows]
    return nearest, between[rows, nearest]


def merged_distance(linkage, between, sizes, a, b):
    """Lance and Williams: from the union of clusters a and b to every cluster."""
    if linkage == "ward":
        squared = (sizes + sizes[a]) * between[a] ** 2 + (sizes + sizes[b]) * between[b] ** 2
        return np.sqrt(abs(squared - sizes * between[a, b] ** 2) / (sizes + sizes[a] + sizes[b]))
    if linkage == "weighted":
        return (between[a] + between[b]) / 2
    if linkage == "average":
        return (between[a] * sizes[a] + between[b] * sizes[b]) / (sizes[a] + sizes[b])
    return {"single": np.minimum, "complete": np.maximum}[linkage](between[a], between[b])


def assert_each_merge_joins_a_closest_pair(points, linkage, merges):
    n = len(points)
    between, sizes = distances(points, points), np.ones(n)
    place, apart = dict(enumerate(range(n))), ~np.eye(n, dtype=bool)
    rounding = 0 if linkage in ("single", "complete") else 1e-9
    assert len(merges) == n - 1
    for step, (left, right, height, size) in enumerate(merges):
        a, b = place.pop(left), place.pop(right)
        assert abs(between[a, b] - height) <= rounding * height
        assert between[apart].min() >= height * (1 - rounding)
        between[a] = between[:, a] = merged_distance(linkage, between, sizes, a, b)
        sizes[a] += sizes[b]
        assert sizes[a] == size
        apart[b] = apart[:, b] = False
        place[n + step] = a
