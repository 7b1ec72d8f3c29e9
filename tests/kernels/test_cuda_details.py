"""What the contract cannot show: 64-bit offsets, and the structures that only make things fast."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from clumpd_kernels.cuda.launch import TILE, narrow_width
from clumpd_kernels.cuda.packing import Packed
from clumpd_kernels.cuda.spatial import SpatialSearch
from clumpd_kernels.cuda.tiled import TiledSearch
from tests.host_cuda.arrays import DeviceArray, allocate


@pytest.fixture
def gpu(host_backend):
    return host_backend.gpu


def untouched(*shape, dtype=np.float64):
    return DeviceArray(allocate(shape, dtype, poison=False))


def test_a_matrix_is_indexed_past_2_to_the_32_cells(host_backend):
    xp, side = host_backend.xp, 65_537
    slots = np.array([3, 46_342, side - 2, side - 1])
    matrix = host_backend.distance_matrix(xp.zeros((1, 1)), "complete")
    matrix._cells = untouched(side, side)
    line = np.array([0.0, 10, 13, 14])
    matrix._cells.host[np.ix_(slots, slots)] = abs(line - line[:, None])
    matrix.merge(*map(xp.asarray, (slots, [1, 1, 1, 1], [2], [3])))
    nearest, distance = matrix.nearest(xp.asarray(slots[:3]), xp.arange(3))
    assert (nearest.tolist(), distance.tolist()) == ([1, 2, 1], [10, 4, 4])


def test_rows_are_indexed_past_2_to_the_32_cells(host_backend):
    xp, centres = host_backend.xp, untouched(2**22 + 1, 1024)
    centres.host[-1] = 2
    errors = host_backend.squared_errors(xp.zeros((1, 1024)), centres, xp.asarray([2**22]))
    assert errors.tolist() == [4096]


def test_tiles_are_fetched_past_2_to_the_32_cells(gpu):
    xp, width, n = gpu.xp, 1024, 2**22 + 2
    points, cells = untouched(n, width), untouched(n - 2 + TILE, width, dtype=np.uint16)
    points.host[-2, 0] = 3
    bias, margin = (untouched(n - 2 + TILE, dtype=np.float32) for _ in range(2))
    rows = Packed(cells, bias, margin, n, width)
    centres = xp.asarray(np.eye(2, width)[::-1] * 3)
    targets = Packed(xp.zeros((TILE, width), np.uint16), bias[:TILE], margin[:TILE], 2, width)
    labels, open_rows = untouched(n, dtype=np.int32), xp.asarray([n - 2], np.int32)
    arguments = points, centres, width, rows, targets, 1.0, open_rows, xp.full(1, 1, np.int32)
    gpu.launch("centres.cu", "recheck_wide<double>", 1, *arguments, labels)
    assert labels.host[-2] == 1


def test_a_best_score_of_zero_is_rechecked_since_its_place_is_flushed_away(gpu):
    xp = gpu.xp
    bias = np.full(TILE, -50, np.float32)
    bias[9] = 0
    cells, margin = xp.zeros((TILE, 32), np.uint16), xp.zeros(TILE, np.float32)
    packed = Packed(cells, xp.asarray(bias), margin, 10, 32)
    labels, open_rows, n_open = (xp.zeros(10, np.int32) for _ in range(3))
    gpu.launch("centres.cu", "nearest_wide", 10, packed, packed, labels, open_rows, n_open)
    assert int(n_open[0]) == 10


def with_sentinels(points):
    points[::20, 0] = -9999
    return points


@pytest.mark.parametrize(
    ("width", "shape"),
    [
        (2, lambda points: points),
        (3, lambda points: np.r_[points, [[1e15] * 3]]),
        (5, with_sentinels),
        (8, lambda points: points + np.arange(len(points))[:, None] % 3 * 1e9),
        (8, lambda points: points * [1e4, 1, 1, 1, 1, 1, 1, 1]),
        (4, lambda points: points**9),
    ],
)
def test_successive_points_in_the_spatial_order_are_near_neighbours(gpu, width, shape):
    points = shape(np.random.default_rng(0).normal(size=(4000, width)))
    order = gpu.xp.asnumpy(SpatialSearch(gpu, gpu.xp.asarray(points), narrow_width(width)).row)
    assert sorted(order) == list(range(len(points)))
    steps = np.linalg.norm(np.diff(points[order], axis=0), axis=1)
    to_tenth = KDTree(points).query(points[order[1:]], [10])[0][:, 0]
    assert np.median(steps / to_tenth) < 1.5


def test_the_tiled_order_keeps_each_blob_together(gpu):
    random = np.random.default_rng(0)
    blob = random.integers(4, size=4000)
    points = random.normal(size=(4, 20))[blob] * 50 + random.normal(size=(4000, 20))
    order = gpu.xp.asnumpy(TiledSearch(gpu, gpu.xp.asarray(points)).row)
    assert np.count_nonzero(np.diff(blob[order])) < 20


@pytest.mark.parametrize(
    ("argument", "error"),
    [
        (lambda xp: xp.zeros((4, 4))[:, 1], ValueError),
        (lambda xp: np.zeros(4), TypeError),
        (lambda xp: 2**31, OverflowError),
    ],
)
def test_a_launch_refuses_strides_host_arrays_and_ints_that_do_not_fit(gpu, argument, error):
    with pytest.raises(error):
        gpu.launch("forest.cu", "find_roots", 1, argument(gpu.xp))
