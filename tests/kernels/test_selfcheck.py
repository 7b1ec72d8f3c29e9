import re

import numpy as np
import pytest

from clumpd_kernels import BackendUnavailable, choice
from clumpd_kernels.cuda import CudaBackend
from clumpd_kernels.cuda.launch import SOURCES
from clumpd_kernels.selfcheck import SelfCheckFailed, self_check
from tests import host_cuda
from tests.conftest import SMALL_SIZES
from tests.host_cuda.kernels import KernelFault, RawModule


@pytest.mark.sanitize
def test_a_backend_passes_the_self_check(backend):
    assert self_check(backend) is None


def cupy_with_empty_kernels(file):
    def module(*, code, **rest):
        if code == file.read_text():
            code, n_kernels = re.subn(r"(__global__[^{]*\{)", r"\1 return;", code)
            assert n_kernels
        return RawModule(code=code, **rest)

    cupy = host_cuda.stand_in()
    cupy.RawModule = module
    return cupy


@pytest.mark.usefixtures("host_backend")
@pytest.mark.parametrize("file", sorted(SOURCES.glob("*.cu")), ids=lambda file: file.name)
def test_emptying_the_kernels_of_any_file_fails_the_self_check(file):
    with pytest.raises((SelfCheckFailed, KernelFault)):
        self_check(CudaBackend(cupy_with_empty_kernels(file), SMALL_SIZES))


@pytest.fixture
def choose_with(monkeypatch, host_backend):
    def choose(cupy, name):
        monkeypatch.setattr(choice, "import_module", lambda _: cupy)
        monkeypatch.setattr(choice, "CudaBackend", lambda xp: CudaBackend(xp, SMALL_SIZES))
        return choice.choose_backend(name)

    choice.choose_backend.cache_clear()
    yield choose
    choice.choose_backend.cache_clear()


def test_auto_takes_a_device_that_works(choose_with):
    assert choose_with(host_cuda.stand_in(), "auto").name == "cuda"


def test_a_device_with_wrong_answers_is_not_used(choose_with, caplog):
    broken = cupy_with_empty_kernels(SOURCES / "distances.cu")
    assert choose_with(broken, "auto").xp is np
    assert "squared_errors on 2 float32 columns differs" in caplog.text
    with pytest.raises(BackendUnavailable, match="differs from NumPy's"):
        choose_with(broken, "cuda")
