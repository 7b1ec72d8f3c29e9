"""The one way to a kernel: compiled on first use, and launched with checked arguments.

CuPy checks nothing, so the types follow a rule. An array is a pointer to its type, an int is `int`,
a float is `double`, a NumPy scalar is itself, and a tuple is a struct of these, in order.
"""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from clumpd_kernels.backend import Array, Norm
from clumpd_kernels.buckets import FARTHEST

SOURCES = Path(__file__).parent

WARP = 32

BLOCK = 128
"""The threads in every block."""

TILE = 128
"""The rows in a tensor-core tile."""

NARROW_WIDTHS = (2, 3, 4, 8)
"""Points of up to eight columns are padded to one of these; wider ones go to the tensor cores."""


class Sizes(NamedTuple):
    """Each is also a macro in the kernels, in capitals."""

    leaf: int = 8
    """The points in a leaf of the spatial tree."""
    chunk: int = 32
    """The columns in a step of the tensor-core loop."""
    tile_batch: int = 128
    """The most tiles whose boxes a block tests at once."""
    centre_chunk: int = 512
    rows_per_thread: int = 4
    pair_rows: int = 32
    pair_columns: int = 64
    band: int = 2560
    """The columns of a matrix of all pairs that are held at a time."""
    stride_blocks: int = 2048
    """The blocks of a grid-stride loop."""
    crowded: int = 48
    """The points in a bucket from which the tree is quicker than the grid."""
    waiting: int = 64
    """The pairs that a survey may keep, for each point."""
    heap_cells: int = 2**25
    """The neighbours that one launch finds, for all its queries together."""


def narrow_width(width: int) -> int | None:
    return next((padded for padded in NARROW_WIDTHS if padded >= width), None)


def real(points: Array) -> str:
    return {"float32": "float", "float64": "double"}[points.dtype.name]


def real_and_norm(points: Array, norm: Norm) -> str:
    return f"{real(points)}, {'true' if norm == 'manhattan' else 'false'}"


def count_of(length: int, size: int) -> int:
    """How many pieces of a size cover a length."""
    return -(-length // size)


@dataclass(frozen=True)
class Struct:
    """A struct laid out once for many launches. Its fields keep the arrays alive."""

    fields: tuple[object, ...]
    laid_out: Array


class Gpu:
    def __init__(self, cupy: ModuleType, sizes: Sizes) -> None:
        self.xp = cupy
        self.sizes = sizes
        self._kernels: dict[str, Any] = {}
        macros = {"block": BLOCK, "tile": TILE, "narrow": NARROW_WIDTHS[-1], "farthest": FARTHEST}
        macros |= sizes._asdict()
        # CuPy's disk cache sees the options but not the headers, hence their digest.
        headers = b"".join(path.read_bytes() for path in sorted(SOURCES.glob("*.cuh")))
        self.options = (
            "--std=c++17",
            "--fmad=false",
            f"-I{SOURCES}",
            f"-DHEADERS_{hashlib.sha256(headers).hexdigest()}",
            *(f"-D{name.upper()}={value}" for name, value in macros.items()),
        )

    def launch(self, file: str, kernel: str, n_threads: int, *arguments: object) -> None:
        """Run a kernel of a `.cu` file on at least `n_threads` threads."""
        if not n_threads:
            return
        if kernel not in self._kernels:
            module = self.xp.RawModule(
                code=(SOURCES / file).read_text(encoding="utf-8"),
                options=self.options,
                name_expressions=[kernel],
            )
            self._kernels[kernel] = module.get_function(kernel)
        grid = (count_of(n_threads, BLOCK),)
        self._kernels[kernel](grid, (BLOCK,), tuple(map(self._argument, arguments)))

    def ints(self, array: Array) -> Array:
        converted: Array = self.xp.ascontiguousarray(array, dtype=np.int32)
        return converted

    def struct(self, *fields: object) -> Struct:
        return Struct(fields, self._argument(fields))

    def _argument(self, value: object) -> Any:
        if isinstance(value, Struct):
            return value.laid_out
        if isinstance(value, tuple):
            fields, layout = self._struct(value)
            return np.array([fields], _dtype(layout))
        if isinstance(value, self.xp.ndarray):
            if not value.flags.c_contiguous:
                raise ValueError("A kernel takes only C-contiguous arrays.")
            return value
        if isinstance(value, np.generic):
            return value
        if isinstance(value, int | float):
            return np.int32(value) if isinstance(value, int) else np.float64(value)
        raise TypeError(f"A kernel cannot take a {type(value).__module__}.{type(value).__name__}.")

    def _struct(self, value: object) -> tuple[Any, Any]:
        """A field's value and layout; for a struct, tuples of those."""
        if isinstance(value, tuple):
            fields, layout = zip(*map(self._struct, value), strict=True)
            return fields, layout
        field = self._argument(value)
        if isinstance(field, np.generic):
            return field, field.dtype.str
        return field.data.ptr, "u8"


@cache
def _dtype(layout: str | tuple[Any, ...]) -> np.dtype[Any]:
    if isinstance(layout, str):
        return np.dtype(layout)
    return np.dtype([("", _dtype(field)) for field in layout], align=True)
