"""What an algorithm may ask of a backend.

Points are C-contiguous, finite float32 or float64 matrices. Row numbers and labels are int32.
float32 points hold no subnormal value, since CuPy compiles kernels to flush those to zero.

A distance is the square root of the squared differences, in float64, summed in column order and
unfused. Every primitive decides by that distance and breaks ties by a stated rule, so all backends
give the same bits.
"""

from types import ModuleType
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
"""An array of `Backend.xp`: NumPy's, or CuPy's, which has the same interface."""

MatrixLinkage: TypeAlias = Literal["complete", "average"]


class Edges(NamedTuple):
    a: Array
    b: Array
    length: Array


class Neighbours(NamedTuple):
    nearest: Array
    distance: Array


class Magnitudes(NamedTuple):
    smallest: float
    """The least absolute value that is not zero; zero if there is none."""
    largest: float
    """The greatest absolute value; NaN if any value is."""


class CentreSearch(Protocol):
    """Points prepared for many searches among changing centres."""

    def nearest(self, centres: Array) -> Array:
        """Each point's nearest float64 centre, the lowest among equals.

        It may be quicker when the centres are near those of the last call.
        """


class ClusterSums(Protocol):
    """Exact sums of the points in each cluster. At first no point is in any."""

    def assign(self, labels: Array) -> int:
        """Put each point in its cluster (-1 is none), and return how many moved."""

    def sizes(self) -> Array:
        """The number of points in each cluster, as int64."""

    def means(self) -> Array:
        """The float64 mean of each cluster; zero for an empty one."""


class Index(Protocol):
    """Points arranged for searches among themselves, in memory linear in their number."""

    def dense(self, eps: float, min_samples: int) -> Array:
        """Whether each point has `min_samples` points within eps, itself included."""

    def link(self, eps: float, members: Array) -> Array:
        """Group the members that steps of at most eps between members connect.

        Each group gets some number below the number of points; other points get -1.
        """

    def nearest_member(self, eps: float, members: Array) -> Array:
        """For each other point, its nearest member within eps; else, and for members, -1.

        Among equals the lexicographically smallest coordinates win, then the lowest row.
        """

    def shortest_exits(self, component: Array, n_components: int) -> Edges:
        """For each of two or more components, its least edge to another.

        Edges have a < b and are ordered by (length, a, b).
        """

    def nearest_clusters(self, sizes: Array, rows: Array) -> Neighbours:
        """With the points as the means of clusters, the Ward neighbour of each of `rows`.

        Ward's distance is sqrt(squared distance / (0.5 / size_i + 0.5 / size_j)). Among equals
        the least i XOR j wins. `rows` ascend.
        """


class DistanceMatrix(Protocol):
    """Distances between clusters, which start as single points.

    Cluster i occupies row and column `slots[i]` of the matrix; `slots` ascend.
    """

    def nearest(self, slots: Array, rows: Array) -> Neighbours:
        """The nearest other cluster to each of `rows`. Among equals the least i XOR j wins."""

    def merge(self, slots: Array, sizes: Array, a: Array, b: Array) -> None:
        """Merge each cluster b[p] into a[p], as if one by one. Pairs are disjoint; `a` ascends."""


class Backend(Protocol):
    name: Literal["cuda", "numpy"]
    device: str
    xp: ModuleType

    def place(self, table: Array) -> Array:
        """A job's C-contiguous table, from the host or a device, as an array of `xp`."""

    def to_host(self, array: Array) -> Array:
        """The array as NumPy's."""

    def free_bytes(self) -> int:
        """The memory that new arrays can still take."""

    def magnitudes(self, points: Array) -> Magnitudes:
        """The range of the absolute values. The one primitive that accepts any value."""

    def squared_distances(self, a: Array, b: Array) -> Array:
        """From every point of `a` (rows) to every point of `b` (columns), of one type."""

    def squared_errors(self, points: Array, centres: Array, labels: Array) -> Array:
        """The squared distance from each point to its own float64 centre."""

    def centre_search(self, points: Array) -> CentreSearch: ...

    def cluster_sums(self, points: Array, n_clusters: int) -> ClusterSums: ...

    def index(self, points: Array) -> Index: ...

    def distance_matrix(self, points: Array, linkage: MatrixLinkage) -> DistanceMatrix: ...

    def components(self, n_nodes: int, a: Array, b: Array) -> Array:
        """For each node, the lowest node that the edges a[i]-b[i] connect it to."""
