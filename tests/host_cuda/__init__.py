"""CUDA on the host: a strict stand-in for CuPy, whose raw kernels g++ compiles and fibers run."""

import inspect
from functools import cache
from importlib import import_module, util
from types import ModuleType, SimpleNamespace

import numpy as np

from tests.host_cuda.arrays import DeviceArray, allocate, on_device, to_device
from tests.host_cuda.kernels import RawModule

# Those that do the same in CuPy. Some it has do not: `minimum.reduceat` raises, for one.
FUNCTIONS = """
    abs arange arcsin argmax argmin argsort ascontiguousarray ceil concatenate count_nonzero
    cumsum flatnonzero full isfinite searchsorted sort sqrt stack where zeros
""".split()  # noqa: SIM905
SCATTERS = ["add", "maximum", "minimum"]


def stand_in():
    cupy = ModuleType("cupy_on_the_host")
    for name in FUNCTIONS + SCATTERS:
        setattr(cupy, name, _as_in_cupy(name))
    for name in SCATTERS:
        getattr(cupy, name).at = _scatter(getattr(np, name))
    cupy.ndarray, cupy.RawModule = DeviceArray, RawModule
    cupy.empty = lambda shape, dtype=float: DeviceArray(allocate(shape, dtype))
    cupy.empty_like = lambda array: cupy.empty(array.shape, array.dtype)
    cupy.asnumpy = lambda array: np.array(array.host if isinstance(array, DeviceArray) else array)
    cupy.asarray = _asarray
    cupy.get_default_memory_pool = lambda: SimpleNamespace(free_bytes=lambda: 0)
    cupy.cuda = SimpleNamespace(
        runtime=SimpleNamespace(
            deviceSynchronize=lambda: None,
            getDevice=lambda: 0,
            getDeviceProperties=lambda _: {"name": b"CUDA on the host"},
            memGetInfo=lambda: (2**30, 2**30),
        )
    )
    return cupy


def _asarray(values, dtype=None):
    if isinstance(values, DeviceArray):
        return values.astype(dtype or values.dtype, copy=False)
    return to_device(np.array(values, dtype))


def _as_in_cupy(name):
    def function(*args, **kwargs):
        if signature := _real_signature(name):
            signature.bind(*args, **kwargs)
        if name == "argsort":
            kwargs["kind"] = "stable"
        return on_device(getattr(np, name), *args, **kwargs)

    return function


@cache
def _real_signature(name):
    real = getattr(import_module("cupy"), name) if util.find_spec("cupy") else None
    return inspect.signature(real) if inspect.isfunction(real) else None


def _scatter(ufunc):
    def at(array, indices, values):
        if array.dtype not in (np.int32, np.uint32, np.uint64):
            raise TypeError(f"{ufunc.__name__}.at on {array.dtype} is missing or unrepeatable.")
        on_device(ufunc.at, array, indices, values)

    return at
