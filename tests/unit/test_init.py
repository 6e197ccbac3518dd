"""`opforge init`, and the starters that it copies."""

import re
import shutil
from pathlib import Path

import pytest
from support.commands import opforge, spawn
from support.files import snapshot, write
from support.paths import ROOT, STARTERS

#: What building a starter in its own folder leaves there.
BUILD_PRODUCTS = ("build", "cache", "__pycache__")


@pytest.mark.parametrize("kind", ["backend", "ops"])
def test_a_project_has_every_file_of_its_starter(kind):
    assert opforge("init", kind, "project").status == 0
    project = snapshot("project")
    assert project.pop(".gitignore") == b"/build/\n/cache/\n__pycache__/\n"
    starter = snapshot(STARTERS / kind)
    for files in (project, starter):
        files["pyproject.toml"] = re.sub(rb"requires = .*", b"", files.get("pyproject.toml", b""))
    assert project == {path: data for path, data in starter.items() if set(Path(path).parts).isdisjoint(BUILD_PRODUCTS)}


def test_starters_are_real_files():
    assert [path for path in STARTERS.rglob("*") if path.is_symlink()] == []


def test_build_products_in_a_starter_are_not_copied():
    shutil.copytree(ROOT / "pipeline", "opforge")
    shutil.copytree(ROOT / "templates", "opforge/templates")
    starter = Path("opforge/templates/init/backend")
    write(starter / "README.md", "from the copy")
    for folder in BUILD_PRODUCTS:
        write(starter / folder / "product", "")
    # `python -m` finds the copy in the working folder first.
    assert spawn("opforge", "init", "backend", "project").status == 0
    assert Path("project/README.md").read_text() == "from the copy"
    assert not set(BUILD_PRODUCTS) & set(snapshot("project"))


def test_a_project_that_cannot_be_written_whole_leaves_no_file():
    write(Path("project/csrc"), "a file where the starter has a folder")
    result = opforge("init", "backend", "project")
    assert result.status == 1 and "cannot write here" in result.err
    assert list(snapshot("project")) == ["csrc"]


def test_a_library_is_checked_for_its_kernels_too():
    assert opforge("init", "ops").status == 0
    assert opforge("check").status == 0
    write(Path("kernels.cpp"), "namespace toy::native { Tensor root_mean_square(const Tensor& self) {} }")
    [error] = opforge("check", "--json").json["diagnostics"]
    assert error["fix"].startswith("define at::Tensor toy::native::scale_add_cpu(const at::Tensor & self, ")
    signal = ROOT / "examples/signal"
    assert opforge("check", "--ops", signal / "ops.yaml", "--impl", signal / "kernels.cpp").status == 0
