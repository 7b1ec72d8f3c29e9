"""Every kernel that the self-check launches, through NVIDIA's compiler. This needs no GPU."""

import re
from importlib import import_module, util

import pytest

from clumpd_kernels.cuda import CudaBackend
from clumpd_kernels.cuda.launch import SOURCES, Gpu, Sizes
from clumpd_kernels.selfcheck import self_check
from tests.conftest import SMALL_SIZES, require
from tests.host_cuda.kernels import RawModule
from tools.gpu_check import kernels_in

FILES = sorted(SOURCES.glob("*.cu"))
ADDED_BY_CUPY = ("-ftz=true", "--device-as-default-execution-space")
TENSOR_CORE_FILES = {"nearest_wide.cu", "density.cu", "linkage.cu", "neighbours.cu"}


@pytest.fixture
def instantiations(host_backend):
    """Kernel names by source."""
    names = {}

    def module(*, code, name_expressions, options):
        names.setdefault(code, []).extend(name_expressions)
        return RawModule(code=code, name_expressions=name_expressions, options=options)

    cupy = type(host_backend.xp)("recording")
    vars(cupy).update(vars(host_backend.xp), RawModule=module)
    self_check(CudaBackend(cupy, SMALL_SIZES))
    return names


def compile_with_nvrtc(code, names, architecture):
    require(util.find_spec("cupy"), "CuPy, with NVRTC,")
    nvrtc = import_module("cupy.cuda").nvrtc
    program = nvrtc.createProgram(code, "kernel.cu", [], [])
    try:
        for name in names:
            nvrtc.addNameExpression(program, name)
        options = *Gpu(None, Sizes()).options, *ADDED_BY_CUPY, "--ptxas-options=-v"
        try:
            nvrtc.compileProgram(program, [*options, f"-arch={architecture}"])
        except nvrtc.NVRTCError:
            pytest.fail(nvrtc.getProgramLog(program))
        return nvrtc.getPTX(program).decode(), nvrtc.getProgramLog(program)
    finally:
        nvrtc.destroyProgram(program)


@pytest.mark.parametrize("architecture", ["sm_75", "sm_80", "sm_90"])
@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_every_kernel_compiles_without_spills_or_fused_float64(instantiations, file, architecture):
    code = file.read_text()
    names = instantiations[code]
    declared = kernels_in(code)
    assert {name.partition("<")[0] for name in names} == set(declared)

    ptx, log = compile_with_nvrtc(code, names, architecture)
    reports = re.findall(r"(\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) bytes", log)
    assert len(reports) >= len(names)
    assert set(reports) == {("0", "0", "0")}, log
    assert "warning" not in log
    assert "fma.rn.f64" not in ptx
    assert not re.search(r"\b(atom|red)\.\S*\.f(32|64)", ptx)
    assert ("mma.sync" in ptx) == (file.name in TENSOR_CORE_FILES)
