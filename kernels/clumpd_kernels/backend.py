"""What an algorithm may ask of a backend.

Points are C-contiguous, finite float32 or float64 matrices. Row numbers and labels are int32.
float32 points hold no subnormal value, since CuPy compiles kernels to flush those to zero.

A distance is the square root of the squared differences, in float64, summed in column order and
unfused. Under the Manhattan norm it is the absolute differences, summed likewise; the root of its
square is itself again, from 1e-154 up, so both norms are handled as squares. Every primitive
decides by that distance and breaks ties by a stated rule, so all backends give the same bits.
"""

from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
"""An array of `Backend.xp`: NumPy's, or CuPy's, which has the same interface."""

Norm: TypeAlias = Literal["euclidean", "manhattan"]

MatrixLinkage: TypeAlias = Literal["complete", "average"]

Measure: TypeAlias = Callable[[Array], Array]
"""Turns squared distances, in place, into those of a metric that orders pairs as they do."""

LEAST_WEIGHT = 2.0**-200


class Edges(NamedTuple):
    a: Array
    b: Array
    length: Array


class Neighbours(NamedTuple):
    nearest: Array
    distance: Array


class Nearby(NamedTuple):
    """Column c of each matrix is about rows[c], in no order."""

    rows: Array
    others: Array
    squared: Array


class Quota(NamedTuple):
    """The weight that makes a neighbourhood dense, in whole numbers, which add in any order."""

    need: int
    """Below 2^62."""
    weights: Array | None = None
    """int64, from zero to `need`. Without them each point weighs one."""

    def of(self, rows: Array) -> "Quota":
        return self if self.weights is None else Quota(self.need, self.weights[rows])


class Density(NamedTuple):
    core: Array
    group: Array
    """Some number below the number of points for each cluster, and -1 for noise."""


class Cells(NamedTuple):
    """A box of equal cubes, numbered in C order. The outermost ones stretch to infinity."""

    corner: tuple[float, ...]
    per_unit: float
    margin: float
    """A point is at floor((x − corner) · per_unit + margin), in each column."""
    shape: tuple[int, ...]


class Binned(NamedTuple):
    cell: Array
    """Of each point."""
    member: Array
    """Of each cell: any one of its points, or -1."""
    full: Array
    """Whether each cell holds the quota."""


class Magnitudes(NamedTuple):
    smallest: float
    """The least absolute value that is not zero; zero if there is none."""
    largest: float
    """The greatest absolute value; NaN if any value is."""


class Tally(NamedTuple):
    n_moved: int
    weights: Array
    """On the host: each cluster's total weight, which without weights is its size."""
    means: Array
    """Each cluster's float64 mean; zero if it has no weight."""


class Cohesion(NamedTuple):
    """For each way to label some points, and each point. Distances are good to 1e-9."""

    own: Array
    """The sum of its distances to its own cluster."""
    other: Array
    """Its least mean distance to another cluster; infinite if there is none."""
    enclosed: Array
    """Under the first labels alone: whether all its cluster is nearer to it than any outsider."""


class CentreSearch(Protocol):
    """Points prepared for many searches among changing centres."""

    def nearest(self, centres: Array) -> Array:
        """Each point's nearest float64 centre, the lowest among equals.

        It is quicker when the centres are near those of the last call. The array is the search's
        own: it must not be changed, and the next call overwrites it.
        """


class ClusterSums(Protocol):
    """Exact sums of the points in each cluster. At first no point is in any.

    With weights, the terms are the float64 products of a point and its weight.
    """

    def assign(self, labels: Array) -> Tally:
        """Put each point in its cluster; -1 is none."""

    def sizes(self) -> Array:
        """The number of points in each cluster, as int64."""

    def totals(self) -> Array:
        """The sum of each cluster, as float64."""


class Index(Protocol):
    """Points arranged for searches among themselves, in memory linear in their number."""

    def density(self, limit: float, quota: Quota) -> Density:
        """DBSCAN, where neighbours are at a squared distance of at most `limit`.

        A point is a core if it and its neighbours hold the quota. Cores that are neighbours share
        a group. Any other point takes the group of its nearest neighbouring core, and among equals
        of the one with the lexicographically smallest coordinates. The three steps are one
        primitive, since they can share one pass over the pairs.
        """

    def nearest(self, rows: Array, k: int) -> Iterator[Nearby]:
        """The k nearest other points to each of `rows`, any among equals, in batches.

        A batch's memory is linear in the number of points, whatever k is.
        """

    def shortest_exits(self, component: Array, n_components: int, floors: Array) -> Edges:
        """For each of two or more components, its least edge to another.

        An edge's length is the distance, raised to the floor of either end. Edges have a < b and
        are ordered by (length, a, b).
        """

    def nearest_clusters(self, sizes: Array, rows: Array) -> Neighbours:
        """With the points as the means of clusters, the Ward neighbour of each of `rows`.

        Ward's distance is sqrt(squared distance / (0.5 / size_i + 0.5 / size_j)). Among equals
        the least i XOR j wins. Sizes are at least 1, and need not be whole. `rows` ascend. The norm
        is Euclidean.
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

    def squared_distances(self, a: Array, b: Array, norm: Norm = "euclidean") -> Array:
        """From every point of `a` (rows) to every point of `b` (columns), of one type."""

    def squared_errors(
        self, points: Array, centres: Array, labels: Array, norm: Norm = "euclidean"
    ) -> Array:
        """The squared distance from each point to its own float64 centre."""

    def centre_search(self, points: Array) -> CentreSearch: ...

    def cluster_sums(
        self, points: Array, n_clusters: int, weights: Array | None = None
    ) -> ClusterSums:
        """Weights are float64: zero, or from `LEAST_WEIGHT` to one."""

    def least_rows(self, values: Array, labels: Array, n_clusters: int) -> Array:
        """For each cluster, the first of its rows with the least value; -1 if it has none."""

    def first_rows(self, labels: Array, n_clusters: int) -> Array:
        """For each cluster, its first row; -1 if it has none."""

    def cohesion(
        self, points: Array, labels: Array, measure: Measure, norm: Norm = "euclidean"
    ) -> Cohesion:
        """Each row of `labels` is one way to label the points; -1 is in no cluster."""

    def index(self, points: Array, norm: Norm = "euclidean") -> Index: ...

    def binned(self, points: Array, cells: Cells, quota: Quota) -> Binned:
        """For up to three columns. The quota is below 2^31."""

    def distance_matrix(
        self, points: Array, linkage: MatrixLinkage, measure: Measure
    ) -> DistanceMatrix: ...

    def components(self, n_nodes: int, a: Array, b: Array) -> Array:
        """For each node, the lowest node that the edges a[i]-b[i] connect it to."""
