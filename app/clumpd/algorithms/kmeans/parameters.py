"""What a k-means request may say."""

from typing import Annotated, Any, Literal, Self, TypeAlias, get_args

import numpy as np
from pydantic import PlainValidator, model_validator

from clumpd.algorithms.fields import (
    Count,
    Length,
    Repeatable,
    SampleWeight,
    Several,
    expecting,
    numbers,
    split_list,
)
from clumpd.algorithms.hierarchy.tree import Linkage
from clumpd.algorithms.kmeans.seeding import Seeding
from clumpd.algorithms.parameters import Params
from clumpd.algorithms.validation import missing_parameter
from clumpd.errors import InvalidInput, counted, listed
from clumpd.limits import LARGEST_VALUE
from clumpd_kernels import Array

CENTRES_FORM = "Write centres as [[1, 1], [5, 4]]; a flat list is centres of one value each."


def _init(value: Any) -> Any:
    if isinstance(value, str):
        if (name := value.replace(" ", "+")) in get_args(Seeding):  # In a query, + is a space.
            return name
        value = split_list(value)
    elif isinstance(value, list):
        if value and isinstance(name := value[0], str) and name[:1].isalpha():
            return _init(name if set(map(str, value)) == {name} else None)
        value = [split_list(centre) if isinstance(centre, str) else centre for centre in value]
    centres = numbers(value)
    if not centres.size or centres.ndim not in (1, 2):
        raise ValueError(
            f"should be {listed(get_args(Seeding))} or a list of centres of equal length"
        )
    if not (np.abs(centres) <= LARGEST_VALUE).all():
        raise ValueError(f"centres should be finite and within ±{LARGEST_VALUE:g}")
    return centres.reshape(len(centres), -1)


_Init: TypeAlias = Annotated[
    Seeding | Array, PlainValidator(_init, Seeding | list[list[float]]), Repeatable
]


class KMeansParams(Params):
    metric: Literal["euclidean", "cosine", "haversine"] = "euclidean"
    """How distance is measured."""
    n_clusters: Annotated[
        Count | Literal["sqrt", "auto"] | None, expecting('a whole number from 1, "sqrt" or "auto"')
    ] = None
    """The number of clusters; `sqrt` for √(rows / 2), or `auto` for the best silhouette.

    It may be left out when init lists centres.
    """
    max_clusters: Several = 20
    """The most clusters that `auto` tries."""
    init: _Init = "k-means++"
    """Where the centres start: `k-means++`, `random`, `farthest`, `hierarchical`, or a list."""
    n_init: Count = 1
    """How many starts to try; the lowest inertia wins."""
    max_iter: Count = 300
    """The most iterations from each start."""
    tol: Length = 1e-6
    """Stop when moving the centres lowers inertia by less than this fraction of it."""
    refine: bool | None = None
    """Move badly placed centres to escape local optima. On, unless init lists centres."""
    sample_weight: SampleWeight = None
    """A column's name, or a number for each row. A row of weight 2 counts as two."""
    super_clusters: Count | None = None
    """Also merge the clusters into this many larger ones."""
    super_linkage: Linkage = "single"
    """How the distance between two groups of centroids is measured."""

    @model_validator(mode="after")
    def _knows_k(self) -> Self:
        if isinstance(self.init, str):
            if self.n_clusters is None:
                raise missing_parameter(type(self), "n_clusters")
        elif self.n_clusters not in (None, len(self.init)):
            raise InvalidInput(
                "conflicting_parameter",
                f"n_clusters is {self.n_clusters}, "
                f"but init has {counted(len(self.init), 'centre')}. {CENTRES_FORM}",
            )
        return self

    def weighed_by(self) -> str | Array | None:
        return self.sample_weight

    def refines(self) -> bool:
        return isinstance(self.init, str) if self.refine is None else self.refine
