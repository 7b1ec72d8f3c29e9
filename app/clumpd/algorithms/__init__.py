"""The algorithms, each written once over a Backend. Routes and jobs follow from this registry."""

from typing import Any

from clumpd.algorithms.base import Algorithm
from clumpd.algorithms.density.dbscan import DBSCAN
from clumpd.algorithms.density.hdbscan import HDBSCAN
from clumpd.algorithms.hierarchy.agglomerative import AGGLOMERATIVE
from clumpd.algorithms.kmeans.kmeans import KMEANS

_ALL: list[Algorithm[Any, Any]] = [KMEANS, DBSCAN, HDBSCAN, AGGLOMERATIVE]
ALGORITHMS = {algorithm.name: algorithm for algorithm in _ALL}

__all__ = ["AGGLOMERATIVE", "ALGORITHMS", "DBSCAN", "HDBSCAN", "KMEANS"]
