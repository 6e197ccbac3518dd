"""The released commands, their flags in every spelling, and their exit statuses."""

import importlib.metadata
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from surface_project import (
    ATEN,
    BACKEND,
    LIBRARY,
    enter_project,
    files_in,
    json_of,
    opforge,
    read,
    run_module,
    succeed,
    write,
)

INPUT_FLAGS = [
    "--aten aten", "--aten torch", "--ops ops.yaml --ops other.yaml", "--backend backend.yaml --backend second.yaml",
    "--torch-version 2.13", "--shards 2", "--templates overrides", "--rocm", "--mps", "--xpu", "--mtia", "--aoti",
    "--no-native-aot",
]  # fmt: skip
RUN_FLAGS = ["--out out", "--cache cache", "--cache-size 500M", "--jobs 2", "--json"]
CHECK_FLAGS = ["--impl a.cpp b.cpp"]
COMPILE_FLAGS = [
    "--keys CPU,Meta", "--overlay", "--sources a.cpp b.cpp", "--library lib.so", "--remote file:/shared",
    "--remote-read-only", "--launcher env",
]  # fmt: skip
BUILD_FILE_FLAGS = ["-o all.cmake", "--output-dependencies all.cmake", "--dry-run", "--stamp stamp", "--depfile deps.d"]
TORCHGEN_FLAGS = [
    "-s aten", "--source-path aten", "-d out", "--install-dir out", "--aoti-install-dir shims",
    "--headeronly-install-dir headeronly", "--native-aot-ops-dir declarations",
    "--generate headers sources declarations_yaml", "--backend-whitelist CPU CUDA", "--static-dispatch-backend CPU",
    "--op-registration-whitelist aten::glow aten::fade", "--op-selection-yaml-path selection.yaml",
    "--per-operator-headers", "--rocm", "--mps", "--xpu", "--mtia", "--skip-dispatcher-op-registration",
    "--force-schema-registration", "--update-aoti-c-shim", "--extend-aoti-c-shim", "--fine-shards", "--cache cache",
    "--torch-version 2.13", "--jobs 2", "--json", *BUILD_FILE_FLAGS,
]  # fmt: skip
BACKEND_STUBS_FLAGS = [
    "-s backend.yaml", "--source-yaml backend.yaml", "-o out", "--output-dir out", "--impl-path a.cpp", "--dry-run",
    "--dry-run True", "--cache cache", "--torch-version 2.13",
]  # fmt: skip


def with_underscores(flags):
    """Respells --source-path as --source_path."""
    return [re.sub(r"(?<=\w)-(?=\w)", "_", flag) for flag in flags]


SHARED_FLAGS = INPUT_FLAGS + RUN_FLAGS
FLAGS = {
    "generate": SHARED_FLAGS + CHECK_FLAGS + BUILD_FILE_FLAGS,
    "compile": SHARED_FLAGS + CHECK_FLAGS + COMPILE_FLAGS,
    "check": SHARED_FLAGS + CHECK_FLAGS,
    "show glow": SHARED_FLAGS,
    "explain": [*SHARED_FLAGS, *CHECK_FLAGS, *COMPILE_FLAGS, "--all"],
    "coverage": SHARED_FLAGS,
    "graph": [*SHARED_FLAGS, "-o graph.svg", "--output graph.svg"],
    "watch": [*SHARED_FLAGS, *CHECK_FLAGS, *COMPILE_FLAGS, "--compile"],
    "init backend": ["--name toy"],
    "init ops folder": ["--name toy"],
    "clean": SHARED_FLAGS,
    "cache key": SHARED_FLAGS + COMPILE_FLAGS,
    "cache stats": SHARED_FLAGS + COMPILE_FLAGS,
    "cache verify": SHARED_FLAGS + COMPILE_FLAGS,
    "cache prune": SHARED_FLAGS + COMPILE_FLAGS,
    "torchgen": TORCHGEN_FLAGS + with_underscores(TORCHGEN_FLAGS),
    "backend-stubs": [*BACKEND_STUBS_FLAGS, *with_underscores(BACKEND_STUBS_FLAGS)],
}
COMMANDS = sorted({command.split()[0] for command in FLAGS})

STATUSES = {
    "generate --ops ops.yaml": 0,
    "check --ops ops.yaml": 0,
    "clean --rocm --shards 2": 0,
    "cache stats --rocm --shards 2": 0,
    "generate --ops broken.yaml": 1,
    "generate --ops absent.yaml": 1,
    "check --ops broken.yaml": 1,
    "compile --ops broken.yaml": 1,
    "torchgen -s absent": 1,
    "": 2,
    "conjure": 2,
    "generate": 2,
    "generate --ops ops.yaml --jobs many": 2,
    "cache conjure": 2,
    "backend-stubs": 2,
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    enter_project(tmp_path, monkeypatch)


def accepts(command, flag):
    """An unknown flag at the end stops the command before it does anything. It must be all that is complained of."""
    outcome = opforge(*command.split(), *flag.split(), "--zzz")
    assert outcome.status == 2
    return "--zzz" in outcome.err and flag.split()[0] not in re.findall(r"[\w-]+", outcome.err)


@pytest.mark.parametrize("command", FLAGS)
def test_a_command_accepts_its_flags(command):
    assert [flag for flag in FLAGS[command] if not accepts(command, flag)] == []
    assert not accepts(command, "--conjure")


@pytest.mark.parametrize("spelling", ["-h", "--help", "help"])
def test_help_lists_every_command(spelling):
    assert set(COMMANDS) <= set(succeed(spelling).split())


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_has_help(command):
    assert f"opforge {command}" in succeed(command, "--help")


@pytest.mark.parametrize(("line", "status"), STATUSES.items())
def test_exit_status(line, status):
    assert opforge(*line.split()).status == status


def test_the_program_and_the_module_are_the_same_command():
    (entry_point,) = importlib.metadata.entry_points(group="console_scripts", name="opforge")
    assert entry_point.value == "opforge.cli:run"
    version = f"opforge {importlib.metadata.version('opforge')}\n"
    program = [sys.executable, "-c", "from opforge.cli import run; run()", "--version"]
    assert subprocess.check_output(program, text=True) == version
    assert run_module("opforge", "--version") == (0, version, "")
    assert run_module("opforge", "check", "--ops", "broken.yaml").status == 1


def test_a_broken_pipe_gives_status_141():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed_pipe:
        assert subprocess.run([sys.executable, "-m", "opforge", "--help"], stdout=closed_pipe).returncode == 141


@pytest.mark.parametrize("name", ["shine.Tensor", "aten::shine.Tensor", "torch.ops.aten.shine.Tensor", "shine"])
def test_show_takes_each_spelling_of_an_operator(name):
    (operator,) = json_of("show", name, *ATEN)["operators"]
    assert operator["schema"].endswith("shine.Tensor(Tensor self, str how) -> Tensor")


def test_graph_writes_an_svg():
    assert "<svg" in succeed("graph", *LIBRARY)
    succeed("graph", *LIBRARY, "-o", "tasks.svg")
    assert "<svg" in read("tasks.svg")


@pytest.mark.parametrize(("kind", "yaml"), [("ops", "ops.yaml"), ("backend", "backend.yaml")])
def test_init_starts_a_project_that_checks(kind, yaml, monkeypatch):
    succeed("init", kind, "started", "--name", "lantern")
    monkeypatch.chdir("started")
    assert "lantern" in read(yaml)
    succeed("check")


def test_clean_removes_only_what_was_generated():
    succeed("generate", *LIBRARY, "--out", "out")
    write("out/mine.txt", "mine")
    succeed("clean", "--out", "out")
    assert files_in("out") == {"mine.txt"}


def test_files_that_the_first_release_recorded_as_its_own_are_removed():
    write("out/.opforge/owned", '3da1e8e47b84bf98f9b17fb015346f3f\n{"format":1,"steps":{"sources":["lab/Old.cpp"]}}')
    write("out/lab/Old.cpp", "")
    assert json_of("generate", *LIBRARY, "--out", "out")["removed"] == ["lab/Old.cpp"]


@pytest.mark.parametrize("command", ["generate --aten aten --out out", "torchgen -s aten -d out"])
def test_the_files_for_a_build_system(command):
    flags = [*command.split(), "-o", "lists/all.cmake", "--stamp", "stamp", "--depfile", "stamp.d"]
    succeed(*flags, "--dry-run")
    assert "RegisterSchema.cpp" in read("lists/all.cmake")
    assert not files_in("out")
    succeed(*flags)
    assert Path("stamp").is_file()
    assert read("stamp.d").startswith("stamp:")
    assert "native_functions.yaml" in read("stamp.d")


def test_backend_stubs_is_silent_and_takes_abbreviations():
    write("xla.yaml", "backend: XLA\ncpp_namespace: toy\nsupported: [abs]\nautograd: [cos]\n")
    assert opforge("backend-stubs", "--source-y", "xla.yaml", "--output_d", "out", "--dry-r") == (0, "", "")
    assert not files_in("out")
    assert opforge("backend-stubs", "--source-y", "xla.yaml", "--output_d", "out") == (0, "", "")
    assert files_in("out") == {"XLANativeFunctions.h", "RegisterXLA.cpp", "RegisterAutogradXLA.cpp"}


def test_the_text_that_tools_read():
    assert opforge("check", "--ops", "broken.yaml").err.startswith("broken.yaml:1:35: error: ")
    assert re.fullmatch(r"key=\S+\nrestore-prefix=\S+\n", succeed("cache", "key", *LIBRARY))
    assert re.search(r"^fade +fallback", succeed("coverage", *BACKEND), re.MULTILINE)
