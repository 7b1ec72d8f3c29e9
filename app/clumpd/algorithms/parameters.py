"""The parameters of every algorithm, and how any model's are validated, from any source."""

from collections.abc import Iterable
from functools import cache
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

import numpy as np
import orjson
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from clumpd.errors import InvalidInput, listed, quoted, shortened, suggestion


class Repeatable:
    """Marks a list: in a query or a form, its key may be repeated for each item."""


def split_list(text: str) -> Any:
    """A list in one piece of text: JSON, or separated by commas."""
    if text.lstrip().startswith("["):
        return orjson.loads(text)
    return [item.strip() for item in text.split(",")]


def _no_boolean(value: Any) -> Any:
    if isinstance(value, bool | np.bool_):
        raise ValueError("should be a number")
    return value


def _column_names(value: Any) -> Any:
    if value is None:
        return None
    if isinstance(value, str):
        value = split_list(value)
    names = value if isinstance(value, Iterable) and not isinstance(value, dict) else [value]
    return [str(name) if isinstance(name, int | np.integer) else name for name in names]


Count: TypeAlias = Annotated[int, Field(ge=1, lt=2**31), BeforeValidator(_no_boolean)]
Length: TypeAlias = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_no_boolean)]
PositiveLength: TypeAlias = Annotated[
    float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_no_boolean)
]


class Params(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, arbitrary_types_allowed=True
    )

    columns: Annotated[list[str] | None, BeforeValidator(_column_names), Repeatable] = None
    """The features; by default the numeric columns. Columns of bare rows are named 0, 1, ..."""
    metric: Literal["euclidean"] = "euclidean"
    """How distance is measured."""
    random_state: Annotated[int, Field(ge=0), BeforeValidator(_no_boolean)] = 0
    """Seeds every random choice, so the same request gives the same answer."""


P = TypeVar("P", bound=Params)

_ALSO_CALLED = {
    "k": "n_clusters",
    "seed": "random_state",
    "minpts": "min_samples",
    "method": "linkage",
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
    description = model.model_fields[name].description
    return InvalidInput("missing_parameter", f'Parameter "{name}" is required. {description}')


def _validated_field(model: type[Params], name: str, raw: Any) -> Any:
    known = list(model.model_fields)
    if name not in known:
        hint = suggestion(_ALSO_CALLED.get(name.lower(), name), known)
        raise InvalidInput(
            "unknown_parameter",
            f"Unknown parameter {quoted(name)}.{hint} The parameters are {listed(known)}.",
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
