"""Seeded tables of the kinds that break fast clustering code."""

import numpy as np


def _blobs(random, n, d):
    return random.uniform(-10, 10, (7, d))[random.integers(7, size=n)] + random.normal(size=(n, d))


def _outlier(random, n, d):
    points = _blobs(random, n, d)
    points[n // 2] = 1e15
    return points


KINDS = {
    "blobs": _blobs,
    "structureless": lambda random, n, d: random.normal(size=(n, d)),
    "grid": lambda random, n, d: random.integers(0, max(2, round(n ** (1 / d))), (n, d)),
    "duplicates": lambda random, n, d: _blobs(random, 9, d)[random.integers(9, size=n)],
    "constant": lambda random, n, d: np.full((n, d), 0.1),
    "line": lambda random, n, d: np.arange(n)[:, None] * np.ones(d),
    "far_from_origin": lambda random, n, d: 1.7e9 + 300 * _blobs(random, n, d),
    "far_apart": lambda random, n, d: _blobs(random, n, d) + 1e6 * random.integers(2, size=(n, 1)),
    "outlier": _outlier,
    "heavy_tails": lambda random, n, d: random.standard_cauchy((n, d)) ** 3,
    "tiny": lambda random, n, d: 1e-25 * _blobs(random, n, d),
    "huge": lambda random, n, d: 1e25 * _blobs(random, n, d),
}

WIDTHS = [1, 2, 3, 4, 5, 8, 9, 32, 33, 130]


def sample(kind, n, width, dtype=np.float64, seed=0):
    return KINDS[kind](np.random.default_rng([seed, n, width]), n, width).astype(dtype)


def cases(rows):
    """(kind, n, width, dtype): each kind meets narrow and wide tables of both types."""
    return [
        (kind, rows[(k + w) % len(rows)], width, ("float32", "float64")[(k + w) // 2 % 2])
        for k, kind in enumerate(KINDS)
        for w, width in enumerate(WIDTHS)
        if (k + w) % 2
    ]
