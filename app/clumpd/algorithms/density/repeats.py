"""Tables of many equal rows, each set of them reduced to one row of their weight."""

import numpy as np

from clumpd.algorithms.density.quota import weights_of_sets
from clumpd.algorithms.hierarchy.duplicates import without_duplicates
from clumpd_kernels import Array, Backend, Density, Norm, Quota

_PROBED_ROWS, _PROBED_COLUMNS = 1000, 16
_MOST_DISTINCT = 0.9


def density_of_repeats(
    points: Array, norm: Norm, limit: float, quota: Quota, backend: Backend
) -> Density | None:
    """What `Index.density` gives; None unless even a sample of the rows has repeats."""
    if not (step := len(points) // _PROBED_ROWS):
        return None
    sample = backend.to_host(points[::step, :_PROBED_COLUMNS])
    mixed = (sample * np.sqrt(np.arange(sample.shape[1]) + np.pi)).sum(axis=1)
    if len(np.unique(mixed)) > _MOST_DISTINCT * len(sample):
        return None
    rows, sets, _ = without_duplicates(points, backend)
    weights = weights_of_sets(quota, sets, len(rows), backend)
    core, group = backend.index(points[rows], norm).density(limit, Quota(quota.need, weights))
    return Density(core[sets], group[sets])
