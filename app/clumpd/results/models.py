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
Numbers: TypeAlias = Annotated[_AsItIs, _array_of({"type": "number"})]
NumbersOrNulls: TypeAlias = Annotated[_AsItIs, _array_of({"type": ["number", "null"]})]
Matrix: TypeAlias = Annotated[_AsItIs, _array_of({"type": "array", "items": {"type": "number"}})]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    def with_arrays(self, convert: Callable[[Array], Array]) -> Self:
        def converted(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: converted(item) for name, item in value.items()}
            if isinstance(value, Part):
                return value.with_arrays(convert)
            return convert(value) if hasattr(value, "dtype") else value

        return self.model_copy(update=converted(vars(self)))

    def given(self) -> dict[str, Any]:
        """The fields, less those that were not asked for."""
        fields = type(self).model_fields
        return {
            name: value for name, value in self if value is not None or fields[name].is_required()
        }


class Notice(Part):
    code: str
    message: str


class Quality(Part):
    """Over the rows that are in a cluster. A null stands for what is undefined."""

    silhouette: float | None
    """From −1 to 1; higher is better."""
    davies_bouldin: float | None
    """From 0 up; lower is better."""
    silhouettes: NumbersOrNulls
    """The mean silhouette of each cluster."""
    well_separated: list[bool | None]
    """For each cluster: each member is nearer to all other members than to any outsider."""
    sample_size: int | None = None
    """Present if the rest is from a sample, which can show that separation fails, but no more."""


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
    medoids: Integers
    """For each cluster, the row of its member nearest the centroid."""
    means: dict[str, NumbersOrNulls] | None = None
    """For each column in `describe`, its mean in each cluster, leaving out nulls."""
    quality: Quality | None = None
    labels: Integers
    """One for each input row, in input order; -1 is noise."""
    warnings: list[Notice]
