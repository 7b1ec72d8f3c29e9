"""From parameters as given, in any of their sources, to a model or a clear error."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from clumpd.algorithms.fields import Repeatable
from clumpd.algorithms.parameters import P, Params
from clumpd.errors import InvalidInput, listed, quoted, shortened, suggestion

_ALSO_CALLED = {
    "k": "n_clusters",
    "seed": "random_state",
    "minpts": "min_samples",
    "min_pts": "min_samples",
    "method": "linkage",
    "weight": "sample_weight",
    "weights": "sample_weight",
}


def from_text(model: type[Params], fields: Iterable[tuple[str, str]]) -> list[tuple[str, Any]]:
    """The parameters in a query or a form, with the repeats of a list's key gathered."""
    texts: dict[str, list[str]] = {}
    for name, text in fields:
        texts.setdefault(name, []).append(text)
    given: list[tuple[str, Any]] = []
    for name, values in texts.items():
        field = model.model_fields.get(name)
        gathered = len(values) > 1 and field is not None and Repeatable in field.metadata
        given += [(name, values)] if gathered else [(name, value) for value in values]
    return given


def validated(model: type[P], given: Iterable[tuple[str, Any]]) -> P:
    values: dict[str, Any] = {}
    for name, raw in given:
        value = _validated_field(model, name, raw)
        if name in values and not np.array_equal(values[name], value):
            raise InvalidInput(
                "conflicting_parameter",
                f'Parameter "{name}" is given twice, as {shortened(values[name])} '
                f"and as {shortened(value)}. Give it once.",
            )
        values[name] = value
    for name, field in model.model_fields.items():
        if field.is_required() and name not in values:
            raise missing_parameter(model, name)
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise error.errors()[0]["ctx"]["error"] from None


def missing_parameter(model: type[Params], name: str) -> InvalidInput:
    description = " ".join(str(model.model_fields[name].description).split())
    return InvalidInput("missing_parameter", f'Parameter "{name}" is required. {description}')


def _validated_field(model: type[Params], name: str, raw: Any) -> Any:
    known = list(model.model_fields)
    if name not in known:
        hint = suggestion(_ALSO_CALLED.get(name.lower(), name), known)
        raise InvalidInput(
            "unknown_parameter",
            f"Unknown parameter {quoted(name)}.{hint} "
            f"The parameters are {listed(known, len(known))}.",
        )
    try:
        return _adapter(model, name).validate_python(raw)
    except ValidationError as error:
        why = error.errors()[0]["msg"].removeprefix("Value error, ").removeprefix("Input ")
        shown = quoted(raw) if isinstance(raw, str) else shortened(raw)
        raise InvalidInput(
            "invalid_parameter", f'Parameter "{name}" cannot be {shown}: {shortened(why, 200)}.'
        ) from None


@cache
def _adapter(model: type[Params], name: str) -> TypeAdapter[Any]:
    return TypeAdapter(model.model_fields[name].rebuild_annotation(), config=model.model_config)
