import numpy as np
import pytest

from clumpd.algorithms.density import repeats, thinning
from tests.algorithms.density.checks import dbscan, verified


def heaps(random, width, blur):
    """Forty heaps, of which some touch, some nearly do and some stand alone, and a few strays."""
    side = (90, 20, 9)[width - 1]
    points = random.uniform(0, side, (40, width))[random.integers(40, size=1500)]
    points += random.integers(0, 2, (1500, width)) * blur
    points[:12] = random.uniform(0, side, (12, width))
    return points


@pytest.fixture
def searched(backend, monkeypatch):
    """The rows of each table that is searched, with thinning tried on tables this small."""
    sizes, index = [], backend.index
    monkeypatch.setattr(
        backend, "index", lambda *given: sizes.append(len(given[0])) or index(*given)
    )
    monkeypatch.setattr(thinning, "_ROWS_PER_CELL", 0.001)
    monkeypatch.setattr(thinning, "_MOST_KEPT", 1)
    monkeypatch.setattr(repeats, "_MOST_DISTINCT", 0)
    return sizes


@pytest.mark.parametrize("blur", [0, 0.05, 0.2])
@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize(("metric", "weighted"), [("euclidean", False), ("manhattan", True)])
def test_dense_tables_follow_the_definition(backend, searched, blur, width, metric, weighted):
    random = np.random.default_rng(width)
    points, weights = heaps(random, width, blur), random.choice([0, 0.1, 0.7, 9], 1500)
    verified(backend, points, 1.0, 3, metric, weights if weighted else None)
    assert 100 < searched[-1] < 1400


def test_the_rim_of_a_dense_blob_is_searched_and_its_inside_is_not(backend, searched):
    points = np.random.default_rng(0).normal(size=(3000, 1))
    assert verified(backend, points, 0.1, 8).n_border
    assert searched[-1] < 1000


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("offset", [0, 1.7e9])
def test_the_search_of_a_dense_table_sees_few_rows_despite_an_outlier(
    backend, searched, width, offset
):
    points = np.random.default_rng(0).integers(0, 9, (4000, width)) / 8 + offset
    points[0] = 1e15
    assert dbscan(backend, points, 1.5, 5).labels.tolist() == [-1] + [0] * 3999
    assert searched[-1] < 30


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("eps", [9, 15, 100, 1e100])
def test_an_eps_that_covers_everything_leaves_few_rows_to_search(backend, searched, width, eps):
    points = np.random.default_rng(0).normal(size=(4000, width))
    assert dbscan(backend, points, eps, 10).n_core == 4000
    assert searched[-1] < 30
