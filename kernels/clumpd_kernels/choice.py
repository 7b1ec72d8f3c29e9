"""Which backend runs."""

import logging
from functools import cache
from importlib import import_module
from typing import Literal, TypeAlias

from clumpd_kernels.backend import Backend
from clumpd_kernels.cpu import NumpyBackend
from clumpd_kernels.cuda import CudaBackend
from clumpd_kernels.selfcheck import self_check

BackendName: TypeAlias = Literal["auto", "cuda", "numpy"]

_log = logging.getLogger("clumpd")


class BackendUnavailable(RuntimeError):
    """CUDA was asked for and does not work here."""


@cache
def choose_backend(name: BackendName) -> Backend:
    """`auto` is CUDA where a device passes the self-check, and otherwise NumPy."""
    if name == "numpy":
        return NumpyBackend()
    if name == "cuda":
        return _checked_cuda()
    if name != "auto":
        raise ValueError(f"backend must be auto, cuda or numpy, not {name!r}.")
    try:
        backend = choose_backend("cuda")
    except BackendUnavailable as reason:
        _log.log(
            logging.INFO if isinstance(reason.__cause__, ModuleNotFoundError) else logging.WARNING,
            "Using the NumPy backend. %s",
            reason,
        )
        return choose_backend("numpy")
    _log.info("Using the CUDA backend: %s passed the self-check.", backend.device)
    return backend


def _checked_cuda() -> Backend:
    try:
        backend = CudaBackend(import_module("cupy"))
        self_check(backend)
    except ModuleNotFoundError as error:
        raise BackendUnavailable(
            "CUDA needs CuPy: install clumpd with the cuda12 or cuda13 extra."
        ) from error
    except Exception as error:  # CuPy has many kinds: no driver, no device, no compiler.
        raise BackendUnavailable(f"CUDA does not work here: {str(error).rstrip('.')}.") from error
    return backend
