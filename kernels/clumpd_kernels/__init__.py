"""The hot primitives under clumpd's algorithms, on CUDA and on NumPy."""

from clumpd_kernels.backend import (
    Array,
    Backend,
    Density,
    Edges,
    Index,
    MatrixLinkage,
    Measure,
    Neighbours,
    Norm,
    Quota,
)
from clumpd_kernels.choice import BackendName, BackendUnavailable, choose_backend

__all__ = [
    "Array",
    "Backend",
    "BackendName",
    "BackendUnavailable",
    "Density",
    "Edges",
    "Index",
    "MatrixLinkage",
    "Measure",
    "Neighbours",
    "Norm",
    "Quota",
    "choose_backend",
]
