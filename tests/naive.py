"""The definitions, in float64 and by brute force."""

import math
from fractions import Fraction

import numpy as np
from scipy.cluster import hierarchy
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform


def squared_distances(a, b):
    a, b = np.asarray(a, np.float64), np.asarray(b, np.float64)
    total = np.zeros((len(a), len(b)))
    for column in range(a.shape[1]):
        total += (a[:, column, None] - b[:, column]) ** 2
    return total


def distances(a, b, norm="euclidean"):
    if norm == "euclidean":
        return np.sqrt(squared_distances(a, b))
    a, b = np.asarray(a, np.float64), np.asarray(b, np.float64)
    return sum(abs(a[:, column, None] - b[:, column]) for column in range(a.shape[1]))


def squares(points, norm):
    """Between all points, as the primitives compare them."""
    if norm == "euclidean":
        return squared_distances(points, points)
    return distances(points, points, norm) ** 2


def mean(points):
    return [float(sum(map(Fraction, column.tolist())) / len(points)) for column in points.T]


def by_first_row(groups):
    numbers = {-1: -1}
    return [numbers.setdefault(group, len(numbers) - 1) for group in np.asarray(groups).tolist()]


def held(near, weights):
    """The weight of each row's neighbours: the exact sum, rounded once if it is not whole."""
    if weights is None:
        return near.sum(axis=1)
    total = sum if weights.dtype.kind == "i" else math.fsum
    return np.array([total(weights[row].tolist()) for row in near], object)


def assert_is_dbscan(points, between, near, need, weights, core, groups):
    """Check the definition, clause by clause. `near` says which pairs are neighbours."""
    np.testing.assert_array_equal(core, held(near, weights) >= need, "cores")
    _, linked = connected_components(near[core][:, core])
    assert (groups[core] >= 0).all()
    assert by_first_row(groups[core]) == by_first_row(linked), "clusters of cores"
    for row in np.flatnonzero(~core):
        cores = np.flatnonzero(near[row] & core)
        nearest = min(cores, key=lambda j: (between[row, j], points[j].tolist()), default=None)
        assert groups[row] == (-1 if nearest is None else groups[nearest]), f"row {row}"


def core_distances(between, need, weights=None):
    return np.array(
        [
            next(eps for eps in np.sort(row) if held([row <= eps], weights)[0] >= need)
            for row in between
        ]
        if weights is not None
        else np.sort(between)[:, need - 1]
    )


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


def hdbscan(points, size, min_samples, method):
    """Campello's, in which edges that tie go at once: each chosen cluster's rows, and their
    probabilities."""
    between = distances(points, points)
    core = core_distances(between, min_samples)
    between = np.maximum(between, np.maximum(core, core[:, None]))

    def best(rows, born):
        density, staying = np.zeros(len(points)), rows
        while len(staying):
            among = between[np.ix_(staying, staying)]
            height = hierarchy.single(squareform(among, checks=False))[-1, 2]
            density[staying] = last = 1 / height if height else np.inf
            _, part = connected_components(among < height)
            parts = [staying[part == p] for p in np.flatnonzero(np.bincount(part) >= size)]
            staying = parts[0] if len(parts) == 1 else []
        stability, below = (density[rows] - born).sum(), [best(part, last) for part in parts]
        total = sum(total for total, _ in below)
        if born and (not below or (method == "eom" and stability >= total)):
            return stability, [
                (rows, np.where(density[rows] < last, density[rows] / min(last, 1e308), 1))
            ]
        return total, [cluster for _, clusters in below for cluster in clusters]

    return best(np.arange(len(points)), 0)[1]
