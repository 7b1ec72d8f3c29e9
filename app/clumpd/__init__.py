"""Exact clustering on CUDA or NumPy. The HTTP service is `clumpd serve`."""

from clumpd.algorithms import AGGLOMERATIVE, DBSCAN, HDBSCAN, KMEANS
from clumpd.errors import ClumpdError
from clumpd.functions import as_function
from clumpd_kernels import BackendUnavailable

__version__ = "0.1.0.dev0"

kmeans = as_function(KMEANS)
dbscan = as_function(DBSCAN)
hdbscan = as_function(HDBSCAN)
agglomerative = as_function(AGGLOMERATIVE)

__all__ = ["BackendUnavailable", "ClumpdError", "agglomerative", "dbscan", "hdbscan", "kmeans"]
