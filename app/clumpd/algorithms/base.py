"""What an algorithm is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from clumpd.algorithms.parameters import P
from clumpd.errors import InvalidInput, counted
from clumpd.results.models import Result
from clumpd_kernels import Array, Backend

R = TypeVar("R", bound=Result, covariant=True)


@dataclass(frozen=True)
class Algorithm(Generic[P, R]):
    name: str
    summary: str
    params: type[P]
    result: type[R]
    fit: Callable[[Array, P, Backend], dict[str, Any]]
    """Gives the result's fields, less those that describe the request."""
    example: dict[str, Any]
    """A JSON request, shown in the OpenAPI pages."""


def require_rows(points: Array, n_clusters: int) -> None:
    if n_clusters > len(points):
        raise InvalidInput(
            "too_many_clusters",
            f"n_clusters is {n_clusters:,}, but the table has only {counted(len(points), 'row')}.",
        )
