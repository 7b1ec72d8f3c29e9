"""Device arrays: NumPy's, in guarded memory, behind a type that does not mix with NumPy's."""

import ctypes
import math
import mmap
import operator
from types import SimpleNamespace

import numpy as np

POISON = 0x7B
"""Huge as an index. Floats get noise: NaN or one value throughout would merely blunt a screen."""
CANARY_BYTES = 64
MAP_NORESERVE = 0x4000

pointee_types = {}
"""The type behind each address that has been asked for, to check the pointers inside structs."""

_NOISE = np.random.default_rng(0).uniform(-1e4, 1e4, 101)
_libc = ctypes.CDLL(None)


class _Memory(mmap.mmap):
    """Ends at a page that faults, and starts after bytes that `underruns` checks."""

    start = 0


def allocate(shape, dtype, poison=True):
    """Pages cost nothing until they are touched, so without poison an array may be huge."""
    n_bytes = math.prod(np.atleast_1d(shape).tolist()) * np.dtype(dtype).itemsize
    end = -(-(n_bytes + CANARY_BYTES) // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = _Memory(-1, end + mmap.PAGESIZE, mmap.MAP_PRIVATE | MAP_NORESERVE)
    memory.start = end - n_bytes
    cells = np.ndarray(end, np.uint8, memory)
    cells[: end if poison else memory.start] = POISON
    assert not _libc.mprotect(ctypes.c_void_p(cells.ctypes.data + end), mmap.PAGESIZE, 0)
    array = np.ndarray(shape, dtype, memory, memory.start)
    if poison and array.dtype.kind == "f":
        array.flat = _NOISE
    return array


def _memory_of(array):
    while isinstance(array, np.ndarray):
        array = array.base
    return array if isinstance(array, _Memory) else None


def underruns(array):
    memory = _memory_of(array.host)
    return set(memory[memory.start - CANARY_BYTES : memory.start]) != {POISON}


def to_device(result):
    if isinstance(result, tuple):
        return tuple(map(to_device, result))
    if not isinstance(result, np.ndarray | np.generic):
        return result
    if _memory_of(result) is not None:
        return DeviceArray(result)
    by_column = np.isfortran(result)
    copy = allocate(result.shape[::-1] if by_column else result.shape, result.dtype, False)
    copy = copy.T if by_column else copy
    copy[...] = result
    return DeviceArray(copy)


def _to_host(value):
    if isinstance(value, np.ndarray):
        raise TypeError("A host array was mixed with device arrays.")
    if isinstance(value, tuple | list):
        return (list if isinstance(value, list) else tuple)(map(_to_host, value))
    return value.host if isinstance(value, DeviceArray) else value


def on_device(function, *args, **kwargs):
    kwargs = {name: _to_host(value) for name, value in kwargs.items()}
    with np.errstate(all="ignore"):
        return to_device(function(*_to_host(args), **kwargs))


class DeviceArray:
    __array_ufunc__ = None

    def __init__(self, host):
        self.host = host

    def __array__(self, *args, **kwargs):
        raise TypeError("A device array was used as a host array.")

    def __getattr__(self, name):
        if name in ATTRIBUTES:
            return getattr(self.host, name)
        if name in METHODS:
            return lambda *args, **kwargs: on_device(getattr(self.host, name), *args, **kwargs)
        raise AttributeError(name)

    @property
    def data(self):
        pointee_types[self.host.ctypes.data] = self.dtype
        return SimpleNamespace(ptr=self.host.ctypes.data)

    @property
    def __cuda_array_interface__(self):
        return self.host.__array_interface__

    def get(self):
        return self.host.copy()

    def set(self, values):
        assert (values.shape, values.dtype) == (self.shape, self.dtype)
        self.host[...] = values

    def __len__(self):
        return len(self.host)

    def __bool__(self):
        return bool(self.host)

    def __int__(self):
        return int(self.host)

    def __float__(self):
        return float(self.host)

    def __iter__(self):
        raise TypeError("A Python loop over a device array.")


ATTRIBUTES = {"dtype", "flags", "itemsize", "nbytes", "ndim", "shape", "size"}
METHODS = {
    *("all", "any", "argmax", "argmin", "max", "min", "sum"),
    *("astype", "clip", "copy", "fill", "reshape", "tolist", "view"),
}


def _add_operator(name):
    function = getattr(operator, f"__{name}__")
    setattr(DeviceArray, f"__{name}__", lambda *args: on_device(function, *args))
    if hasattr(np.ndarray, f"__r{name}__"):
        setattr(DeviceArray, f"__r{name}__", lambda a, b: on_device(function, b, a))
        _add_operator(f"i{name}")


for _name in (
    *("getitem", "setitem", "eq", "ne", "lt", "le", "gt", "ge", "neg", "invert"),
    *("add", "sub", "mul", "truediv", "floordiv", "mod", "and", "or", "xor", "rshift"),
):
    _add_operator(_name)
