"""Sums of whole numbers, which are the same in any order and so on every backend."""

import numpy as np

from clumpd_kernels import Array, Backend


def summed(values: Array | int, sets: Array, n_sets: int, backend: Backend) -> Array:
    """Of int64 values that are not negative, by set."""
    terms = np.uint64(values) if isinstance(values, int) else values.view(np.uint64)
    sums: Array = backend.xp.zeros(n_sets, np.uint64)
    backend.xp.add.at(sums, sets, terms)
    return sums.view(np.int64)
