"""How far centres have moved, and what that leaves of a point's bounds."""

import numpy as np
from scipy.spatial import KDTree

from clumpd_kernels.backend import Array
from clumpd_kernels.cpu import threads
from clumpd_kernels.cpu.distances import squared_errors
from clumpd_kernels.screen import SAFETY, Frame

_FEW_COLUMNS = 4
_FEW_CENTRES = 1000
_LONGEST = 2.0**100


def above(distances: Array, frame: Frame) -> Array:
    """Bounds on float64 distances in the screen's frame, as float32, whatever their rounding."""
    scaled = np.minimum(distances, _LONGEST / frame.scale) * frame.scale
    return np.where(scaled < _LONGEST, scaled * (1 + SAFETY) + 2.0**-50, np.inf).astype(np.float32)


def below(distances: Array, frame: Frame) -> Array:
    scaled: Array = np.minimum(distances, _LONGEST / frame.scale) * (frame.scale * (1 - SAFETY))
    return scaled.astype(np.float32)


class Drift:
    """In few columns, only a centre's neighbours can come near its points: the rest are too far."""

    def __init__(self, before: Array, centres: Array, frame: Frame) -> None:
        k, width = centres.shape
        moves = above(np.sqrt(squared_errors(centres, before, np.arange(k))), frame)
        self.moves: Array = np.where((centres != before).any(axis=1), moves, np.float32(0))
        """Zero only for a centre that stayed."""
        self._neighbourhood = None
        if width <= _FEW_COLUMNS and k >= 3 * (n_near := 3 << width):
            workers = threads.count() if k > _FEW_CENTRES else 1
            found = KDTree(centres).query(centres, k=n_near + 2, workers=workers)
            distances, near = map(np.asarray, found)
            fastest = self.moves.take(near[:, :-1]).max(axis=1)
            self._neighbourhood = fastest, below(distances[:, -1], frame)

    def loosened(self, labels: Array, upper: Array, lower: Array) -> Array:
        """Raises the upper bounds in place, and gives new lower ones."""
        labels = labels.astype(np.intp)
        upper += self.moves.take(labels)
        upper *= 1 + SAFETY / 4
        if self._neighbourhood:
            fastest, rest = (by_label.take(labels) for by_label in self._neighbourhood)
            lower = np.minimum(lower - fastest, rest - upper, out=rest)
        else:
            lower = lower - self.moves.max()
        left: Array = np.multiply(lower, 1 - SAFETY / 4, out=lower)
        return left
