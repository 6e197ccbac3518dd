"""The configurations and recipes in the docs, run as they are printed.

nginx's is in native/test_compile_remote.py, and that of GitHub Actions in incremental/test_cache.py.
"""

import re
from pathlib import Path

import pytest
from support.commands import generate, output_of, spawn
from support.files import write
from support.marks import needs
from support.paths import ROOT

OPERATORS = "- func: lab::zap(Tensor self) -> Tensor\n  dispatch: {CPU: zap_cpu}\n"
BACKEND = "backend: PrivateUse1\ncpp_namespace: toy\n"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def test_the_configuration():
    write(Path("opforge.toml"), *blocks("options.md", "toml"))
    write(Path("ops.yaml"), "".join(blocks("libraries.md", "yaml")))
    assert "dsp/ops/gain.h" in generate()["written"]
    assert Path("build/generated/dsp/ops/gain.h").exists()


@needs("make")
def test_the_makefile():
    write(Path("Makefile"), *blocks("cmake.md", "make"))
    write(Path("ops.yaml"), OPERATORS)
    assert "files written" in output_of("make")
    assert "up to date" in output_of("make")


def test_the_cmake_project_is_the_example_that_the_tests_build():
    (block,) = blocks("cmake.md", "cmake")
    example = (ROOT / "examples/cmake/CMakeLists.txt").read_text()
    assert [paragraph for paragraph in block.split("\n\n") if paragraph not in example] == []


def test_the_tasks_before_and_after_ours():
    start, own_tasks, _ = blocks("doit.md", "python")
    write(Path("dodo.py"), f"{start}\n{own_tasks}")
    write(Path("spec.py"), f"print({OPERATORS!r})")
    write(Path("opforge.toml"), 'ops = "ops.yaml"\n')
    result = spawn("doit")
    assert (result.status, Path("build/generated/lab/RegisterCPU.cpp").exists()) == (0, True), result.err
    assert ".  count" in result.out


def test_several_builds_in_one_dodo():
    write(Path("dodo.py"), "import opforge\n" + blocks("doit.md", "python")[2])
    for name in "ab":
        write(Path(f"{name}.yaml"), OPERATORS)
    assert spawn("doit").status == 0
    assert sorted(path.parts[1] for path in Path("build").glob("*/lab/RegisterCPU.cpp")) == ["a", "b"]


@pytest.mark.parametrize("item", range(3))
def test_each_spelling_of_an_operators_options(item):
    spelling = re.findall(r"- .*\n .*\n", blocks("yaml.md", "yaml")[0])[item]
    write(Path("backend.yaml"), f"{BACKEND}device_guard: true\nsupported:\n{spelling}")
    generate("--backend", "backend.yaml", "--out", "out")
    wrapper = (
        Path("out/RegisterPrivateUse1.cpp").read_text().partition("wrapper_PrivateUse1_mm(")[2].partition("\n}")[0]
    )
    assert "::mm(" in wrapper and "DeviceGuard" not in wrapper


def test_a_backends_custom_operator_and_template():
    custom = blocks("backends.md", "yaml")[-1]
    write(Path("backend.yaml"), f"{BACKEND}extra_keys: [fast]\nsupported:\n  - mm: {{fast: true}}\n{custom}")
    write(Path("templates/register/wrapper.cpp.j2"), blocks("backend-templates.md", "jinja")[0])
    write(Path("templates/files/fast_operators.inc.j2"), blocks("backend-templates.md", "jinja")[1])
    generate("--backend", "backend.yaml", "--templates", "templates", "--out", "out")
    assert "if (fast_mode()) return fast::mm(self, mat2);" in Path("out/RegisterPrivateUse1.cpp").read_text()
    assert "swish_autograd" in Path("out/RegisterAutogradPrivateUse1.cpp").read_text()
    assert '{\n  "mm",\n  "mm.out",\n};' in Path("out/fast_operators.inc").read_text()


def test_the_other_lists_of_a_backend():
    whole, reused, external, _ = blocks("backends.md", "yaml")
    write(Path("backend.yaml"), whole + reused.removeprefix("supported:\n") + external)
    generate("--backend", "backend.yaml", "--out", "out")
    registered = Path("out/RegisterPrivateUse1.cpp").read_text()
    for text in ["at::native::view(", "at::native::structured_mul_out", "TORCH_LIBRARY_IMPL(torchvision, PrivateUse1"]:
        assert text in registered
