"""DBSCAN requests, checked against the definition by brute force."""

import numpy as np

import clumpd
from tests import naive


def dbscan(backend, points, eps, min_samples, **more):
    return clumpd.dbscan(points, eps=eps, min_samples=min_samples, backend=backend, **more)


def verified(backend, points, eps, min_samples, metric="euclidean", sample_weight=None):
    result = dbscan(backend, points, eps, min_samples, metric=metric, sample_weight=sample_weight)
    between, labels = naive.distances(points, points, metric), result.labels
    near = between <= result.eps
    naive.assert_is_dbscan(points, between, near, min_samples, sample_weight, result.core, labels)
    assert labels.tolist() == naive.by_first_row(labels)
    assert result.sizes.tolist() == np.bincount(labels[labels >= 0]).tolist()
    kinds = result.core, ~result.core & (labels >= 0), labels < 0
    assert [result.n_core, result.n_border, result.n_noise] == [kind.sum() for kind in kinds]
    return result


def assert_same_cores_and_noise(ours, theirs):
    """scikit-learn gives a border row to whichever cluster reaches it first."""
    np.testing.assert_array_equal(np.flatnonzero(ours.core), theirs.core_sample_indices_)
    np.testing.assert_array_equal(ours.labels == -1, theirs.labels_ == -1)
    cores = ours.labels[ours.core], theirs.labels_[ours.core]
    assert naive.by_first_row(cores[0]) == naive.by_first_row(cores[1])
    assert min(ours.n_core, ours.n_border, ours.n_noise, ours.n_clusters - 1) > 0


def large(backend):
    """The rows of a large case, which is shrunk for CUDA on the host."""
    return 100_000 if backend.device.startswith(("CPU", "NVIDIA")) else 1500
