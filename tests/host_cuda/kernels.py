"""`RawModule` for the host: compiles a kernel with g++, and checks every launch."""

import ctypes
import hashlib
import os
import subprocess
import tempfile
import zlib
from functools import cache
from pathlib import Path

import numpy as np

from tests.host_cuda.arrays import DeviceArray, pointee_types, underruns

HERE = Path(__file__).parent
CACHE = HERE.parents[1] / "build" / "host_cuda"
FLAGS = (
    *("-std=c++20", "-shared", "-fPIC", "-march=native", "-ffp-contract=off", f"-I{HERE}"),
    *("-fno-strict-aliasing", "-fno-gnu-unique", "-U_FORTIFY_SOURCE", "-fcf-protection=none"),
)
STRICT = (
    "-fsanitize=alignment,bounds,shift-exponent,signed-integer-overflow",
    "-fsanitize-undefined-trap-on-error",
)


class KernelFault(Exception):
    """A launch that a device would refuse, or run with undefined results."""


def _library(source, flags, mode=ctypes.RTLD_LOCAL):
    folders = [Path(flag[2:]) for flag in (*FLAGS, *flags) if flag.startswith("-I")]
    headers = [path.read_text() for folder in folders for path in sorted(folder.glob("*.[ch]pp"))]
    path = (
        CACHE / f"{hashlib.sha256(repr((source, FLAGS, flags, headers)).encode()).hexdigest()}.so"
    )
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            built = Path(scratch, "library.so")
            command = [os.environ.get("CXX", "g++"), *FLAGS, *flags, "-xc++", "-", "-o", built]
            subprocess.run(command, input=source, text=True, check=True)
            built.replace(path)
    return ctypes.CDLL(str(path), mode)


@cache
def _load_scheduler():
    return _library('#include "fibers.cpp"\n#include "mma.cpp"\n', ("-O3",), ctypes.RTLD_GLOBAL)


class RawModule:
    def __init__(self, *, code, options=(), name_expressions=()):
        self.code, self.options, self.names = code, tuple(options), list(name_expressions)

    def get_function(self, name):
        assert name in self.names
        _load_scheduler()
        source = (
            f'#include "ptx_twins.hpp"\n{self.code}\n#define KERNEL {name}\n#include "entry.hpp"'
        )
        passed_on = [option for option in self.options if option[:2] in ("-D", "-I")]
        library = _library(source, ("-O1", *STRICT, *passed_on))
        return _Kernel(name, library)


class _Kernel:
    def __init__(self, name, library):
        self.name, self.launch, self.n_launches = name, library.launch, 0
        self.launch.restype = ctypes.c_char_p
        types, sizes = ctypes.create_string_buffer(1024), (ctypes.c_int * 32)()
        library.describe(types, sizes)
        self.signature = types.value.decode(), [size for size in sizes if size]

    def __call__(self, grid, block, args):
        values = [np.array(a.data.ptr) if isinstance(a, DeviceArray) else np.array(a) for a in args]
        given = "".join(f"{_type_of(a)} " for a in args), [value.nbytes for value in values]
        if given != self.signature:
            raise KernelFault(f"{self.name} takes {self.signature}, not {given}")
        if not 0 < grid[0] < 2**31:
            raise KernelFault(f"{self.name}: a grid of {grid[0]} blocks")
        addresses = (ctypes.c_void_p * len(values))(*(value.ctypes.data for value in values))
        self.n_launches += 1
        seed = zlib.crc32(f"{os.environ.get('PYTEST_CURRENT_TEST')} {self.n_launches}".encode())
        if failure := self.launch(addresses, grid[0], block[0], ctypes.c_uint(seed)):
            raise KernelFault(f"{self.name}: {failure.decode()}")
        if any(underruns(a) for a in args if isinstance(a, DeviceArray)):
            raise KernelFault(f"{self.name}: a write before its buffer")


def _type_of(argument):
    if isinstance(argument, DeviceArray):
        return f"*{argument.dtype.str[1:]}"
    argument = np.asarray(argument).reshape(())
    if argument.dtype.names:
        return "{" + "".join(f"{_type_of(argument[name])} " for name in argument.dtype.names) + "}"
    if argument.dtype == np.uint64 and int(argument) in pointee_types:
        return f"*{pointee_types[int(argument)].str[1:]}"
    return argument.dtype.str[1:]
