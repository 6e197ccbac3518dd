"""What real extensions need of `opforge compile`: OpenMP, Python's headers, sanitizers and CUDA."""

import shutil
import sys
from pathlib import Path

import pytest
from support.commands import output_of, run
from support.files import write
from support.installed_torch import in_torch
from support.marks import needs
from support.plain_compiler import answering, build, compile_sources

from opforge.compile import cuda

pytestmark = [pytest.mark.compiles, needs("g++", "ccache")]
needs_nvcc = pytest.mark.skipif(not (cuda.cuda_home() / "bin/nvcc").exists(), reason="not installed: nvcc")
ANSWER = "import ctypes; print(ctypes.CDLL('./ours.so').answer())"


def test_parallel_for_uses_torchs_threads_and_a_template_keeps_its_name():
    source = """
        #include <ATen/core/Tensor.h>
        #include <ATen/Parallel.h>
        #include <atomic>

        template <class T> int relu(const T&) { return 100; }

        extern "C" int answer() {
          std::atomic<int> chunks = 0;
          at::parallel_for(0, 300, 1, [&](int64_t, int64_t) { ++chunks; });
          return relu(at::Tensor()) + chunks;
        }
    """
    assert build(write(Path("a.cpp"), source))["precompiled_header"] == "compiled"
    assert in_torch("./ours.so", f"torch.set_num_threads(3); {ANSWER}") == ["103"]


@pytest.mark.long
def test_a_source_may_include_torch_extension_h_and_be_a_python_module(monkeypatch):
    monkeypatch.setenv("CXX", shutil.which("clang++") or "g++")
    monkeypatch.setenv("CXXFLAGS", "-O0")
    # The macro keeps the largest of headers from being precompiled as well.
    source = """
        #define NAME ours
        #include <torch/extension.h>
        PYBIND11_MODULE(NAME, m) { m.def("twice", [](at::Tensor x) { return x * 2; }); }
    """
    build(write(Path("a.cpp"), source))
    code = "import torch, ours; print(ours.twice(torch.ones(1)).item())"
    assert output_of(sys.executable, "-c", code) == "2.0\n"


def test_an_undefined_function_is_still_an_error_beside_pythons():
    source = answering("missing() + Py_IsInitialized()", "<Python.h>")
    result = compile_sources(write(Path("a.cpp"), f"int missing();\n{source}"))
    assert "a.cpp needs 'missing()'" in result.err and "Py_" not in result.err


@pytest.mark.parametrize("compiler", ["g++", pytest.param("clang++", marks=needs("clang++"))])
def test_address_sanitizer_finds_an_overflow(monkeypatch, compiler):
    if run(compiler, "-fsanitize=address", "-shared", write(Path("empty.cpp"), ""), "-o", "empty.so").status:
        pytest.skip(f"not installed: the sanitizers' runtime of {compiler}")
    monkeypatch.setenv("CXX", compiler)
    monkeypatch.setenv("CXXFLAGS", "-fsanitize=address -O0")
    build(write(Path("a.cpp"), answering("(new int[2])[2]")))
    # Either compiler's code runs with g++'s runtime.
    runtime = output_of("g++", "-print-file-name=libasan.so").strip()
    result = run(sys.executable, "-c", ANSWER, LD_PRELOAD=runtime, ASAN_OPTIONS="detect_leaks=0")
    assert "heap-buffer-overflow" in result.err


KERNEL = """
    #include <c10/macros/Macros.h>
    #include <value.cuh>
    __global__ void fill(int* out) { *out = VALUE; }
    void launch(int* out) { fill<<<1, 1>>>(out); }
    extern "C" int answer() { return VALUE + FLAG; }
"""


@needs_nvcc
def test_a_cuda_source_is_compiled_tracked_and_cached(monkeypatch):
    def answer():
        return int(output_of(sys.executable, "-c", ANSWER))

    arguments = (write(Path("k.cu"), KERNEL), "--include-dirs", "include")
    header = write(Path("include/value.cuh"), "#define VALUE 1\n")
    monkeypatch.setenv("CUDAFLAGS", "-DFLAG=10")
    monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", "8.0")
    assert (build(*arguments)["compiled"], answer()) == (["k.cu"], 11)
    assert build(*arguments)["up_to_date"] == ["k.cu"]
    write(header, "#define VALUE 2\n")
    assert (build(*arguments)["compiled"], answer()) == (["k.cu"], 12)
    write(header, "#define VALUE 1\n")
    assert (build(*arguments)["cached"], answer()) == (["k.cu"], 11)

    assert b"sm_90" not in Path("ours.so").read_bytes()
    monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", "8.0;Hopper")
    assert build(*arguments)["compiled"] == ["k.cu"]
    assert b"sm_90" in Path("ours.so").read_bytes()
    monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", "sm_90")
    assert "unknown architecture 'sm_90'" in compile_sources(*arguments).err


def test_a_cuda_source_without_a_toolkit_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("CUDA_HOME", str(tmp_path))
    assert "install the CUDA toolkit, or set CUDA_HOME" in compile_sources(write(Path("k.cu"), "")).err
