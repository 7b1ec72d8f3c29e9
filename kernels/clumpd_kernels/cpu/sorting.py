"""A stable sort of whole numbers, several times as quick as NumPy's `argsort`."""

import numpy as np

from clumpd_kernels.backend import Array

_PLACE_BITS = 31


def sorted_with_order(values: Array) -> tuple[Array, Array]:
    """Of int64 from 0 to 2^32, each sorted as one number with its place."""
    keys = values << _PLACE_BITS
    keys |= np.arange(len(keys))
    keys.sort()
    return keys >> _PLACE_BITS, keys & 2**_PLACE_BITS - 1
