"""The times that the hardware allows at best, from rates measured in the same run."""

import time
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from benchmarks.method import installed
from clumpd_kernels import Backend

_COPIED_CELLS = 2**27


def floor(backend: Backend, n_bytes: float, n_products: float = 0) -> str:
    """The time to read so many bytes, or to do so many multiply-adds, whichever is longer."""
    seconds = max(n_bytes / copy_rate(backend.xp), n_products / _matrix_rate(backend.xp))
    return f"floor {seconds:.2g} s"


@cache
def copy_rate(xp: ModuleType) -> float:
    """Bytes read and written in a second."""
    source, target = xp.full(_COPIED_CELLS, 1.0), xp.empty(_COPIED_CELLS)
    return 2 * int(source.nbytes) / _best_time(xp, lambda: target.__setitem__(..., source))


@cache
def _matrix_rate(xp: ModuleType) -> float:
    """Of float32 on a CPU. On a GPU of float16, by PyTorch; without it, floors count only bytes."""
    square: Any
    if xp is np:
        square = np.ones((2048, 2048), np.float32)
    elif installed("torch"):
        import torch

        square = torch.randn(8192, 8192, dtype=torch.float16, device="cuda")
    else:
        return float("inf")
    return len(square) ** 3 / _best_time(xp, lambda: square @ square)


def _best_time(xp: ModuleType, run: Callable[[], Any]) -> float:
    times = []
    for _ in range(5):
        started = time.perf_counter()
        run()
        if xp is not np:
            xp.cuda.runtime.deviceSynchronize()
        times.append(time.perf_counter() - started)
    return min(times)
