"""The cache as an artifact: moved, shared, read-only, inspected, pruned and distrusted."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from support.commands import generate, opforge, output_of
from support.files import edit, snapshot, write
from support.installed_torch import make_aten, torch_entries
from support.marks import needs
from support.paths import ROOT

from opforge.base import digest
from opforge.store import cache
from opforge.store.sealed import write_sealed

OPS = "- func: lib::zap(Tensor self) -> Tensor\n  dispatch: {CPU: zap_cpu}\n"
RUN = ("--ops", "ops.yaml", "--out", "out")
#: Root ignores permissions unless it gives that power up.
WITHOUT_ROOTS_POWER = []
if os.geteuid() == 0:
    WITHOUT_ROOTS_POWER = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]


@pytest.fixture(autouse=True)
def ops(isolated):
    return write(Path("ops.yaml"), OPS)


def forge(old, new):
    """Changes the records as someone who can write the cache would, checksums and all."""
    with closing(sqlite3.connect(f"cache/{cache.FILE_NAME}")) as connection, connection:
        for key, head, body in connection.execute("SELECT key, h.data, b.data FROM heads h JOIN bodies b USING (key)"):
            forged = body.replace(old, new)
            head = head[32:].replace(old, new).replace(digest.of_bytes(body).encode(), digest.of_bytes(forged).encode())
            connection.execute("UPDATE heads SET data = ? WHERE key = ?", (cache.sealed_head(key, head), key))
            connection.execute("UPDATE bodies SET data = ? WHERE key = ?", (forged, key))


def test_a_cache_restored_elsewhere_renders_nothing(tmp_path):
    make_aten(Path("first/aten"), torch_entries("add", "view"))
    generate("--aten", tmp_path / "first/aten", "--out", "first/out", "--cache", "first/cache")
    shutil.unpack_archive(shutil.make_archive("artifact", "gztar", "first", "cache"), "second")
    make_aten(Path("second/ATen"), "# Every line has moved.\n" + torch_entries("add", "view"))
    assert generate("--aten", "second/ATen", "--out", "second/out", "--cache", "second/cache")["rendered"] == 0
    assert snapshot("first/out") == snapshot("second/out")
    assert str(tmp_path).encode() not in Path("second/cache", cache.FILE_NAME).read_bytes()


def test_one_cache_serves_branches_and_releases(ops):
    runs = [(text, version) for text in (OPS, OPS.replace("_cpu", "_other")) for version in ("2.13", "2.16")]
    for rendered in (1, 0):
        for text, version in runs:
            ops.write_text(text)
            assert generate(*RUN, "--torch-version", version)["rendered"] == rendered


@needs(*WITHOUT_ROOTS_POWER[:1])
def test_a_read_only_cache_gives_hits(ops):
    generate(*RUN)
    ops.write_text(OPS + OPS.replace("zap", "zip"))
    store = Path("cache", cache.FILE_NAME)
    before = store.read_bytes()
    store.chmod(0o444)
    store.parent.chmod(0o555)
    command = [sys.executable, "-m", "opforge", "generate", "--ops", "ops.yaml", "--out", "new", "--json"]
    summary = json.loads(subprocess.run([*WITHOUT_ROOTS_POWER, *command], capture_output=True, check=True).stdout)
    store.parent.chmod(0o755)
    assert (summary["rendered"], summary["diagnostics"]) == (1, [])
    assert store.read_bytes() == before


def test_the_ci_key_follows_content_and_not_paths(ops):
    def key(path):
        return dict(line.split("=") for line in opforge("cache", "key", "--ops", path).out.splitlines())

    first = key(ops)
    assert first["key"].startswith(first["restore-prefix"])
    assert key(write(Path("moved/other.yaml"), OPS)) == first
    edit(ops, "zap_cpu", "renamed")
    assert key(ops)["key"] != first["key"]
    assert key(ops)["restore-prefix"] == first["restore-prefix"]


def test_the_ci_key_follows_the_headers_of_formulas(ops):
    arguments = ("cache", "key", "--ops", ops, "--headers", write(Path("include/helpers.h"), "#include <inner.h>\n"))
    inner = write(Path("include/inner.h"), "")
    before = opforge(*arguments).out
    write(inner, "int edited;\n")
    assert opforge(*arguments).out != before


def test_stats_count_hits_and_misses():
    assert opforge("cache", "stats", "--json").json["records"]["entries"] == 0
    generate(*RUN)
    generate("--ops", "ops.yaml", "--out", "second")
    records = opforge("cache", "stats", "--json").json["records"]
    assert (records["entries"], records["hits"], records["misses"]) == (2, 2, 2)
    assert "hit rate 50%" in opforge("cache", "stats").out


def test_verify_finds_a_wrong_record_and_the_next_run_mends_the_output():
    generate(*RUN)
    right = snapshot("out")
    assert opforge("cache", "verify", *RUN, "--json").json["compared"] == 2
    forge(b"zap_cpu", b"zap_bad")
    shutil.rmtree("out")
    generate(*RUN)
    assert snapshot("out") != right
    result = opforge("cache", "verify", *RUN)
    assert result.status == 1
    assert "ops.yaml:1:1: error: the cached record of 'zap'" in result.err
    generate(*RUN)
    assert snapshot("out") == right
    assert opforge("cache", "verify", *RUN).status == 0


def library(name):
    return write(Path(f"{name}.yaml"), "".join(OPS.replace("zap", f"zap_{name}{n}") for n in range(150)))


def test_prune_drops_the_least_recently_used():
    for name in ("kept", "dropped", "kept"):
        generate("--ops", library(name), "--out", "out")
    size = Path("cache", cache.FILE_NAME).stat().st_size
    assert opforge("cache", "prune", "--cache-size", size * 3, "--json").json["freed"] >= size / 4
    assert generate("--ops", "kept.yaml", "--out", "a")["rendered"] == 0
    assert generate("--ops", "dropped.yaml", "--out", "b")["rendered"] > 0


def test_generating_prunes_by_itself():
    for name in "abcd":
        generate("--ops", library(name), "--out", "out", "--cache-size", "2M")
        assert Path("cache", cache.FILE_NAME).stat().st_size <= 2**19
    generate("--ops", "d.yaml", "--out", "cold", "--cache", "empty")
    assert snapshot("out") == snapshot("cold")


@pytest.mark.parametrize("path", ["../victim", "lib/../../victim", "{root}/victim", "link/victim", ".opforge/owned"])
def test_a_record_cannot_write_outside_the_output_folder(path, tmp_path):
    victim = write(Path("victim"), "mine")
    generate(*RUN)
    Path("out/link").symlink_to(tmp_path)
    forge(b"lib/ops/zap.h", path.format(root=tmp_path).encode())
    Path("out/.opforge/manifest-2-all").unlink()
    result = opforge("generate", *RUN)
    assert result.status == 1
    assert "refusing to write" in result.err
    assert victim.read_text() == "mine"


@pytest.mark.parametrize("command", ["generate", "clean"])
def test_a_manifest_cannot_delete_outside_the_output_folder(command, tmp_path):
    victim = write(Path("victim"), "mine")
    generate(*RUN)
    Path("out/link").symlink_to(tmp_path)
    paths = ["../victim", str(tmp_path / "victim"), "link/victim", "@elsewhere/victim", "@/../victim", "", "a\0b"]
    write_sealed("out/.opforge/owned", 1, {"steps": {"sources": paths}})
    assert opforge(command, *RUN).status == 0
    assert victim.read_text() == "mine"


def test_an_output_that_became_a_link_is_replaced_and_not_followed():
    victim = write(Path("victim"), "mine")
    generate(*RUN)
    header = Path("out/lib/ops/zap.h")
    header.unlink()
    header.symlink_to(victim.absolute())
    assert generate(*RUN)["written"] == ["lib/ops/zap.h"]
    assert victim.read_text() == "mine" and not header.is_symlink()


@needs("g++")
def test_the_ci_key_follows_headers_torch_and_the_compiler(monkeypatch):
    write(Path("ops.yaml"), "[]\n")
    write(Path("src/a.cpp"), '#include "near.h"\n')
    write(Path("src/near.h"), "#include <far.h>\n#include <flagged.h>\n")
    write(Path("compiler"), '#!/bin/sh\nexec g++ "$@"\n').chmod(0o755)
    monkeypatch.setenv("CXX", "./compiler")
    monkeypatch.setenv("CXXFLAGS", "-Iflagged")
    edited = [write(Path(name), "") for name in ("include/far.h", "flagged/flagged.h")]

    def key():
        return opforge("cache", "key", "--ops", "ops.yaml", "--sources", "src/a.cpp", "--include-dirs", "include").out

    keys = [key()]
    for path in (*edited, Path("src/near.h"), Path("compiler")):
        path.write_text(path.read_text() + "# \n")
        keys.append(key())
    monkeypatch.setattr("opforge.compile.toolchain.Torch.version", "2.13.99")
    assert len({*keys, key()}) == 6


@needs("g++", "ccache")
def test_the_workflow_in_the_docs_saves_a_cache_that_serves_the_next_job(tmp_path):
    [workflow] = re.findall(r"```yaml\n(name:.*?)```", (ROOT / "docs/cache.md").read_text(), re.S)
    steps = yaml.safe_load(workflow)["jobs"]["build"]["steps"]
    key_step, compile_step = [step["run"] for step in steps if step.get("run", "").startswith("opforge")]
    (saved,) = [step["with"]["path"] for step in steps if step.get("uses", "").startswith("actions/cache")]

    def job(name, restored=None):
        folder = tmp_path / name
        write(folder / "opforge.toml", 'ops = "ops.yaml"\nsources = "a.cpp"\n')
        write(folder / "ops.yaml", "[]\n")
        write(folder / "a.cpp", "int a;\n")
        if restored:
            shutil.copytree(tmp_path / restored / saved, folder / saved)
        printed = output_of(
            "sh", "-ec", f"{key_step}; {compile_step}", cwd=folder, GITHUB_OUTPUT="key", OPFORGE_CACHE=""
        )
        return (folder / "key").read_text(), printed

    first_key, _ = job("first")
    second_key, printed = job("second/checkout", restored="first")
    assert (second_key, "0 files compiled, 1 from the cache" in printed) == (first_key, True)


@needs("actionlint")
def test_the_workflow_in_the_docs_passes_actionlint():
    [workflow] = re.findall(r"```yaml\n(name:.*?)```", (ROOT / "docs/cache.md").read_text(), re.S)
    done = subprocess.run(["actionlint", "-"], input=workflow, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
