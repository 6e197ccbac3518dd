"""Receipts, ccache and precompiled headers, on a project small enough to build many times."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time

import pytest
from support import tiny_build
from support.marks import needs
from support.tiny_build import BASE, SOURCES, Tiny, builder_for, names, warnings

from opforge.base.diagnostics import Failure
from opforge.compile import object_cache, toolchain
from opforge.compile.builder import CompilerErrors
from opforge.compile.report import CompileReport

pytestmark = [pytest.mark.compiles, needs("g++", "ccache")]


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    for name in ("CXX", "CXXFLAGS", "LDFLAGS"):
        monkeypatch.delenv(name, raising=False)
    return Tiny(tmp_path / "a $project: it's #1")


@pytest.fixture(params=["g++", pytest.param("clang++", marks=needs("clang++"))])
def compiler(request, tiny, monkeypatch):
    monkeypatch.setenv("CXX", request.param)
    return request.param


def test_an_edit_compiles_what_it_touches_and_undoing_it_compiles_nothing(tiny, compiler):
    cold = tiny.build()
    assert (names(cold.compiled), cold.precompiled_header, tiny.answer()) == (SOURCES, "compiled", 101)
    assert names(tiny.build().up_to_date) == SOURCES

    tiny.write("src/value.h", "#define VALUE 2\n")
    assert (names(tiny.build().compiled), tiny.answer()) == (["kernel.cpp"], 102)
    tiny.write(BASE, "#pragma once\n#define BASE 200\n")
    assert (names(tiny.build().compiled), tiny.answer()) == (SOURCES, 202)

    tiny.write("src/value.h", tiny_build.FILES["src/value.h"])
    tiny.write(BASE, tiny_build.FILES[BASE])
    undone = tiny.build()
    assert (undone.compiled, undone.precompiled_header, tiny.answer()) == ([], "", 101)


@pytest.mark.parametrize(("name", "expected"), [("src/value.h", 107), (BASE, 701)])
def test_an_edit_that_keeps_the_size_and_the_time_is_seen(tiny, name, expected):
    tiny.build()
    before = (tiny.root / name).stat()
    tiny.write(name, tiny_build.FILES[name].replace("1", "7"))
    os.utime(tiny.root / name, ns=(before.st_atime_ns, before.st_mtime_ns))
    tiny.build()
    assert tiny.answer() == expected


def test_a_copied_cache_serves_a_checkout_at_another_path_and_depth(tiny, tmp_path, monkeypatch, compiler):
    monkeypatch.setenv("CXXFLAGS", "-Isrc")
    monkeypatch.chdir(tiny.root)
    tiny.build()
    moved = Tiny(tmp_path / "deeper" / "checkout")
    shutil.copytree(tiny.cache, moved.cache, copy_function=shutil.copyfile)
    expected = tiny.library.read_bytes()
    monkeypatch.chdir(moved.root)
    shutil.rmtree(tiny.root)

    report = moved.build()
    assert (names(report.cached), report.precompiled_header) == (SOURCES, "")
    assert moved.library.read_bytes() == expected
    moved.write("src/value.h", "#define VALUE 3\n")
    report = moved.build()
    assert (names(report.compiled), moved.answer()) == (["kernel.cpp"], 103)
    assert report.precompiled_header == ("cached" if compiler == "g++" else "compiled")
    assert not [path for path in moved.root.rglob("*") if path.is_symlink()]


def test_a_read_only_cache_gives_hits_and_is_not_written(tiny, tmp_path, monkeypatch):
    tiny.build()
    subprocess.run(["chmod", "-R", "a-w", tiny.cache], check=True)
    if os.geteuid() == 0:  # Modes do not bind root.
        monkeypatch.setattr(
            object_cache.os, "access", lambda path, mode: mode != os.W_OK and os.stat(path).st_mode & 0o100
        )
    before = {path: path.read_bytes() for path in tiny.cache.rglob("*") if path.is_file()}
    second = Tiny(tmp_path / "second", tiny.cache)
    second.write("src/value.h", "#define VALUE 4\n")
    report = second.build()
    assert (names(report.compiled), len(report.cached), report.diagnostics) == (["kernel.cpp"], 2, [])
    assert before == {path: path.read_bytes() for path in tiny.cache.rglob("*") if path.is_file()}
    subprocess.run(["chmod", "-R", "u+w", tiny.cache], check=True)


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: data[:-20] + b"?" + data[-19:]])
def test_damaged_entries_are_misses_and_are_repaired(tiny, tmp_path, damage):
    tiny.build()
    for entry in tiny.cache.glob(f"objects/?/?/{'?' * 28}*"):
        entry.write_bytes(damage(entry.read_bytes()))
    second = Tiny(tmp_path / "second", tiny.cache)
    report = second.build()
    assert (names(report.compiled), second.answer()) == (SOURCES, 101)
    report = Tiny(tmp_path / "third", tiny.cache).build()
    assert (names(report.cached), report.diagnostics) == (SOURCES, [])


def test_damaged_build_files_are_made_again(tiny):
    tiny.build()
    for path in sorted(tiny.job().folder.rglob("*")):
        if path.is_file():
            path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
            tiny.build()
            assert tiny.answer() == 101, path


def test_a_cache_that_cannot_store_costs_one_warning(tiny):
    (tiny.cache / "objects").mkdir(parents=True)
    for digit in "0123456789abcdef":
        (tiny.cache / "objects" / digit).touch()
    report = tiny.build()
    assert (names(report.compiled), len(warnings(report)), tiny.answer()) == (SOURCES, 1, 101)


def test_configuration_inside_the_cache_is_not_read(tiny):
    (tiny.cache / "objects").mkdir(parents=True)
    (tiny.cache / "objects/ccache.conf").write_text("compiler = false\n")
    assert (tiny.build().diagnostics, tiny.answer()) == ([], 101)


def test_without_ccache_one_line_says_what_is_missed(tiny, monkeypatch):
    monkeypatch.setattr(object_cache, "find_ccache", lambda: None)
    (note,) = tiny.build().diagnostics
    assert "ccache is not installed" in note.message and tiny.answer() == 101
    assert names(tiny.build().up_to_date) == SOURCES


def test_an_error_is_shown_whole_with_real_paths_and_the_library_stays(tiny):
    tiny.build()
    tiny.write("src/value.h", "#define VALUE nothing\n")
    with pytest.raises(CompilerErrors) as raised:
        tiny.build()
    assert f"{tiny.root}/src/value.h:1:" in raised.value.printed[tiny.root / "src/kernel.cpp"]
    assert tiny.answer() == 101


def test_flags_of_the_user_are_honoured_and_listed_for_editors(tiny, monkeypatch):
    tiny.write("my headers/extra.h", "#define EXTRA 30\n")
    tiny.write("src/value.h", "#include <extra.h>\n#define VALUE EXTRA + MORE\n")
    monkeypatch.chdir(tiny.root)
    for more in (1, 2):
        monkeypatch.setenv("CXXFLAGS", f"-I 'my headers' -DMORE={more} '-DTEXT=$(exit 1); `false`'")
        tiny.build()
        assert tiny.answer() == 130 + more
    for entry in json.loads((tiny.root / "out/.opforge/compile_commands.json").read_text()):
        subprocess.run([*entry["arguments"], "-fsyntax-only"], cwd=entry["directory"], check=True)


def _build_only(job, *source_names):
    report = CompileReport(job.out / "unused.so")
    with builder_for(job, report) as builder:
        builder.build(only=[unit for unit in job.translation_units if unit.source.name in source_names])
    return report


def _outdated(job):
    with builder_for(job, CompileReport(job.out / "unused.so")) as builder:
        return names(unit.source for unit in builder.outdated())


def _objects(job):
    return {path.name: path.read_bytes() for path in job.folder.glob("objects/*.o")}


def test_a_job_built_in_parts_equals_the_job_built_whole(tiny, compiler):
    job = tiny.job()
    tiny.build()
    whole = _objects(job)
    shutil.rmtree(job.folder)
    shutil.rmtree(tiny.cache)

    first = _build_only(job, "kernel.cpp")
    assert (names(first.compiled), first.cached, first.up_to_date) == (["kernel.cpp"], [], [])
    assert first.precompiled_header == "compiled"
    assert _outdated(job) == ["generated.cpp", "other.cpp"]

    second = _build_only(job, "kernel.cpp", "generated.cpp", "other.cpp")
    assert (names(second.compiled), names(second.up_to_date)) == (["generated.cpp", "other.cpp"], ["kernel.cpp"])
    assert second.precompiled_header == ""
    assert _outdated(job) == []
    assert _objects(job) == whole


def test_only_the_precompiled_headers_that_were_used_last_are_kept(tiny, monkeypatch):
    for number in range(6):
        monkeypatch.setenv("CXXFLAGS", f"-DNUMBER={number}")
        assert tiny.build().precompiled_header == "compiled"
    assert len(list(tiny.job().folder.glob("precompiled/*.gch"))) == 4
    tiny.write("src/value.h", "#define VALUE 2\n")
    assert (tiny.build().precompiled_header, tiny.answer()) == ("", 102)


def test_the_build_files_of_the_first_release_are_removed(tiny):
    old = ["build.ninja", ".ninja_log", "prelude.h.gch", "bin/opforge-plain", "objects/kernel.cpp.o"]
    for name in old:
        tiny.write(f"out/.opforge/compile/{name}", "old")
    tiny.build()
    assert ([name for name in old if (tiny.job().folder / name).exists()], tiny.answer()) == ([], 101)


def test_an_error_outside_a_part_does_not_fail_it(tiny):
    tiny.write("src/value.h", "#define VALUE nothing\n")
    assert names(_build_only(tiny.job(), "other.cpp").compiled) == ["other.cpp"]
    with pytest.raises(CompilerErrors):
        _build_only(tiny.job(), "kernel.cpp")


def _start(root, cache):
    return subprocess.Popen([sys.executable, tiny_build.__file__, root, cache], start_new_session=True)


def test_racing_builds_share_a_folder_and_a_cache(tiny, tmp_path):
    second = Tiny(tmp_path / "second", tiny.cache)
    runs = [_start(project.root, tiny.cache) for project in (tiny, second, tiny, second)]
    assert [run.wait() for run in runs] == [0] * 4
    assert (tiny.answer(), second.answer()) == (101, 101)


def test_a_build_after_a_kill_is_right(tiny):
    started = time.monotonic()
    _start(tiny.root, tiny.cache).wait()
    duration, chance = time.monotonic() - started, random.Random(7)
    for step in range(2, 10):
        tiny.write(BASE, f"#pragma once\n#define BASE {step}00\n")
        run = _start(tiny.root, tiny.cache)
        time.sleep(duration * chance.uniform(0.3, 1))
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        tiny.write("src/value.h", f"#define VALUE {step}\n")
        tiny.build()
        assert tiny.answer() == step * 101


def test_statistics_and_trimming(tiny, tmp_path):
    assert object_cache.statistics(tiny.cache) == (0, 0, 0, 0)
    tiny.build()
    Tiny(tmp_path / "second", tiny.cache).build()
    before = object_cache.statistics(tiny.cache)
    assert (before.files, before.hits, before.misses) == (8, 3, 4)
    assert object_cache.trim(tiny.cache, before.bytes) == 0
    freed = object_cache.trim(tiny.cache, before.bytes // 2)
    assert object_cache.statistics(tiny.cache).bytes == before.bytes - freed <= before.bytes // 2
    # The header was used least recently.
    assert names(Tiny(tmp_path / "third", tiny.cache).build().cached) == SOURCES


@pytest.mark.parametrize(("value", "said"), [("no-such-compiler", "not found"), ("true", "neither"), ("'", "split")])
def test_a_bad_compiler_is_named(monkeypatch, value, said):
    monkeypatch.setenv("CXX", value)
    with pytest.raises(Failure, match=said):
        toolchain.find_compiler()
