"""opforge installed outside the checkout, in an environment without torch."""

import shutil
import sys
from pathlib import Path

import pytest
from support.commands import generate, opforge, output_of
from support.files import snapshot, write
from support.installed_torch import ATEN
from support.marks import needs
from support.paths import ROOT

PIP = (sys.executable, "-m", "pip")


def copy_project(source):
    """Copies what a package is built from, with the files that building a starter in place would leave."""
    for name in ("pipeline", "templates"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    write(source / "templates/init/backend/build/generated/leftover.cpp", "")
    write(source / "templates/init/ops/cache/leftover", "")


def package(source, origin):
    """Returns the requirement by which pip installs the project from this kind of origin."""
    packages = Path("packages").resolve()
    if origin == "wheel":
        output_of(*PIP, "wheel", "--no-deps", "--wheel-dir", packages, source)
        return next(packages.glob("*.whl"))
    if origin == "sdist":
        script = "import sys; from setuptools import build_meta; build_meta.build_sdist(sys.argv[1])"
        output_of(sys.executable, "-c", script, packages, cwd=source)
        return next(packages.glob("*.tar.gz"))
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    output_of("git", "init", cwd=source)
    output_of("git", "add", ".", cwd=source)
    output_of("git", *author, "commit", "--no-gpg-sign", "--message", "Snapshot", cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("origin", ["wheel", "sdist", pytest.param("git", marks=needs("git"))])
def test_an_installed_opforge_runs_the_main_job(origin, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    source = tmp_path / "source"
    copy_project(source)
    requirement = package(source, origin)
    output_of(sys.executable, "-m", "venv", "--without-pip", "environment")
    output_of(*PIP, "--python", "environment/bin/python", "install", "--no-compile", requirement)
    shutil.rmtree(source)
    assert list(Path("environment").rglob("leftover*")) == []

    shutil.copy(ROOT / "dodo.py", "dodo.py")
    example = ROOT / "examples/signal/ops.yaml"
    summary = output_of("environment/bin/doit", "generate", f"ops={example}", "out=installed", "cache=own")
    assert "3 families rendered" in summary
    generate("--ops", example, "--out", "checkout")
    assert snapshot("installed") == snapshot("checkout")

    for kind in ("backend", "ops"):
        output_of("environment/bin/opforge", "init", kind, f"installed-{kind}")
        assert opforge("init", kind, f"checkout-{kind}").status == 0
        assert snapshot(f"installed-{kind}").keys() == snapshot(f"checkout-{kind}").keys()
    scheme = "git+file" if origin == "git" else "file"
    assert f'"opforge @ {scheme}://{Path.cwd()}' in Path("installed-ops/pyproject.toml").read_text()

    if origin == "wheel":
        summary = output_of("environment/bin/opforge", "generate", "--aten", ATEN, "--out", "aten", "--cache", "own")
        assert "1301 families rendered" in summary
        cmake_folder = Path(output_of("environment/bin/opforge", "--cmake-dir").strip())
        assert any(cmake_folder.glob("*.cmake"))
