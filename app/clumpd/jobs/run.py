"""One clustering, from features to result."""

from clumpd.algorithms.base import Algorithm, R
from clumpd.algorithms.parameters import P
from clumpd.results.models import Notice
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
    fitted = algorithm.fit(points, params, backend)
    warnings = [Notice(code=code, message=text) for code, text in features.warnings.items()]
    result = algorithm.result(
        algorithm=algorithm.name,
        backend=backend.name,
        n_rows=len(points),
        columns=features.columns,
        ignored_columns=features.ignored_columns,
        warnings=warnings + fitted.pop("warnings", []),
        **fitted,
    )
    return result.with_arrays(backend.to_host) if to_host else result
