"""The sources that `compile` hands to the compiler, and the parts in which it can build them."""

import os
import shutil

import pytest
from support.files import edit, write
from support.installed_torch import NATIVE_FUNCTIONS, make_aten
from support.marks import needs

from opforge.build.run import Run
from opforge.build.settings import CompileOptions, Settings
from opforge.compile.compiler_errors import explain_compiler_error
from opforge.compile.run import build_library, compile_objects, outdated_sources
from opforge.compile.sources import prepare_sources
from opforge.compile.spec import library_spec
from opforge.compile.toolchain import find_compiler, find_torch
from opforge.products.options import EmitOptions
from opforge.system.recorder import Recorder

pytestmark = needs("g++")

NEW_OPERATORS = """
- func: blend(Tensor self, Tensor other) -> Tensor
  dispatch:
    CPU: blend_kernel

- func: blend.Scalar(Tensor self, Scalar other) -> Tensor
  dispatch:
    CPU: blend_scalar_kernel
"""


def generated_run(folder, options, **inputs):
    run = Run(Settings(str(folder / "out"), str(folder / "cache"), compile=options, **inputs), Recorder())
    run.generate()
    return run


def prepare(run):
    """Returns the spec and the sources, as a compile has them before it starts a compiler."""
    spec = library_spec(run, find_torch())
    return spec, prepare_sources(run, spec, find_torch(), find_compiler())


def lean_copies(sources):
    """Returns the path of each lean copy, by its original's."""
    return {each.source: each.substitute for each in sources.job.translation_units if each.substitute}


def copy_holding(text, sources):
    (copy,) = [copy for copy in lean_copies(sources).values() if text in copy.read_text()]
    return copy


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The tests share an output folder and a cache, so that ATen is generated once."""
    folder = tmp_path_factory.mktemp("sources")
    make_aten(folder / "aten")
    return folder


@pytest.fixture
def aten(folder):
    """The YAML of an ATen that has one family more than the wheel's."""
    path = folder / "aten/native/native_functions.yaml"
    path.write_text(NATIVE_FUNCTIONS + NEW_OPERATORS, encoding="utf-8")
    return path


@pytest.fixture
def prepare_cpu(folder, aten):
    def prepare_cpu():
        return prepare(generated_run(folder, CompileOptions(keys=("CPU",)), aten=str(folder / "aten")))

    return prepare_cpu


def test_a_lean_copy_has_its_originals_lines_at_the_same_numbers(prepare_cpu):
    _, sources = prepare_cpu()
    assert len(lean_copies(sources)) > 2
    for source, copy in lean_copies(sources).items():
        head, _, body = copy.read_text().partition(f'#line 1 "{os.path.relpath(source)}"\n')
        assert "torch/library.h" not in head + body
        for original, lean in zip(source.read_text().split("\n"), body.split("\n"), strict=True):
            assert lean in (original, "", "// The wheel has this entry point.")


def test_a_lean_copy_keeps_only_the_entry_points_that_the_wheel_lacks(prepare_cpu, aten):
    _, sources = prepare_cpu()
    assert "return wrapper_CPU_blend(" in copy_holding('m.impl("blend"', sources).read_text()
    flip = copy_holding('m.impl("flip"', sources)
    assert "return wrapper_CPU_flip(" not in flip.read_text()
    edit(aten, "CPU, QuantizedCPU, CUDA, QuantizedCUDA: flip", "CPU, QuantizedCPU, CUDA, QuantizedCUDA: my_flip")
    prepare_cpu()
    assert "return wrapper_CPU_flip(" in flip.read_text()


def test_only_a_copy_with_a_list_reference_includes_its_header(prepare_cpu):
    _, sources = prepare_cpu()
    texts = [copy.read_text() for copy in lean_copies(sources).values()]
    including = [text for text in texts if "#include <ATen/core/List.h>" in text]
    assert 0 < len(including) < len(texts)
    assert including == [text for text in texts if "TensorListRef" in text]


def test_a_damaged_copy_is_written_again(prepare_cpu):
    copy = copy_holding('m.impl("flip"', prepare_cpu()[1])
    sound = copy.read_text()
    copy.write_text("damaged")
    prepare_cpu()
    assert copy.read_text() == sound


@pytest.mark.parametrize(
    ("stem", "marker", "label"),
    [
        ("RegisterCPU", "return at::native::blend_scalar_kernel(", "blend.Scalar"),
        ("RegisterCPU", "TORCH_API at::Tensor blend_scalar_kernel(", "blend.Scalar"),
        ("RegisterCPU", 'm.impl("blend",', "blend"),
        ("NewOperators", 'm.def("blend.Scalar', "blend.Scalar"),
        ("NewOperators", "TORCH_LIBRARY_FRAGMENT(", None),
    ],
)
def test_an_error_in_a_generated_line_leads_to_its_operator(prepare_cpu, stem, marker, label):
    spec, sources = prepare_cpu()
    (source,) = [path for path in sources.keys if path.name.startswith(stem) and marker in path.read_text()]
    lines = enumerate(source.read_text().split("\n"), start=1)
    number, line = next((number, line) for number, line in lines if marker in line)
    (error,) = explain_compiler_error(source, f"{source}:{number}:3: error: wrong\n {number} | {line}\n", spec.code)
    assert [note.partition(" was generated from ")[2] for _, note in error.related] == ([f"'{label}'"] if label else [])


@pytest.mark.compiles
@pytest.mark.long
def test_building_key_by_key_leaves_only_the_link(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", shutil.which("clang++") or "g++")
    monkeypatch.setenv("CXXFLAGS", "-O0")
    ops = write(tmp_path / "ops.yaml", "- func: toy::f(int x) -> int\n  dispatch: {CPU: f, Meta: f}\n")
    kernels = write(tmp_path / "kernels.cpp", "namespace at::native { long f(long x) { return x; } }\n")
    options = CompileOptions(keys=("CPU",), sources=(str(kernels),))
    run = generated_run(tmp_path, options, ops=(str(ops),), emit=EmitOptions(shards=1))
    register = tmp_path / "out/toy/RegisterCPU.cpp"
    assert outdated_sources(run) is None

    assert compile_objects(run, "Meta").compiled == []
    assert compile_objects(run, "CPU").compiled == [register]
    behind = outdated_sources(run)
    assert {source: key for source, key in behind.sources.items() if key} == {register: "CPU"}
    assert kernels in behind.outdated and set(behind.outdated) == behind.sources.keys() - {register}

    assert compile_objects(run, None).compiled == behind.outdated
    report = build_library(run)
    assert report.up_to_date == list(behind.sources) and report.library.is_file()
    assert outdated_sources(run).outdated == []
