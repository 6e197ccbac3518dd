"""`opforge torchgen` as a build calls it: flags, steps, lists, the depfile and the stamp."""

import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.checkouts import OPERATORS, OUT, SHIMS, make_checkout, refused, torchgen
from support.commands import opforge, output_of, run, spawn
from support.files import edit, snapshot, write
from support.installed_torch import torch_entries
from support.marks import needs

STEPS = ("headers", "sources", "declarations_yaml")
PER_OPERATOR = "--per-operator-headers"
LISTS = (PER_OPERATOR, "--output-dependencies", "lists/all.cmake")


def listed(folder="lists"):
    """Returns every path that the CMake lists in the folder name."""
    paths = []
    for cmake_list in Path(folder).glob("*.cmake"):
        paths += re.findall(r'"(.*)"', cmake_list.read_text())
    return paths


def modification_times(folder):
    return {path: path.stat().st_mtime_ns for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--per-operator-header", "did you mean '--per-operator-headers'?"),
        ("--generate header", "invalid choice: 'header'"),
        ("--install_dir=", "expected a path"),
        ("--jobs 0", "expected a whole number"),
        (
            "--backend-whitelist CPU CDUA",
            "unknown dispatch key 'CDUA' in --backend-whitelist\n    did you mean 'CUDA'?",
        ),
        ("--static-dispatch-backend cpu", "did you mean 'CPU'?"),
        ("--static-dispatch-backend MPS", "add --mps"),
        ("--static-dispatch-backend XLA", "static dispatch to XLA needs its kernels"),
        ("--static-dispatch-backend CUDA --backend-whitelist CPU", "add CUDA to --backend-whitelist"),
        ("--op-registration-whitelist aten::zap --op-selection-yaml-path s.yaml", "not both"),
        ("--native-aot-ops-dir ops", "torch 2.13 has no native-AOT kernels"),
        ("--depfile d", "--depfile needs --stamp"),
        ("-o lists/a)b.cmake", "a CMake variable's name cannot hold 'a)b'"),
    ],
)
def test_bad_usage_writes_nothing(flags, message):
    make_checkout()
    assert message in refused(*flags.split(), status=2)
    assert not any(map(os.path.exists, ("build", "lists", "torch")))


def test_a_dry_run_writes_the_lists_of_the_real_one_and_nothing_else():
    make_checkout()
    torchgen(*LISTS, "--dry-run", "--update-aoti-c-shim", "--stamp", "stamp")
    assert not any(map(os.path.exists, ("build", "torch", "stamp")))
    before = modification_times("lists")
    assert {path.name for path in before} == {f"{p}all.cmake" for p in ("", "core_", "cpu_vec_", "ops_", "cuda_")}
    assert Path("lists/cpu_vec_all.cmake").read_text() == "set(\ncpu_vec_all\n)"
    torchgen(*LISTS, "--update-aoti-c-shim")
    assert modification_times("lists") == before


@pytest.mark.parametrize(
    "flags", [(), ("--xpu", "--mps", "--mtia"), ("--fine-shards",), ("--backend-whitelist", "CPU")]
)
def test_the_lists_name_each_written_file_once(flags):
    make_checkout(operators=OPERATORS + torch_entries("add"))
    torchgen(*LISTS, *flags)
    written = [f"{OUT}/{name}" for name, data in snapshot(OUT).items() if data is not None]
    assert sorted([*listed(), f"{OUT}/core/enum_tag.h"]) == sorted(written)


def test_a_lost_or_changed_list_is_restored_though_the_outputs_are_fresh():
    make_checkout()
    torchgen(*LISTS)
    good = snapshot("lists")
    Path("lists/ops_all.cmake").unlink()
    assert torchgen(*LISTS)["written"] == []
    assert snapshot("lists") == good
    Path("lists/all.cmake").write_text("set(all)")
    torchgen(*LISTS)
    assert snapshot("lists") == good
    torchgen(*LISTS, "--install-dir", OUT.resolve())
    assert all(map(os.path.isabs, listed()))
    torchgen(*LISTS)
    torchgen(*LISTS, "--mps", "--dry-run")
    assert snapshot("lists") != good
    torchgen(*LISTS)
    assert snapshot("lists") == good


def test_a_run_with_nothing_to_do_loads_no_parser_or_emitter():
    make_checkout()
    write(Path("s.yaml"), "operators: {}")
    flags = [*LISTS, "--update-aoti-c-shim", "--op-selection-yaml-path=s.yaml", "--stamp=s", "--depfile=s.d"]
    torchgen(*flags)
    script = "import sys; from opforge import cli; cli.main(sys.argv[1:]); print(*sys.modules)"
    loaded = output_of(sys.executable, "-c", script, "torchgen", *flags)
    assert loaded.startswith("0 families rendered, 0 files written")
    assert not {"yaml", "jinja2", "sqlite3", "opforge.read", "opforge.products.api"} & set(loaded.split())


def test_three_steps_at_once_give_the_folder_of_one_run():
    operators = make_checkout()

    def step(name):
        return spawn("opforge", "torchgen", PER_OPERATOR, "--generate", name, "-o", f"{OUT}/generated_{name}.cmake")

    for new_name in ("zap(", "zip("):
        edit(operators, "zap(", new_name)
        with ThreadPoolExecutor(3) as pool:
            assert [result.status for result in pool.map(step, STEPS)] == [0, 0, 0]
        shutil.rmtree("whole", ignore_errors=True)
        torchgen(PER_OPERATOR, "-d", "whole", "--aoti-install-dir", "shims", "--cache", "other")
        assert {name: data for name, data in snapshot(OUT).items() if ".cmake" not in name} == snapshot("whole")
        assert snapshot(SHIMS) == snapshot("shims")
        assert all(map(os.path.isfile, listed(OUT)))
    assert all(step(name).out.startswith("0 families rendered, 0 files written, 0 removed") for name in STEPS)


def test_no_step_at_all_writes_empty_lists():
    make_checkout()
    assert torchgen(*LISTS, "--generate")["written"] == []
    assert (len(snapshot("lists")), listed()) == (5, [])


@needs("cmake")
@pytest.mark.parametrize("folder", ["a b", "${x}", 'say "x"', "a#b@x@", "[x]", "größe", "./a//b/"])
def test_cmake_reads_an_odd_folder_back_from_the_lists(folder):
    make_checkout()
    torchgen("--install-dir", folder, "--generate", "declarations_yaml", "-o", "files.cmake")
    script = (
        'cmake_policy(VERSION 3.20)\ninclude(./files.cmake)\nforeach(f IN LISTS files)\nmessage("${f}")\nendforeach()'
    )
    result = run("cmake", "-P", write(Path("s.cmake"), script))
    assert result.err == f"{Path(folder)}/Declarations.yaml\n"


@pytest.mark.parametrize("folder", ["a;b", "a\\b", "a\nb", "a[b", "$<CONFIG>"])
def test_a_folder_that_no_list_can_hold_is_refused(folder):
    make_checkout()
    assert "a path in a CMake list cannot hold" in refused("--install-dir", folder, *LISTS, status=2)
    assert not os.path.exists(folder)
    torchgen("--install-dir", folder, "--generate", "declarations_yaml")


def test_the_sources_keep_torchgens_names_and_an_appended_one_is_restored():
    make_checkout()
    torchgen("--xpu")
    names = [f"RegisterCPU_{n}" for n in range(4)] + [f"RegisterFunctionalization_{n}" for n in range(4)]
    names += [f"Operators_{n}" for n in range(5)] + ["RegisterXPU_0", "RegisterSparseXPU_0"]
    good = snapshot(OUT)
    assert {f"{name}.cpp" for name in names} <= set(good)
    assert not any("Everything" in name for name in good)
    with open(OUT / "RegisterXPU_0.cpp", "a") as file:
        file.write("// the backend's fallbacks\n")
    assert torchgen("--xpu")["written"] == ["RegisterXPU_0.cpp"]
    assert snapshot(OUT) == good
    assert "RegisterCPU_1.cpp" in torchgen("--xpu", "--fine-shards")["removed"]


def test_enum_tag_follows_its_folder():
    make_checkout()
    torchgen()
    torchgen("--headeronly-install-dir", OUT.resolve() / "core")
    assert (OUT / "core/enum_tag.h").is_file()
    torchgen("--headeronly-install-dir", "apart")
    assert list(snapshot("apart")) == ["enum_tag.h"]
    assert not (OUT / "core/enum_tag.h").exists()


def registered_on_cpu():
    text = "".join(path.read_text() for path in OUT.glob("RegisterCPU_*"))
    return set(re.findall(r'm\.impl\("(.*?)"', text))


def test_an_edit_to_the_selection_is_seen():
    make_checkout()
    selection = write(Path("s.yaml"), "operators:\n  aten::mix: {include_all_overloads: false}\n")
    for old, new, expected in (
        ("", "", {"mix"}),
        ("false", "true", {"mix", "mix.out"}),
        ("operators:", "include_all_operators: true\noperators:", {"mix", "mix.out", "zap"}),
    ):
        edit(selection, old, new)
        torchgen("--op_selection_yaml_path", selection)
        assert registered_on_cpu() == expected
    torchgen("--op-registration-whitelist")
    assert registered_on_cpu() == set()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- aten::zap\n", "s.yaml:1:1: error: the top level must be a mapping"),
        ("operator: {}\n", "did you mean 'operators'?"),
        ("operators: [aten::zap]\n", "s.yaml:1:12: error: 'operators' must be a mapping"),
        ("operators:\n  aten::zap:\n", "s.yaml:2:3: error: an operator's value must be a mapping"),
        ("operators:\n  aten::zap: {include_all_overloads: 1}\n", "must be a boolean"),
        ("operators:\n  aten::zap: {name: aten::zip}\n", "this name differs from its key"),
    ],
)
def test_a_bad_selection_is_reported_at_its_place(text, message):
    make_checkout()
    assert message in refused("--op-selection-yaml-path", write(Path("s.yaml"), text))


@needs("make")
def test_make_reruns_once_for_each_kind_of_input():
    operators = make_checkout()
    frames = operators.parent.parent / "templates"
    selection = write(Path("my $election #1.yaml"), "operators: {}")
    command = f"{sys.executable} -m opforge torchgen --stamp done --depfile done.d --op-selection-yaml-path my*"
    write(Path("Makefile"), f"done:\n\t{command}\n-include done.d\n")

    def runs():
        return output_of("make").count("rendered")

    assert [runs(), runs()] == [1, 0]
    lists = Path("torchgen/aoti/fallback_ops.py")
    for path in (operators, frames / "RegisterDispatchDefinitions.ini", lists, Path("version.txt"), selection):
        path.touch()
        assert [runs(), runs(), runs()] == [1, 0, 0], path


def test_a_failed_run_leaves_the_stamp_and_the_lists():
    operators = make_checkout()
    torchgen(*LISTS, "--stamp", "lists/stamp")
    before = modification_times("lists")
    edit(operators, "int times", "itn times")
    refused(*LISTS, "--stamp", "lists/stamp")
    assert modification_times("lists") == before


def test_a_list_that_cannot_be_written_is_an_error():
    make_checkout()
    assert "version.txt/x.cmake:1:1: error: cannot write here" in refused("-o", "version.txt/x.cmake", "--dry-run")


def test_the_release_is_the_checkouts_also_for_a_backends_own_yaml():
    make_checkout("2.8.1")
    assert "version.txt:1:1: error: torch 2.8 is too old" in refused()
    shutil.copytree("aten/src/ATen", "third_party/xpu/yaml")
    write(Path("torchgen/gen.py"), "")
    assert "torch 2.8 is too old" in refused("-s", "third_party/xpu/yaml")
    assert opforge("torchgen", "-s", "third_party/xpu/yaml", "--torch-version", "2.13").status == 0
