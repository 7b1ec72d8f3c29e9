"""What an algorithm is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from clumpd.algorithms.parameters import P
from clumpd.errors import InvalidInput, counted
from clumpd.results.models import Result
from clumpd.tables import Features
from clumpd.tables.points import Points
from clumpd_kernels import Backend

R = TypeVar("R", bound=Result, covariant=True)


@dataclass(frozen=True)
class Algorithm(Generic[P, R]):
    name: str
    summary: str
    params: type[P]
    result: type[R]
    fit: Callable[[Points, P, Backend], dict[str, Any]]
    """Gives the result's fields, less those that describe the request or that `run` adds.

    Centroids are in the points' space.
    """
    example: dict[str, Any]
    """A JSON request, shown in the OpenAPI pages."""
    device_bytes: Callable[[Features, P], int] | None = None
    """If it can stream a table from the host: the memory that it needs in order not to."""


def require_rows(n_rows: int, n_clusters: int) -> None:
    if n_clusters > n_rows:
        raise InvalidInput(
            "too_many_clusters",
            f"n_clusters is {n_clusters:,}, but the table has only {counted(n_rows, 'row')}.",
        )
