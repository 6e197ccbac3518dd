"""Installed outside the checkout, in an environment without torch."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.commands import generate
from support.files import snapshot
from support.installed_torch import ATEN
from support.marks import needs
from support.paths import ROOT


def run(*command, cwd=None):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@needs("git")
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_opforge_runs_the_main_job(origin, tmp_path):
    for name in ("pipeline", "templates"):
        shutil.copytree(ROOT / name, f"source/{name}", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, "source")
    if origin == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "wheels", "./source")
        requirement = str(next(Path("wheels").glob("*.whl")))
    else:
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        for arguments in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "--message", "Snapshot"]):
            run("git", *arguments, cwd="source")
        requirement = f"git+{(tmp_path / 'source').as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", "environment")
    run(sys.executable, "-m", "pip", "--python", "environment/bin/python", "install", "--no-compile", requirement)
    shutil.rmtree("source")

    shutil.copy(ROOT / "dodo.py", "dodo.py")
    example = ROOT / "examples/signal/ops.yaml"
    assert "3 families rendered" in run(
        "environment/bin/doit", "generate", f"ops={example}", "out=installed", "cache=own"
    )
    generate("--ops", example, "--out", "checkout")
    assert snapshot("installed") == snapshot("checkout")
    if origin == "wheel":
        summary = run("environment/bin/opforge", "generate", "--aten", ATEN, "--out", "aten", "--cache", "own")
        assert "1301 families rendered" in summary
        assert any(Path(run("environment/bin/opforge", "--cmake-dir").strip()).glob("*.cmake"))
