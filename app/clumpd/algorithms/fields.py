"""The types of parameters, and how each is read from JSON, text or Python."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Any, TypeAlias

import numpy as np
import orjson
from pydantic import (
    BeforeValidator,
    Field,
    PlainValidator,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from clumpd.tables import is_on_device
from clumpd_kernels import Array


class Repeatable:
    """Marks a list: in a query or a form, its key may be repeated for each item."""


def split_list(text: str) -> Any:
    """A list in one piece of text: JSON, or separated by commas."""
    if text.lstrip().startswith("["):
        return orjson.loads(text)
    return [item.strip() for item in text.split(",")]


def expecting(choices: str) -> WrapValidator:
    """For a union: one message that names every choice, in place of one for each."""

    def validate(value: Any, validated: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validated(value)
        except ValidationError:
            raise ValueError(f"should be {choices}") from None

    return WrapValidator(validate)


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


def numbers(value: Any) -> Array:
    """As float64 on the host; empty if the value is no array of numbers."""
    try:
        return np.array(value.get() if is_on_device(value) else value, np.float64, order="C")
    except (ValueError, TypeError, OverflowError):
        return np.empty(0)


def _name_or_weights(value: Any) -> Any:
    if isinstance(_no_boolean(value), int | np.integer):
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
Count: TypeAlias = Annotated[int, Field(ge=1, lt=2**31), BeforeValidator(_no_boolean)]
Several: TypeAlias = Annotated[int, Field(ge=2, lt=2**31)]
Seed: TypeAlias = Annotated[int, Field(ge=0), BeforeValidator(_no_boolean)]
Length: TypeAlias = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_no_boolean)]
PositiveLength: TypeAlias = Annotated[
    float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_no_boolean)
]
