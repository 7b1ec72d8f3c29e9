"""Runs every primitive, in each of its compiled forms, and compares the answers with NumPy's."""

from collections.abc import Iterator
from typing import get_args

import numpy as np

from clumpd_kernels.backend import Array, Backend, Cells, Norm, Quota
from clumpd_kernels.buckets import GRID_COLUMNS
from clumpd_kernels.cpu import NumpyBackend
from clumpd_kernels.cuda.centres import MIDDLE_WIDTH
from clumpd_kernels.cuda.launch import NARROW_WIDTHS

_ROWS = 300
_WIDE = 40


class SelfCheckFailed(Exception):
    pass


def self_check(backend: Backend) -> None:
    """On CUDA this also compiles every kernel, so that no request waits for the compiler."""
    for width in *NARROW_WIDTHS, MIDDLE_WIDTH, _WIDE:
        for dtype in np.float32, np.float64:
            # Whole numbers tie often, and the offset is more than a screen can resolve.
            points = (np.random.default_rng(width).integers(0, 20, (_ROWS, width)) + 1e4).astype(
                dtype
            )
            answers = zip(_answers(backend, points), _answers(NumpyBackend(), points), strict=True)
            for (name, found), (_, expected) in answers:
                if not np.array_equal(backend.to_host(found), expected):
                    raise SelfCheckFailed(
                        f"{name} on {width} {points.dtype} columns differs from NumPy's"
                    )


def _answers(backend: Backend, host_points: Array) -> Iterator[tuple[str, Array]]:
    xp = backend.xp
    points = xp.asarray(host_points)
    rows = xp.arange(_ROWS, dtype=np.int32)
    yield "magnitudes", xp.asarray(backend.magnitudes(points))

    search, centres = backend.centre_search(points), points[:200].astype(np.float64) + 0.5
    yield "nearest of few centres", search.nearest(centres[:5])
    for moving in slice(0), slice(None), slice(0, 9):
        centres[moving] -= 0.25
        yield "nearest centre", (labels := search.nearest(centres))
    yield "squared_errors", (errors := backend.squared_errors(points, centres, labels))
    yield "least_rows", backend.least_rows(errors, labels, len(centres))
    for weights in None, rows / 301:
        sums = backend.cluster_sums(points, len(centres), weights)
        sums.assign(rows % 7)
        tally = sums.assign(labels)
        yield "weights", xp.asarray(np.append(tally.weights, tally.n_moved))
        yield "sums", xp.stack([tally.means, sums.totals()])
        yield "sizes", sums.sizes()
    if points.shape[1] == MIDDLE_WIDTH:
        return

    ways = xp.stack([rows[:70] // 2, rows[:70] % 3])
    found = backend.cohesion(points[:70], ways, _as_they_are)
    yield "cohesion", xp.concatenate([found.own, found.other]).astype(np.float32)
    yield "enclosed", found.enclosed
    if (width := points.shape[1]) <= GRID_COLUMNS:
        binned = backend.binned(points, Cells((1e4,) * width, 0.3, 0.5, (5,) * width), Quota(3))
        yield "binned", xp.concatenate([binned.cell, binned.member >= 0, binned.full])
    for norm in get_args(Norm):
        yield "squared_errors", backend.squared_errors(points, centres, labels, norm)
        yield from _searches(backend, points, norm)

    index = backend.index(points)
    if points.dtype == np.float64:
        yield "nearest_clusters", xp.stack(index.nearest_clusters(rows % 5 + 1, rows[::3]))
    for linkage in "complete", "average":
        matrix = backend.distance_matrix(points[:60], linkage, _as_they_are)
        matrix.merge(rows[:60], rows[:60] + 1, rows[:20], rows[40:60])
        yield linkage, xp.stack(matrix.nearest(rows[:40], rows[:40]))


def _searches(backend: Backend, points: Array, norm: Norm) -> Iterator[tuple[str, Array]]:
    xp, index = backend.xp, backend.index(points, norm)
    rows = xp.arange(_ROWS, dtype=np.int32)
    yield "squared_distances", (squared := backend.squared_distances(points[:9], points, norm))
    near = np.median(np.sort(backend.to_host(squared)), axis=0)
    # Few neighbours, and more than the grid or a survey is meant for.
    for limit, quota in (near[4], Quota(5)), (near[-30], Quota(270, rows.astype(np.int64) % 3)):
        core, group = index.density(float(limit), quota)
        yield "cores", core
        yield "groups", (group[:, None] == group) & (group >= 0)
        yield "first_rows", xp.sort(backend.first_rows(group, _ROWS))

    kth = xp.zeros(_ROWS)
    for found in index.nearest(rows, 4):
        kth[found.rows] = found.squared.max(axis=0)
    yield "nearest", kth
    exits = index.shortest_exits(rows // 3, _ROWS // 3, xp.sqrt(kth) * (rows % 2))
    yield "shortest_exits", xp.stack(exits)
    yield "components", backend.components(_ROWS, exits.a, exits.b)


def _as_they_are(squared: Array) -> Array:
    return squared
