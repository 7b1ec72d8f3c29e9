"""For a table that the device cannot hold: it stays on the host, and searches stream it through.

Only nearest centre is worth the transfer. The other primitives read each value once or twice, which
the host does as fast as it could send them. Both give the same bits, so the answer does not change.
"""

import numpy as np

from clumpd_kernels.backend import Array, Backend, CentreSearch
from clumpd_kernels.cpu import NumpyBackend

_CHUNKS_IN_MEMORY = 8
_CHUNKS_LEFT_FREE = 3
"""For the chunk in transit, and for other searches."""

_BYTES_PER_ROW = 128
_BYTES_PER_CENTRE_CELL = 24


def within_memory(backend: Backend, n_bytes: int) -> Backend:
    """The backend itself if it has so much memory free, and else one that streams through it."""
    fits = isinstance(backend, NumpyBackend) or n_bytes <= backend.free_bytes()
    return backend if fits else StreamingBackend(backend)


class StreamingBackend(NumpyBackend):
    def __init__(self, device: Backend) -> None:
        self.name, self.device, self._device = device.name, device.device, device

    def centre_search(self, points: Array) -> CentreSearch:
        return _StreamedSearch(self._device, points)


class _StreamedSearch:
    """The first chunks stay on the device, with their bounds. The rest are sent for each search."""

    def __init__(self, device: Backend, points: Array) -> None:
        self._device, self._points = device, points
        self._chunk_bytes = device.free_bytes() // _CHUNKS_IN_MEMORY
        self._step = max(1, self._chunk_bytes // (2 * points[0].nbytes + _BYTES_PER_ROW))
        self._labels = np.empty(len(points), np.int32)
        self._staying: list[CentreSearch] = []

    def nearest(self, centres: Array) -> Array:
        device, extra = self._device, centres.size * _BYTES_PER_CENTRE_CELL
        room = (_CHUNKS_IN_MEMORY - _CHUNKS_LEFT_FREE) * self._chunk_bytes - extra
        n_staying = max(0, room // (self._chunk_bytes + extra))
        del self._staying[n_staying:]
        placed = device.xp.asarray(centres)
        for number, start in enumerate(range(0, len(self._points), self._step)):
            rows = slice(start, start + self._step)
            self._labels[rows] = device.to_host(
                self._search(number, rows, n_staying).nearest(placed)
            )
        return self._labels

    def _search(self, number: int, rows: slice, n_staying: int) -> CentreSearch:
        if number < len(self._staying):
            return self._staying[number]
        search = self._device.centre_search(self._device.place(self._points[rows]))
        if number < n_staying:
            self._staying.append(search)
        return search
