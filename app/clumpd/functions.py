"""Each algorithm as a Python function."""

import inspect
from typing import Any, Protocol, cast

from clumpd.algorithms.base import Algorithm, R
from clumpd.algorithms.validation import validated
from clumpd.jobs.run import run
from clumpd.tables import features_of, is_on_device
from clumpd_kernels import Backend, BackendName, choose_backend


class ClusteringFunction(Protocol[R]):
    def __call__(
        self, data: Any, *, backend: BackendName | Backend = "auto", **parameters: Any
    ) -> R: ...


def as_function(algorithm: Algorithm[Any, R]) -> ClusteringFunction[R]:
    def function(data: Any, *, backend: BackendName | Backend = "auto", **parameters: Any) -> R:
        params = validated(algorithm.params, parameters.items())
        chosen = cast(Backend, backend) if hasattr(backend, "xp") else choose_backend(backend)
        features = features_of(data, params.selection())
        return run(algorithm, features, params, chosen, to_host=not is_on_device(data))

    fields, empty = algorithm.params.model_fields, inspect.Parameter.empty
    data, backend, _ = inspect.signature(function).parameters.values()
    keywords = [
        backend.replace(
            name=name, annotation=empty, default=empty if f.is_required() else f.default
        )
        for name, f in fields.items()
    ]
    signature = inspect.Signature([data, *keywords, backend], return_annotation=algorithm.result)
    vars(function)["__signature__"] = signature
    function.__name__ = function.__qualname__ = algorithm.name
    function.__module__ = "clumpd"
    function.__doc__ = "\n".join(
        [
            f"{algorithm.summary}\n",
            "data: A NumPy or CuPy array, a list of rows, or an Arrow-compatible table.",
            *(f"{name}: {field.description}" for name, field in fields.items()),
            "backend: `auto`, `cuda` or `numpy`.",
        ]
    )
    return function
