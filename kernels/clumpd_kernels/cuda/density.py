"""Launches density.cu."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from clumpd_kernels.backend import Array, Density, Quota
from clumpd_kernels.cuda.forest import roots
from clumpd_kernels.cuda.search import ABSENT, Groups, Search
from clumpd_kernels.cuda.tiled import TiledSearch

Steps = tuple[Array, Array, Array]
"""By position: whether it is a core, the forest of the cores, and a border's nearest core or -1."""


def density(search: Search, limit: float, quota: Quota) -> Density:
    xp, n = search.gpu.xp, len(search.row)
    surveyed = _in_one_pass(search, limit, quota) if isinstance(search, TiledSearch) else None
    core, parent, nearest = surveyed or _step_by_step(search, limit, quota)
    found = Density(xp.empty(n, bool), xp.empty(n, np.int32))
    search.gpu.launch("density.cu", "label_rows", n, search.row, n, core, nearest, parent, *found)
    return found


def _step_by_step(search: Search, limit: float, quota: Quota) -> Steps:
    xp, n = search.gpu.xp, len(search.row)
    core, parent, nearest = xp.empty(n, bool), search.everyone(), xp.empty(n, np.int32)
    search.run("density.cu", "find_cores", search.everyone(), limit, search.quota(quota), core)
    cores = search.gpu.ints(xp.flatnonzero(core))
    for groups, window in _rounds(search, parent, core):
        search.run("density.cu", "link_cores", cores, groups, window, limit, parent)
    search.run("density.cu", "find_nearest_core", xp.flatnonzero(~core), groups, limit, nearest)
    return core, parent, nearest


def _in_one_pass(search: Search, limit: float, quota: Quota) -> Steps | None:
    """None if more pairs had to wait than there is room for."""
    gpu, xp, n = search.gpu, search.gpu.xp, len(search.row)
    room = n * (min(quota.need, gpu.sizes.waiting) if quota.weights is None else gpu.sizes.waiting)
    count = xp.zeros(1, np.uint64)
    waiting = xp.empty((room, 2), np.int32), count, np.uint64(room)
    own = xp.full(n, 1) if quota.weights is None else quota.weights[search.row]
    core, parent, nearest = own >= quota.need, search.everyone(), xp.full(n, -1, np.int32)
    state = search.quota(quota), waiting, xp.zeros(n, np.uint64), core, parent
    for groups, window in _rounds(search, parent, None):
        search.run("density.cu", "survey", search.everyone(), groups, window, limit, *state)
    if (n_pairs := int(count[0])) > room:
        return None
    arguments = search.struct(search.everyone()), waiting, core, parent, nearest
    gpu.launch("density.cu", f"settle_pairs<{search.type_name}>", n_pairs, *arguments)
    return core, parent, nearest


def _rounds(
    search: Search, parent: Array, present: Array | None
) -> Iterator[tuple[Groups, tuple[int, int]]]:
    """Each window of earlier positions, with the groups that the links so far have made."""
    n = len(parent)
    for near, far in pairwise([0, *(window for window in search.windows if window < n), n]):
        group = roots(search.gpu, parent) if near or present is None else parent
        if present is not None:
            group = search.gpu.xp.where(present, group, np.int32(ABSENT))
        yield search.groups(group), (near, far)
