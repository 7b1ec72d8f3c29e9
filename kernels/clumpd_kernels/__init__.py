"""The hot primitives under clumpd's algorithms, on CUDA and on NumPy."""

from clumpd_kernels.backend import Array, Backend, Edges, MatrixLinkage, Measure, Neighbours
from clumpd_kernels.choice import BackendName, BackendUnavailable, choose_backend

__all__ = [
    "Array",
    "Backend",
    "BackendName",
    "BackendUnavailable",
    "Edges",
    "MatrixLinkage",
    "Measure",
    "Neighbours",
    "choose_backend",
]
