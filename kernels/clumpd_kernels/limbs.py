"""A quota's weights as two limbs, whose sums over any number of rows fit in int64."""

from clumpd_kernels.backend import Array

LIMB_BITS = 31


def limbs(weights: Array) -> tuple[Array, Array]:
    """The low one first."""
    return weights & 2**LIMB_BITS - 1, weights >> LIMB_BITS


def joined_up_to(need: int, low: Array, high: Array) -> Array:
    """Sums of limbs as one number again, or the need where they exceed it."""
    total: Array = high.clip(None, (need >> LIMB_BITS) + 1) * 2**LIMB_BITS + low
    return total.clip(None, need)
