"""One clustering, from features to result."""

from clumpd.algorithms.base import Algorithm, P, R
from clumpd.tables import Features
from clumpd.tables.values import checked_points
from clumpd_kernels import Backend


def run(
    algorithm: Algorithm[P, R],
    features: Features,
    params: P,
    backend: Backend,
    to_host: bool = True,
) -> R:
    points = checked_points(features, backend)
    result = algorithm.result(
        algorithm=algorithm.name,
        backend=backend.name,
        n_rows=len(points),
        columns=features.columns,
        ignored_columns=features.ignored_columns,
        **algorithm.fit(points, params, backend),
    )
    return result.with_arrays(backend.to_host) if to_host else result
