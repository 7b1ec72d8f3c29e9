"""CUDA on the host must fail where a device would."""

import numpy as np
import pytest

from tests import host_cuda
from tests.conftest import require
from tests.host_cuda import arrays
from tests.host_cuda.kernels import KernelFault

REVERSE = (
    "__shared__ int s[64]; s[threadIdx.x] = threadIdx.x; {} out[threadIdx.x] = s[63 - threadIdx.x];"
)


@pytest.fixture
def xp(host_backend):
    return host_backend.xp


def run(xp, body, *arguments, parameters="int* out"):
    code = f"struct Pair {{ int* a; double b; }}; __global__ void trial({parameters}) {{ {body} }}"
    out = xp.zeros(64, np.int32)
    kernel = xp.RawModule(code=code, name_expressions=["trial"]).get_function("trial")
    kernel((2,), (64,), arguments or (out,))
    return out.tolist()


def test_a_missing_barrier_changes_the_answer(xp):
    assert run(xp, REVERSE.format("__syncthreads();")) == list(range(63, -1, -1))
    assert run(xp, REVERSE.format("")) != list(range(63, -1, -1))


def test_fresh_memory_is_poisoned(xp):
    assert 0 not in run(xp, "__shared__ volatile int s[64]; out[threadIdx.x] = s[threadIdx.x];")
    assert 0 not in xp.empty(9).tolist()


def test_threads_interleave_at_atomics(xp):
    racy, safe, *_ = run(xp, "int seen = out[0]; atomicAdd(out + 1, 1); out[0] = seen + 1;")
    assert racy < safe == 128


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("out[0] = out[threadIdx.x + 1];", "outside its buffer"),
        ("out[int(threadIdx.x) - 1] = 1;", "before its buffer"),
        ("out[0] = reinterpret_cast<uint4*>(out + 1)->x;", "misaligned"),
        ("out[0] = int(threadIdx.x) * (out[1] + 0x7000000);", "overflow"),
        ("if (threadIdx.x) __syncthreads();", "never reach"),
        ("threadIdx.x % 2 ? __syncwarp() : (void)__any_sync(~0u, 1);", "different operations"),
        ("__shared__ volatile char s[50000]; out[0] = s[threadIdx.x];", "48 KB"),
    ],
)
def test_a_faulty_kernel_is_reported_and_the_next_one_runs(xp, body, fault):
    with pytest.raises(KernelFault, match=fault):
        run(xp, body)
    assert run(xp, "out[threadIdx.x] = 1;") == [1] * 64


def test_arguments_must_have_the_kernels_types(xp):
    def pair(dtype):
        layout = np.dtype([("a", "u8"), ("b", "f8")], align=True)
        return np.array([(xp.zeros(1, dtype).data.ptr, 1)], layout)

    run(xp, "", pair(np.int32), parameters="Pair pair")
    for argument, parameters in (
        (xp.zeros(1, np.int64), "int* out"),
        (5, "int n"),
        (pair(np.float32), "Pair pair"),
    ):
        with pytest.raises(KernelFault, match="takes"):
            run(xp, "", argument, parameters=parameters)


def test_host_and_device_arrays_do_not_mix(xp):
    on_host, on_device = np.zeros(3), xp.zeros(3)
    for mistake in (
        lambda: on_device + on_host,
        lambda: on_host + on_device,
        lambda: np.sum(np.asarray(on_device)),
        lambda: xp.concatenate([on_device, on_host]),
    ):
        with pytest.raises(TypeError):
            mistake()


def test_the_stand_in_offers_only_names_that_cupy_has():
    require(host_cuda.util.find_spec("cupy"), "CuPy")
    import cupy

    stand_in = host_cuda.stand_in()
    assert {name for name in vars(stand_in) if not hasattr(cupy, name)} == set()
    assert set(vars(stand_in.cuda.runtime)) <= set(dir(cupy.cuda.runtime))
    assert set(dir(cupy.ndarray)) >= arrays.ATTRIBUTES | arrays.METHODS
