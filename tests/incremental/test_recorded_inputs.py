"""The fingerprint, the receipt, the depfile and `watch` each know every kind of input."""

import os
from pathlib import Path
from typing import NamedTuple

import pytest
from support.checkouts import SHIMS, UPDATE_SHIMS, make_checkout, torchgen
from support.commands import opforge
from support.files import edit, write
from support.watching import save_by_rename, watching

from opforge.build.run import Run
from opforge.cli.receipt import has_nothing_to_do

ATEN = "aten/src/ATen"
GENERATE_ATEN = ("generate", "--aten", ATEN, "--aoti")
GENERATE_LIBRARY = ("generate", "--ops", "ops.yaml", "--templates", "overrides", "--impl", "kernels.cpp")
GENERATE_BACKEND = ("generate", "--aten", ATEN, "--backend", "backend.yaml")
DROP_IN = ("torchgen", "--op-selection-yaml-path", "selection.yaml")
DECLARATION = 'ATEN_OP = "mix"\nDISPATCH_KEY = "{key}"\n'


class Change(NamedTuple):
    """Text is added to a file, which need not exist, after a run of the command."""

    command: tuple[str, ...]
    path: str
    text: str = "\n"


CHANGES = {
    "ATen's YAML": Change(GENERATE_ATEN, f"{ATEN}/native/native_functions.yaml"),
    "tags": Change(GENERATE_ATEN, f"{ATEN}/native/tags.yaml"),
    "a frame": Change(GENERATE_ATEN, f"{ATEN}/templates/Function.h"),
    "a new frame": Change(GENERATE_ATEN, f"{ATEN}/templates/New.h"),
    "version.txt": Change(GENERATE_ATEN, "version.txt"),
    "fallback_ops.py": Change(GENERATE_ATEN, "torchgen/aoti/fallback_ops.py"),
    "a shim header": Change(GENERATE_ATEN, f"{SHIMS}/c_shim_cpu.h"),
    "a new shim header": Change(GENERATE_ATEN, f"{SHIMS}/c_shim_cuda.h"),
    "aot.py": Change(GENERATE_ATEN, "torch/_native/ops/mix/aot.py"),
    "a new aot.py": Change(GENERATE_ATEN, "torch/_native/ops/plain/aot.py", DECLARATION.format(key="CPU")),
    "aot.py in a new folder": Change(GENERATE_ATEN, "torch/_native/ops/new/aot.py", DECLARATION.format(key="CPU")),
    "a library's YAML": Change(GENERATE_LIBRARY, "ops.yaml"),
    "an override": Change(GENERATE_LIBRARY, "overrides/register/wrapper.cpp.j2"),
    "a new override": Change(GENERATE_LIBRARY, "overrides/register/structured.cpp.j2"),
    "an override in a new folder": Change(GENERATE_LIBRARY, "overrides/library/Functions.h.j2"),
    "--impl": Change(GENERATE_LIBRARY, "kernels.cpp"),
    "the configuration": Change(GENERATE_LIBRARY, "../opforge.toml"),
    "a nearer configuration": Change(GENERATE_LIBRARY, "opforge.toml", 'out = "out"\n'),
    "a backend's YAML": Change(GENERATE_BACKEND, "backend.yaml"),
    "ATen's YAML, for a backend": Change(GENERATE_BACKEND, f"{ATEN}/native/native_functions.yaml"),
    "a selection": Change(DROP_IN, "selection.yaml"),
}


@pytest.fixture(autouse=True)
def project(isolated, monkeypatch):
    write(Path("opforge.toml"), 'out = "project/out"\n')
    Path("project").mkdir()
    monkeypatch.chdir("project")
    make_checkout("2.16.0")
    for frame in ("NativeAotStubs.h", "NativeAotStubs.cpp"):
        write(Path(ATEN, "templates", frame), "")
    write(Path("torch/_native/ops/mix/aot.py"), DECLARATION.format(key="CUDA"))
    write(Path("torch/_native/ops/plain/kernel.py"), "")
    write(Path("ops.yaml"), "- func: lib::zap(Tensor self) -> Tensor\n  dispatch: {CPU: zap_cpu}\n")
    write(Path("kernels.cpp"), "at::Tensor lib::native::zap_cpu(const at::Tensor& self) { return self; }\n")
    write(Path("overrides/register/wrapper.cpp.j2"), '{% include "opforge/register/wrapper.cpp.j2" %}')
    write(Path("backend.yaml"), "backend: PrivateUse1\ncpp_namespace: toy\nsupported: [zap]\n")
    write(Path("selection.yaml"), "operators:\n  aten::zap: {}\n")


def write_shim_headers():
    """Leaves the checkout with a header for each device but CUDA."""
    torchgen(UPDATE_SHIMS)
    (SHIMS / "c_shim_cuda.h").unlink()


def make(change):
    path = Path(change.path)
    save_by_rename(path, (path.read_text() if path.exists() else "") + change.text)


def run_of(command, monkeypatch):
    """Runs a command, and returns its result and its `Run`."""
    runs = []
    generate = Run.generate

    def remember_and_generate(run, **options):
        runs.append(run)
        return generate(run, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Run, "generate", remember_and_generate)
        result = opforge(*command, "--stamp", "stamp", "--depfile", "depfile")
    return result, runs[0]


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_is_seen(name, monkeypatch):
    change = CHANGES[name]
    if "shim header" in name:
        write_shim_headers()
    result, run = run_of(change.command, monkeypatch)
    assert result.status == 0, result.err
    prerequisites = Path("depfile").read_text().split()
    if os.path.exists(change.path):
        assert os.path.abspath(change.path) in prerequisites
    elif "shim header" not in name and "configuration" not in name:
        # A new file changes the time of the nearest folder that exists.
        folder = next(folder for folder in Path(change.path).parents if folder.exists())
        assert os.path.abspath(folder) in prerequisites

    assert not run.recorder.has_changed()
    make(change)
    # This is the question that `watch` asks.
    assert run.recorder.has_changed()
    _, next_run = run_of(change.command, monkeypatch)
    assert next_run.inputs.fingerprint != run.inputs.fingerprint


@pytest.mark.parametrize("name", [name for name, change in CHANGES.items() if change.command[0] == "generate"])
def test_a_change_ends_the_receipt(name):
    # A run with a warning leaves no receipt, and a missing shim header is one.
    torchgen(UPDATE_SHIMS)
    arguments = [*CHANGES[name].command[1:], "--out", "out"]
    assert opforge("generate", *arguments).err == ""
    assert has_nothing_to_do(arguments)
    make(CHANGES[name])
    assert not has_nothing_to_do(arguments)


@pytest.mark.parametrize("command", [GENERATE_ATEN, GENERATE_LIBRARY, GENERATE_BACKEND], ids=["aten", "ops", "backend"])
def test_watch_runs_after_each_change(command):
    write_shim_headers()
    # An empty shim header is refused, and a run that is refused there has still read all of its inputs.
    with watching(*command[1:]) as next_report:
        assert next_report()["ok"]
        for name, change in CHANGES.items():
            if change.command == command:
                make(change)
                assert "ok" in next_report(), name


def test_watch_rewrites_the_shims_after_an_edit_to_their_lists():
    with watching(*GENERATE_ATEN[1:]) as next_report:
        assert next_report()["ok"]
        lists = Path("torchgen/aoti/fallback_ops.py")
        edit(lists, '    "aten.zap.default": {},\n', "")
        report = next_report()
    assert report["rendered"] == 1
    [source] = [path for path in report["written"] if path.endswith("c_shim_cpu.cpp")]
    assert "aoti_torch_cpu_zap" not in Path("out", source).read_text()
