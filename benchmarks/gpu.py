"""The peers on a GPU."""

from collections.abc import Callable
from typing import Any

from benchmarks.method import Runs, installed
from clumpd_kernels import Array, Backend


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

    def flash_kmeans() -> Any:
        from flash_kmeans import batch_kmeans_Euclid

        centres = _tensor(start.astype(points.dtype))
        return batch_kmeans_Euclid(
            _tensor(points)[None], len(start), max_iters=n_iter, tol=0.0, init_centroids=centres
        )[0]

    def cuml() -> Any:
        from cuml import KMeans

        model = KMeans(n_clusters=len(start), init=start, n_init=1, max_iter=n_iter, tol=1e-30)
        return model.fit_predict(points)

    return _of_those_installed(flashlib=flashlib, flash_kmeans=flash_kmeans, cuml=cuml)


def dbscan_peers(points: Array, eps: float, min_samples: int, metric: str) -> Runs:
    """Each gives labels. The metric is Euclidean or cosine."""

    def flashlib() -> Any:
        from flashlib import flash_dbscan

        rows = _tensor(points)
        if metric == "cosine":
            return flash_dbscan(
                rows / rows.norm(dim=1, keepdim=True), (2 * eps) ** 0.5, min_samples
            )
        return flash_dbscan(rows, eps, min_samples)

    def dbscan_torch() -> Any:
        from dbscan_torch import dbscan2d

        return dbscan2d(_tensor(points), eps, min_samples)

    planar = {"dbscan_torch": dbscan_torch} if points.shape[1] == 2 else {}
    return _of_those_installed(flashlib=flashlib, **planar)


def hdbscan_peers(points: Array, min_cluster_size: int) -> Runs:
    """Each takes points on the host, and gives labels."""

    def cuhc() -> Any:
        from cuhc import HDBSCAN

        return HDBSCAN(min_cluster_size=min_cluster_size).fit_predict(points)

    return _of_those_installed(cuhc=cuhc)


def linkage_peers(points: Array, linkage: str) -> Runs:
    """Each takes points on the host, and gives a linkage matrix."""

    def cuhc() -> Any:
        from cuhc import linkage as cuhc_linkage

        return cuhc_linkage(points, linkage)

    return _of_those_installed(cuhc=cuhc)


def to_host(answer: Any, backend: Backend) -> Array:
    return backend.to_host(backend.xp.asarray(answer))
