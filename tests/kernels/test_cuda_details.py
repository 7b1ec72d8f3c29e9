"""What the contract cannot show: 64-bit offsets, and the structures that only make things fast."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from clumpd_kernels.cuda.launch import TILE, narrow_width
from clumpd_kernels.cuda.packing import Packed, Screen
from clumpd_kernels.cuda.spatial import SpatialSearch
from clumpd_kernels.cuda.tiled import TiledSearch
from tests import naive
from tests.host_cuda.arrays import DeviceArray, allocate


@pytest.fixture
def gpu(host_backend):
    return host_backend.gpu


def untouched(*shape, dtype=np.float64):
    return DeviceArray(allocate(shape, dtype, poison=False))


def row_list(xp, rows, room=0):
    return xp.asarray([*rows, *[0] * room], np.int32), xp.full(1, len(rows), np.int32), 0


def test_a_matrix_is_indexed_past_2_to_the_32_cells(host_backend):
    xp, side = host_backend.xp, 65_537
    slots = np.array([3, 46_342, side - 2, side - 1])
    matrix = host_backend.distance_matrix(xp.zeros((1, 1)), "complete", xp.sqrt)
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
    labels, open_rows = untouched(n, dtype=np.int32), row_list(xp, [n - 2])
    exact = points, centres, width
    arguments = *exact, rows, targets, 1.0, open_rows, labels
    gpu.launch("nearest_wide.cu", "recheck_wide<double>", 1, *arguments)
    assert labels.host[-2] == 1

    labels.host[-2], contenders = 0, xp.asarray([0, -1, 1, -1], np.int32)
    gpu.launch(
        "nearest_wide.cu", "decide_contests<double>", 1, *exact, open_rows, contenders, labels
    )
    assert labels.host[-2] == 1


@pytest.mark.parametrize("rival", [-50, 0.5])
def test_a_contending_score_of_zero_is_rechecked_since_its_place_is_flushed_away(gpu, rival):
    xp = gpu.xp
    bias = np.full(TILE, -50, np.float32)
    bias[9], bias[2] = 0, rival
    cells, margin = xp.zeros((TILE, 32), np.uint16), xp.full(TILE, 1, np.float32)
    packed = Packed(cells, xp.asarray(bias), margin, 10, 32)
    kept = xp.zeros(10, np.int32), xp.zeros(10, np.float32), xp.zeros(10, np.float32)
    contests, to_recheck = (row_list(xp, [], room=10) for _ in range(2))
    outputs = kept, contests, xp.zeros(40, np.int32), to_recheck
    gpu.launch(
        "nearest_wide.cu", "nearest_wide", 10, packed, packed, row_list(xp, range(10)), *outputs
    )
    assert int(to_recheck[1][0]) == 10


@pytest.mark.parametrize("width", [32, 768])
@pytest.mark.parametrize("share", [1, 2])
@pytest.mark.parametrize("shrink", [1, 0.5, 0.25, 1e-7])
def test_float16_margins_cover_roundings_that_line_up_with_the_other_point(
    gpu, width, share, shrink
):
    random, xp = np.random.default_rng(width), gpu.xp
    signs, screen = random.choice([-1, 1], width), Screen(gpu, xp.zeros((1, width)))
    steps = np.r_[0.001, 0.1, 0.21, 0.35, 0.499, 0.501, 0.79, 0.9][:, None] * 2.0**-10
    u = (1 + steps) * signs * 64 / screen.scale
    v = np.r_[u, -u] * shrink
    rows, targets = screen.half(xp.asarray(u), 1 / share), screen.half(xp.asarray(v), float(share))
    cells = [
        side.cells.host.view(np.float16)[: side.n_rows].astype(float) for side in (rows, targets)
    ]
    lower = -2 * (cells[0] @ cells[1].T + rows.bias.host[:8, None] + targets.bias.host[:16])
    margins = rows.margin.host[:8, None] + targets.margin.host[:16]
    squared = naive.squared_distances(u, v) * screen.scale**2
    # What the tensor cores' sums and the tags may add; docs/exactness.md has the terms.
    norms = (cells[0] ** 2).sum(axis=1)[:, None] / share + (cells[1] ** 2).sum(axis=1) * share
    rest = (2.5 * width * 2.0**-23 + 2.0**-17) * norms
    assert (lower + rest < squared).all()
    assert (lower + 2 * margins - rest > squared).all()


@pytest.mark.parametrize(("width", "k"), [(2, 60), (16, 60), (40, 200)])
def test_rows_far_from_any_change_are_not_searched_again(host_backend, width, k):
    random, xp = np.random.default_rng(0), host_backend.xp
    centres = random.normal(size=(k, width))
    points = centres[random.integers(k, size=600)] + random.normal(size=(600, width)) * 1e-3
    search = host_backend.centre_search(xp.asarray(points))
    search.nearest(xp.asarray(centres))
    centres[0] += 1e-3 if width <= 16 else 9
    search.nearest(xp.asarray(centres))
    assert int(search._counts[1]) < 30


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
    order = gpu.xp.asnumpy(
        SpatialSearch(gpu, gpu.xp.asarray(points), "euclidean", narrow_width(width)).row
    )
    assert sorted(order) == list(range(len(points)))
    steps = np.linalg.norm(np.diff(points[order], axis=0), axis=1)
    to_tenth = KDTree(points).query(points[order[1:]], [10])[0][:, 0]
    assert np.median(steps / to_tenth) < 1.5


def test_the_tiled_order_keeps_each_blob_together(gpu):
    random = np.random.default_rng(0)
    blob = random.integers(4, size=4000)
    points = random.normal(size=(4, 20))[blob] * 50 + random.normal(size=(4000, 20))
    order = gpu.xp.asnumpy(TiledSearch(gpu, gpu.xp.asarray(points), "euclidean").row)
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
