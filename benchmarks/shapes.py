"""DBSCAN and HDBSCAN beside scikit-learn, on published sets of awkward shapes."""

from collections.abc import Iterator

import numpy as np

from benchmarks import density, hdbscan
from benchmarks.data import Table
from benchmarks.method import Options, Row

SETS = {
    "other/chameleon_t4_8k": (10, 20),
    "other/chameleon_t7_10k": (10, 12),
    "fcps/atom": (15, 5),
    "fcps/chainlink": (0.15, 5),
    "fcps/lsun": (0.45, 5),
    "fcps/target": (0.4, 5),
}
"""eps, and min_samples, which is also min_cluster_size."""


def rows(options: Options) -> Iterator[Row]:
    for name, (eps, min_samples) in SETS.items():
        if options.sets and (path := options.sets / f"{name}.data.gz").exists():
            table, points = Table(name), np.loadtxt(path)
            yield density.row(density.Case(table, eps, min_samples=min_samples), points, options)
            yield hdbscan.row(table, points, min_samples, options)
