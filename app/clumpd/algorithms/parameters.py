"""The parameters of every algorithm, and how any model's are validated, from any source."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Annotated, Any, Literal, Self, TypeAlias, TypeVar

import numpy as np
import orjson
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from clumpd.errors import InvalidInput, listed, quoted, shortened, suggestion
from clumpd.tables import Selection, is_on_device
from clumpd.tables.metrics import MetricName
from clumpd_kernels import Array


class Repeatable:
    """Marks a list: in a query or a form, its key may be repeated for each item."""


def split_list(text: str) -> Any:
    """A list in one piece of text: JSON, or separated by commas."""
    if text.lstrip().startswith("["):
        return orjson.loads(text)
    return [item.strip() for item in text.split(",")]


def no_boolean(value: Any) -> Any:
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


def numbers(value: Any) -> Array:
    """As float64 on the host; empty if the value is no array of numbers."""
    try:
        return np.array(value.get() if is_on_device(value) else value, np.float64, order="C")
    except (ValueError, TypeError, OverflowError):
        return np.empty(0)


def _name_or_weights(value: Any) -> Any:
    if isinstance(no_boolean(value), int | np.integer):
        return str(value)
    if isinstance(value, str):
        if "," not in value and not value.lstrip().startswith("["):
            return value
        with suppress(ValueError):
            if (weights := numbers(split_list(value))).size and weights.ndim == 1:
                return weights
        return value
    if value is not None and (not (value := numbers(value)).size or value.ndim != 1):
        raise ValueError("should be a column's name, or a list of one number for each row")
    return value


ColumnNames: TypeAlias = Annotated[list[str] | None, BeforeValidator(_column_names), Repeatable]
SampleWeight: TypeAlias = Annotated[
    str | Array | None, PlainValidator(_name_or_weights, str | list[float] | None), Repeatable
]
Count: TypeAlias = Annotated[int, Field(ge=1, lt=2**31), BeforeValidator(no_boolean)]
Length: TypeAlias = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(no_boolean)]
PositiveLength: TypeAlias = Annotated[
    float, Field(gt=0, allow_inf_nan=False), BeforeValidator(no_boolean)
]


class Params(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, arbitrary_types_allowed=True
    )

    columns: ColumnNames = None
    """The features; by default the numeric columns. Columns of bare rows are named 0, 1, ..."""
    describe: ColumnNames = None
    """Columns whose mean in each cluster is wanted. They are no features, unless in `columns`."""
    scale: Literal["none", "standard"] = "none"
    """`standard` takes each feature to mean 0 and variance 1 first."""
    metric: MetricName = "euclidean"
    """How distance is measured."""
    random_state: Annotated[int, Field(ge=0), BeforeValidator(no_boolean)] = 0
    """Seeds every random choice, so the same request gives the same answer."""
    quality: bool = False
    """Add silhouettes, the Davies-Bouldin index, and whether each cluster is well separated."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.columns == []:
            raise InvalidInput("invalid_parameter", 'Parameter "columns" names no column.')
        if self.scale == "standard" and self.metric == "haversine":
            raise InvalidInput(
                "conflicting_parameter",
                "scale=standard would distort the degrees that metric=haversine needs. "
                "Leave scale out.",
            )
        return self

    def weighed_by(self) -> str | Array | None:
        """The rows' weights, or their column."""
        return None

    def selection(self) -> Selection:
        weights = self.weighed_by()
        beside = [*(self.describe or []), *([weights] if isinstance(weights, str) else [])]
        return Selection(self.columns, list(dict.fromkeys(beside)), self.metric == "haversine")


class EuclideanParams(Params):
    metric: Literal["euclidean"] = "euclidean"
    """How distance is measured."""


P = TypeVar("P", bound=Params)

_ALSO_CALLED = {
    "k": "n_clusters",
    "seed": "random_state",
    "minpts": "min_samples",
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
    description = model.model_fields[name].description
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
