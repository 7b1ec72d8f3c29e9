"""The parameters of every algorithm."""

from typing import Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, model_validator

from clumpd.algorithms.fields import ColumnNames, Seed
from clumpd.errors import InvalidInput
from clumpd.tables import Selection
from clumpd.tables.metrics import MetricName
from clumpd_kernels import Array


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
    random_state: Seed = 0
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
