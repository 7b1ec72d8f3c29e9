"""The backends that tests run on, and a server to send requests to."""

import os
import shutil
import sys
from functools import cache

import pytest

from clumpd_kernels.cpu import (
    NumpyBackend,
    centres,
    density,
    distances,
    index,
    matrix,
    neighbours,
    sums,
    sweep,
    threads,
)
from clumpd_kernels.cuda import CudaBackend
from clumpd_kernels.cuda.launch import Sizes
from tests import host_cuda
from tests.server import Server

SMALL_SIZES = Sizes(
    tile_batch=4, centre_chunk=48, band=50, stride_blocks=3, crowded=12, waiting=8, heap_cells=2000
)
"""So that a few hundred rows cross every boundary."""


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="run only the tests on a real device")


def pytest_generate_tests(metafunc):
    if "backend" in metafunc.fixturenames:
        names = ["numpy", "numpy_small_blocks", "cuda_on_host", *["cuda"] * has_device()]
        names = ["cuda"] if metafunc.config.getoption("--gpu") else names
        metafunc.parametrize("backend", names, indirect=True)


def pytest_collection_modifyitems(config, items):
    if config.getoption("--gpu"):
        items[:] = [item for item in items if {"backend", "server"} & set(item.fixturenames)]


def require(present, what):
    """A missing tool skips the test on a laptop, and fails it in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is missing")


@cache
def has_device():
    try:
        import cupy

        return cupy.cuda.runtime.getDeviceCount() > 0
    except (ImportError, RuntimeError):
        return False


@cache
def _cuda_backend(on_host):
    if on_host:
        return CudaBackend(host_cuda.stand_in(), SMALL_SIZES)
    import cupy

    return CudaBackend(cupy)


@pytest.fixture
def host_backend():
    require(sys.platform == "linux" and shutil.which(os.environ.get("CXX", "g++")), "g++ on Linux")
    return _cuda_backend(on_host=True)


@pytest.fixture
def backend(request, monkeypatch):
    if request.param == "cuda_on_host":
        return request.getfixturevalue("host_backend")
    if request.param == "cuda":
        cuda = _cuda_backend(on_host=False)
        if request.config.getoption("markexpr") == "sanitize":
            cuda.xp.cuda.set_allocator(None)  # A pool would hide the ends of buffers.
        return cuda
    if request.param == "numpy_small_blocks":
        monkeypatch.setattr(threads, "_BLOCK_CELLS", 2**11)
        monkeypatch.setattr(sweep, "_LEAST_BATCH_POINTS", 1)
        monkeypatch.setattr(index, "_SCAN_CELLS_PER_POINT", 8)
        monkeypatch.setattr(density, "_MOST_PAIRS_PER_POINT", 3)
        monkeypatch.setattr(neighbours, "_BATCH_CELLS", 2000)
        monkeypatch.setattr(centres, "_FEW_CELLS", 0)
        monkeypatch.setattr(centres, "_TREE_FROM", 10)
        monkeypatch.setattr(centres, "_FEW_OPEN", 0)
        monkeypatch.setattr(sums, "_DENSE_CELLS", 0)
        monkeypatch.setattr(matrix, "_TILE", 48)
        monkeypatch.setattr(distances, "_cdist_is_exact", lambda norm: False)
        monkeypatch.setattr(matrix, "_PAIRS_AT_ONCE", 7)
        monkeypatch.setattr(matrix, "_LONG_ROW", 30)
    return NumpyBackend()


@pytest.fixture(scope="session")
def server(tmp_path_factory, pytestconfig):
    backend = "cuda" if pytestconfig.getoption("--gpu") else "numpy"
    with Server(tmp_path_factory.mktemp("server"), backend=backend) as running:
        yield running
