"""The fields that every result has."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, PlainValidator, WithJsonSchema

from clumpd_kernels import Array


def _array_of(items: dict[str, Any]) -> WithJsonSchema:
    return WithJsonSchema({"type": "array", "items": items})


# Arrays pass through untouched: their numbers never become Python objects.
_AsItIs: TypeAlias = Annotated[Array, PlainValidator(lambda array: array)]
Integers: TypeAlias = Annotated[_AsItIs, _array_of({"type": "integer"})]
Booleans: TypeAlias = Annotated[_AsItIs, _array_of({"type": "boolean"})]
Matrix: TypeAlias = Annotated[_AsItIs, _array_of({"type": "array", "items": {"type": "number"}})]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    def with_arrays(self, convert: Callable[[Array], Array]) -> Self:
        return self.model_copy(
            update={
                name: value.with_arrays(convert) if isinstance(value, Part) else convert(value)
                for name, value in self
                if isinstance(value, Part) or hasattr(value, "dtype")
            }
        )


class Notice(Part):
    code: str
    message: str


class Result(Part):
    algorithm: str
    backend: Literal["cuda", "numpy"]
    n_rows: int
    columns: list[str]
    """The features used."""
    ignored_columns: list[str]
    """The columns left out."""
    n_clusters: int
    """Noise is not a cluster."""
    sizes: Integers
    centroids: Matrix
    labels: Integers
    """One for each input row, in input order; -1 is noise."""
    warnings: list[Notice]
