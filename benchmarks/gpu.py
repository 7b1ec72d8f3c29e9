"""What only a GPU run needs: the peers there, and the floors that the hardware sets."""

import time
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

from benchmarks.method import Runs, installed
from clumpd_kernels import Array, Backend

_COPIED_CELLS = 2**27


def _tensor(array: Array) -> Any:
    import torch

    return torch.as_tensor(array, device="cuda")


def _of_those_installed(**runs: Callable[[], Any]) -> Runs:
    return {module: run for module, run in runs.items() if installed(module)}


def kmeans_peers(points: Array, start: Array, n_iter: int) -> Runs:
    """Each gives labels."""

    def flashlib() -> Any:
        from flashlib import flash_kmeans

        centres = _tensor(start.astype(points.dtype))
        return flash_kmeans(
            _tensor(points), len(start), max_iters=n_iter, tol=0.0, init_centroids=centres
        )[0]

    def cuml() -> Any:
        from cuml import KMeans

        model = KMeans(n_clusters=len(start), init=start, n_init=1, max_iter=n_iter, tol=1e-30)
        return model.fit_predict(points)

    return _of_those_installed(flashlib=flashlib, cuml=cuml)


def dbscan_peers(points: Array, eps: float, min_samples: int) -> Runs:
    """Each gives labels."""

    def flashlib() -> Any:
        from flashlib import flash_dbscan

        return flash_dbscan(_tensor(points), eps, min_samples)

    def dbscan_torch() -> Any:
        from dbscan_torch import dbscan2d

        return dbscan2d(_tensor(points), eps, min_samples)

    planar = {"dbscan_torch": dbscan_torch} if points.shape[1] == 2 else {}
    return _of_those_installed(flashlib=flashlib, **planar)


def linkage_peers(points: Array, linkage: str) -> Runs:
    """Each takes points on the host, and gives a linkage matrix."""

    def cuhc() -> Any:
        from cuhc import linkage as cuhc_linkage

        return cuhc_linkage(points, linkage)

    return _of_those_installed(cuhc=cuhc)


def to_host(answer: Any, backend: Backend) -> Array:
    return backend.to_host(backend.xp.asarray(answer))


def floor(backend: Backend, n_bytes: float, n_products: float = 0) -> str:
    """The time to read so many bytes, or to do so many multiply-adds, whichever is longer."""
    seconds = max(n_bytes / _copy_rate(backend.xp), n_products / _matrix_rate(backend.xp))
    return f"floor {seconds:.2g} s"


def _best_time(xp: ModuleType, run: Callable[[], Any]) -> float:
    times = []
    for _ in range(5):
        started = time.perf_counter()
        run()
        xp.cuda.runtime.deviceSynchronize()
        times.append(time.perf_counter() - started)
    return min(times)


@cache
def _copy_rate(xp: ModuleType) -> float:
    block = xp.zeros(_COPIED_CELLS)
    return 2 * int(block.nbytes) / _best_time(xp, block.copy)


@cache
def _matrix_rate(xp: ModuleType) -> float:
    """Of float16, by PyTorch. Without it, floors count bytes alone."""
    if not installed("torch"):
        return float("inf")
    import torch

    square = torch.randn(8192, 8192, dtype=torch.float16, device="cuda")
    return 8192**3 / _best_time(xp, lambda: square @ square)
