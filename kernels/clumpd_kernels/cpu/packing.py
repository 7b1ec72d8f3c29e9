"""Points laid out so that one matrix product gives a screen's lower bounds."""

from typing import Literal, NamedTuple

import numpy as np

from clumpd_kernels.backend import Array
from clumpd_kernels.cpu.threads import map_blocks, rows_per_block
from clumpd_kernels.screen import Frame, Precision


class Packed(NamedTuple):
    rows: Array
    """[u, |u|² − margin, 1] for each point."""
    margin: Array
    """Infinite for a clipped point."""


def pack(points: Array, frame: Frame, dtype: type[np.floating] = np.float32) -> Packed:
    n, width = points.shape
    precision = Precision.single if dtype is np.float32 else Precision.double
    relative, absolute, ceiling = precision(width)
    packed = Packed(np.empty((n, width + 2), dtype), np.empty(n, dtype))
    order: Literal["C", "F"] = "F" if width <= 8 else "C"  # NumPy is slow along a short axis.

    def work(block: slice) -> None:
        placed = np.subtract(points[block], frame.origin, order=order)
        placed *= frame.scale
        np.clip(placed, -ceiling, ceiling, out=placed)
        norm = np.einsum("ij,ij->i", placed, placed)
        margin = relative * norm + absolute
        rows = packed.rows[block]
        np.positive(placed, out=rows[:, :width], order=order)
        rows[:, width], rows[:, width + 1] = norm - margin, 1
        packed.margin[block] = np.where(norm < ceiling**2, margin, np.inf)

    map_blocks(work, n, rows_per_block(width + 2))
    return packed


def opposite(rows: Array) -> Array:
    """[−2v, 1, |v|² − margin], whose dot product with a packed row is the lower bound."""
    other: Array = rows * -2
    other[..., -2], other[..., -1] = 1, rows[..., -2]
    return other
