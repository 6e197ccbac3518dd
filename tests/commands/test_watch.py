"""opforge watch, as a process of its own."""

import json
import os
import queue
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from support.commands import generate
from support.files import edit, snapshot, write
from support.installed_torch import in_torch, make_aten, torch_entries
from support.marks import needs

OPS = "- func: toy::f(Tensor x) -> Tensor\n  dispatch: {CPU: first}\n"


@contextmanager
def watching(*arguments):
    """Yields a function that waits for the result of the next run."""
    command = [sys.executable, "-m", "opforge", "watch", *arguments, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        lines = queue.Queue()
        threading.Thread(target=lambda: [lines.put(line) for line in process.stdout], daemon=True).start()
        try:
            yield lambda: json.loads(lines.get(timeout=120))
            process.send_signal(signal.SIGINT)
            assert process.wait(120) == 0
        finally:
            process.kill()


def save_by_rename(path, text):
    os.replace(write(path.with_name(".draft"), text), path)


def test_watch_survives_bad_input_and_every_way_to_save(tmp_path):
    path = write(tmp_path / "src/ops.yaml", OPS.replace("CPU", "CUP"))
    with watching("--ops", "src/ops.yaml", "--out", "out") as result:
        assert not result()["ok"]
        save_by_rename(path, OPS)
        assert result()["written"]
        save_by_rename(path, "- func: [")
        assert result()["diagnostics"][0]["line"] == 1
        # As an editor that keeps a backup does: for a moment there is no file.
        path.rename(tmp_path / "src/ops.yaml~")
        write(path, OPS.replace("first", "second"))
        while not (run := result())["ok"]:
            pass
        assert run["keys"] == ["CPU"]
        shutil.rmtree(tmp_path / "src")
        assert "cannot read" in result()["diagnostics"][0]["message"]
        save_by_rename(path, OPS.replace("first", "third"))
        assert result()["keys"] == ["CPU"]
    generate("--ops", path, "--out", "cold", "--cache", "other")
    assert snapshot("out") == snapshot("cold")


def test_watch_follows_frames_and_the_configuration(tmp_path):
    make_aten(tmp_path / "aten", torch_entries("abs"))
    configuration = write(tmp_path / "opforge.toml", 'aten = "aten"\nout = "out"\n')
    path = write(tmp_path / "ops.yaml", OPS)
    with watching() as result:
        assert result()["rendered"] == 1
        edit(tmp_path / "aten/templates/RegisterSchema.cpp", "#include", "// edited\n#include")
        assert result()["written"] == ["ATen/RegisterSchema.cpp"]
        save_by_rename(configuration, "atne = 1\n")
        assert result()["diagnostics"][0]["fix"] == "did you mean 'aten'?"
        save_by_rename(configuration, 'ops = "ops.yaml"\nout = "out"\n')
        assert "toy/RegisterCPU.cpp" in result()["written"]
        save_by_rename(path, OPS.replace("first", "second"))
        assert result()["keys"] == ["CPU"]


@pytest.mark.compiles
@needs("clang++")
def test_watch_compiles_after_each_save_and_outlives_a_failed_build(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "clang++")
    monkeypatch.setenv("CXXFLAGS", "-O0")
    write(tmp_path / "ops.yaml", "- func: toy::f(int n) -> int\n  dispatch: {CompositeImplicitAutograd: toy::f}\n")
    source = write(tmp_path / "k.cpp", "namespace toy::native { long f(long n) { return n + 1; } }\n")
    with watching(
        "--ops", "ops.yaml", "--out", "out", "--sources", "k.cpp", "--library", "k.so", "--compile"
    ) as result:
        assert result()["written"] and "k.cpp" in result()["compiled"]
        text = source.read_text()
        save_by_rename(source, text.replace("+ 1", "+"))
        assert result()["ok"] and "k.cpp did not compile" in result()["diagnostics"][0]["message"]
        save_by_rename(source, text.replace("+ 1", "+ 2"))
        assert not result()["written"] and result()["compiled"] == ["k.cpp"]
    assert in_torch(tmp_path / "k.so", "print(torch.ops.toy.f(1))") == ["3"]
