"""Seeding, sampling and refining."""

import numpy as np
import pytest
from scipy.cluster import hierarchy

import clumpd
from clumpd.algorithms.kmeans import solving
from clumpd.algorithms.kmeans.lloyd import lloyd
from clumpd.algorithms.kmeans.partition import Partition
from clumpd.tables.metrics import Metric
from clumpd.tables.points import Points, Space
from tests import naive
from tests.algorithms.kmeans.checks import (
    assert_describes_one_solution,
    codes,
    finds_each,
    groups,
    lattice,
)
from tests.samples import sample

every_init = pytest.mark.parametrize("init", ["k-means++", "random", "farthest", "hierarchical"])


@pytest.fixture
def small_samples(monkeypatch):
    monkeypatch.setattr(solving, "_LEAST_SAMPLE", 100)
    monkeypatch.setattr(solving, "_LEAST_REHEARSAL", 200)
    monkeypatch.setattr(solving, "_ROWS_PER_CENTRE", 8)
    monkeypatch.setattr(solving, "_ROWS_PER_CELL", 0)


@every_init
@pytest.mark.parametrize("width", [2, 20])
@pytest.mark.usefixtures("small_samples")
def test_every_init_gives_the_same_solution_on_every_backend(backend, init, width):
    points, weights = sample("blobs", 700, width), np.arange(700) % 3
    request = {"n_clusters": 20, "init": init, "sample_weight": weights, "max_iter": 2}
    result = clumpd.kmeans(points, **request, backend=backend)
    assert_describes_one_solution(points, result, weights)
    on_numpy = clumpd.kmeans(points, **request, backend="numpy")
    assert (result.n_clusters, result.centroids.tolist()) == (20, on_numpy.centroids.tolist())


@every_init
@pytest.mark.parametrize("n", [3, 900])
@pytest.mark.usefixtures("small_samples")
def test_every_init_copes_with_few_distinct_rows_and_finds_the_rare_one(backend, init, n):
    points = np.r_[np.zeros(n), np.ones(n), 0.5]
    result = clumpd.kmeans(points, n_clusters=5, init=init, backend=backend)
    assert (sorted(result.centroids[:, 0]), result.inertia) == ([0, 0.5, 1], 0)
    assert codes(result) == ["fewer_distinct_rows"]


@every_init
def test_as_many_clusters_as_rows_gives_each_its_own(init):
    points = sample("structureless", 300, 3)
    result = clumpd.kmeans(points, n_clusters=300, init=init, backend="numpy")
    assert (groups(result), result.inertia) == (list(range(300)), 0)


@every_init
def test_refining_finds_every_cluster_where_a_plain_run_seldom_does(init):
    points, centres = lattice(8, 40)

    def successes(init, **more):
        runs = (
            clumpd.kmeans(points, n_clusters=64, init=init, random_state=seed, **more)
            for seed in range(8)
        )
        return sum(finds_each(centres, result) for result in runs)

    assert successes(init, backend="numpy") == 8
    assert successes("random", refine=False, backend="numpy") == 0


def test_refining_finds_small_clusters_beside_large_ones_in_many_columns():
    random = np.random.default_rng(0)
    centres = random.uniform(-1, 1, (30, 96))
    truth = np.repeat(np.arange(30), np.r_[[1500] * 5, [40] * 25])
    points = centres[truth] + random.normal(size=(len(truth), 96))
    best = clumpd.kmeans(points, init=centres, backend="numpy").inertia
    for seed in range(3):
        result = clumpd.kmeans(points, n_clusters=30, random_state=seed, backend="numpy")
        assert result.inertia < best * 1.001


def test_listed_centres_are_refined_only_on_request(backend):
    points, start = [0, 1, 10, 11, 20, 21], [0, 1, 15]
    assert clumpd.kmeans(points, init=start, backend=backend).inertia == 101
    assert clumpd.kmeans(points, init=start, refine=True, backend=backend).inertia == 1.5


def test_one_sentinel_row_costs_the_other_clusters_nothing(backend):
    points, centres = lattice(*((7, 150) if backend.name == "numpy" else (4, 20)))
    plain = clumpd.kmeans(points, init=centres, backend="numpy")
    with_sentinel = np.r_[points, [[999_999_999] * 2]]
    result = clumpd.kmeans(with_sentinel, n_clusters=len(centres) + 1, backend=backend)
    assert result.inertia == pytest.approx(plain.inertia, rel=1e-3)


@pytest.mark.parametrize("refine", [False, True])
@pytest.mark.parametrize("place", [0, 500])
def test_a_sample_misses_no_tiny_group_far_out_or_in_the_middle(refine, place):
    random = np.random.default_rng(0)
    points = random.choice([-1, 1], (200_000, 2)) + random.normal(size=(200_000, 2)) * 1e-4
    points[1234] = place
    for seed in range(3):
        result = clumpd.kmeans(
            points, n_clusters=5, refine=refine, random_state=seed, backend="numpy"
        )
        assert [place, place] in result.centroids.tolist()


def test_k_means_plus_plus_in_batches_gives_each_far_group_one_centre():
    centres = np.random.default_rng(0).uniform(0, 1e6, (600, 3))
    points = np.repeat(centres, 5, axis=0) + sample("structureless", 3000, 3)
    result = clumpd.kmeans(points, n_clusters=600, refine=False, max_iter=1, backend="numpy")
    assert result.sizes.tolist() == [5] * 600


def test_farthest_keeps_the_most_separated_of_the_rows_it_draws(backend):
    points = np.r_[np.linspace(0, 1, 20), 100, 200]
    request = {"n_clusters": 3, "init": "farthest", "refine": False, "max_iter": 1}
    for seed in range(4):
        result = clumpd.kmeans(points, **request, random_state=seed, backend=backend)
        assert groups(result) == [0] * 20 + [1, 2]


def test_hierarchical_starts_from_the_means_of_a_ward_cut(backend):
    points = sample("structureless", 200, 3)
    cut = hierarchy.fcluster(hierarchy.ward(points), 6, "maxclust")
    start = [points[cut == label].mean(axis=0) for label in range(1, 7)]
    request = {"max_iter": 1, "refine": False, "backend": backend}
    result = clumpd.kmeans(points, n_clusters=6, init="hierarchical", **request)
    assert groups(result) == groups(clumpd.kmeans(points, init=start, **request))


def test_random_draws_rows_by_weight():
    request = {"n_clusters": 2, "init": "random", "refine": False, "backend": "numpy"}
    corners, weights = [[0, 0], [0, 1], [9, 0], [9, 1]], [1e6, 1e6, 1, 1]
    for seed in range(10):
        result = clumpd.kmeans(corners, sample_weight=weights, random_state=seed, **request)
        assert naive.by_first_row(result.labels) == [0, 1, 0, 1]


def test_more_starts_find_a_lower_inertia_and_seeds_differ():
    points = sample("structureless", 500, 2)
    one, ten, other = (
        clumpd.kmeans(points, n_clusters=25, refine=False, backend="numpy", **extra)
        for extra in ({}, {"n_init": 10}, {"random_state": 1})
    )
    assert ten.inertia < one.inertia != other.inertia
    assert_describes_one_solution(points, ten)


def test_momentum_ends_a_slow_drift_sooner_and_on_the_means(backend):
    points = np.linspace(0, 1, 1500)[:, None] ** 2
    partition = Partition(
        Points(backend.xp.asarray(points), Space(Metric(backend), None, backend)), backend
    )

    def run(momentum):
        start = backend.xp.asarray(points[::60])
        n_iter, converged = lloyd(partition, start, 25, 999, 0, momentum=momentum)
        assert converged
        assert partition.centres.tolist() == partition.tally.means.tolist()
        return n_iter, partition.inertia

    (plain, plain_inertia), (quick, quick_inertia) = run(0), run(0.8)
    assert quick < 0.6 * plain
    assert quick_inertia <= plain_inertia
