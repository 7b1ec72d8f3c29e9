"""One clustering, from features to result."""

from clumpd.algorithms.base import Algorithm, R
from clumpd.algorithms.parameters import P, Params
from clumpd.results.models import Notice
from clumpd.results.quality import quality
from clumpd.results.summary import column_means
from clumpd.tables import Features
from clumpd.tables.metrics import metric_for
from clumpd.tables.points import Points, Space
from clumpd.tables.scaling import Standard, dominance_warning
from clumpd.tables.values import checked_column, checked_values
from clumpd.tables.weights import checked_weights, normalised
from clumpd_kernels import Backend
from clumpd_kernels.streaming import within_memory


def run(
    algorithm: Algorithm[P, R],
    features: Features,
    params: P,
    backend: Backend,
    to_host: bool = True,
) -> R:
    convert = backend.to_host if to_host else backend.xp.asarray
    if algorithm.device_bytes:
        backend = within_memory(backend, algorithm.device_bytes(features, params))
    points, warnings = _points(features, params, backend)
    described = {name: checked_column(features, name, backend) for name in params.describe or []}
    fitted = algorithm.fit(points, params, backend)
    labels, n_clusters = fitted["labels"], fitted["n_clusters"]
    fitted["centroids"] = points.space.restored(fitted["centroids"])
    if described:
        fitted["means"] = {
            name: column_means(column, points, labels, n_clusters, backend)
            for name, column in described.items()
        }
    if params.quality:
        fitted["quality"] = quality(points, labels, n_clusters, params.random_state, backend)
    result = algorithm.result(
        algorithm=algorithm.name,
        backend=backend.name,
        n_rows=len(points),
        columns=features.columns,
        ignored_columns=features.ignored_columns,
        warnings=warnings + fitted.pop("warnings", []),
        **fitted,
    )
    return result.with_arrays(convert)


def _points(features: Features, params: Params, backend: Backend) -> tuple[Points, list[Notice]]:
    metric = metric_for(params.metric, features, backend)
    values, warnings = checked_values(features, backend), features.warnings
    given, weights, unit, standard = None, None, 1.0, None
    if (weighed_by := params.weighed_by()) is not None:
        given = checked_weights(weighed_by, features, backend)
        weights, unit = normalised(given, backend)
    if params.scale == "standard":
        standard = Standard.of(values, weights, params.metric == "cosine", backend)
    elif params.metric != "haversine":
        warnings = warnings | dominance_warning(features, values, backend)
    space = Space(metric, standard, backend)
    notices = [Notice(code=code, message=message) for code, message in warnings.items()]
    return Points(space.placed(values), space, weights, unit, given), notices
