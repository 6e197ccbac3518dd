"""Mistakes in a backend's file that one case in cases/ cannot show: several errors, runs or files."""

import random
from pathlib import Path

import pytest
import yaml
from support.backends import HEAD, backend, diagnostics
from support.commands import opforge
from support.files import write
from support.limits import ALIAS_BOMB, MIB, assert_refused_briefly
from support.marks import needs_data
from support.paths import DATA, ROOT


def test_one_run_reports_every_mistake_and_so_does_a_cached_one():
    write(Path("kernels.cpp"), "")
    text = "colour: red\ndevice_guard: 2\nsupported:\n- zap\n- neg\n- abs: {speed: 1}\nsymint: [neg]\n"
    assert diagnostics("supported:\n- neg\n") == []
    errors = diagnostics(text, "--impl", "kernels.cpp")
    assert [error.partition(":")[0] for error in errors] == ["3", "4", "6", "7", "8", "8", "9"]
    assert diagnostics(text, "--impl", "kernels.cpp") == errors


def test_bad_input_writes_nothing():
    assert opforge("generate", "--backend", backend("supported: [neg, zap]"), "--out", "out").status == 1
    assert not Path("out").exists()


def test_two_files_cannot_share_a_key():
    other = write(Path("other.yaml"), "backend: NPU\ncpp_namespace: npu\nsupported: [abs]\n")
    [error] = diagnostics("supported: [neg]", "--backend", other)
    assert error.startswith("1:10: two files are for the backend 'PrivateUse1'")


def test_a_kernel_that_stands_only_in_a_comment_is_missing():
    text = "supported: [view, neg]\nsymint: [view]\nfull_codegen: [abs]\n"
    signature = "at::Tensor PrivateUse1NativeFunctions::view_symint(const at::Tensor & self, c10::SymIntArrayRef size)"
    write(Path("a.cpp"), f"// {signature} {{}}\n")
    write(Path("b.cpp"), "Tensor PrivateUse1NativeFunctions::neg(const Tensor& self) {}\n")
    [error] = diagnostics(text, "--impl", "a.cpp", "b.cpp")
    assert error.startswith("3:13: the kernel") and error.endswith(f"define {signature}")
    write(Path("a.cpp"), f"{signature} {{}}\n")
    assert diagnostics(text, "--impl", "a.cpp", "b.cpp") == []
    write(Path("b.cpp"), "")
    assert "::neg'" in diagnostics(text, "--impl", "a.cpp", "b.cpp")[0]


def test_a_structured_kernel_is_asked_for_its_functions():
    errors = diagnostics(
        "class_name: K\nsupported:\n- neg.out: {define_meta: true}", "--impl", write(Path("a.cpp"), "")
    )
    assert sorted(error.partition("define ")[2] for error in errors) == [
        "void K::structured_neg_out::impl(const at::Tensor & self, const at::Tensor & out)",
        "void K::structured_neg_out::meta(const at::Tensor & self)",
    ]


@needs_data
@pytest.mark.parametrize(
    "name", ["xla/xla_native_functions.v1.11.0", "ascend-pytorch/npu_native_functions.v1.11.0-3.0.0"]
)
def test_a_file_for_an_old_release_is_told_every_operator_that_is_gone(name):
    path = DATA / f"{name}.yaml"
    lists = yaml.safe_load(path.read_text(encoding="utf-8"))
    known = set(opforge("coverage", "--backend", backend("supported: [neg]"), "--json").json["backends"]["PrivateUse1"])
    known |= {item["func"].partition("(")[0] for item in lists.get("custom", []) + lists.get("custom_autograd", [])}
    gone = set(lists["supported"] + lists["autograd"]) - known
    result = opforge("check", "--backend", path)
    assert result.status == 1 and gone
    assert {name for name in gone if f"unknown operator '{name}'" not in result.err} == set()


def test_no_damage_to_a_file_ends_in_a_traceback():
    sound = (ROOT / "tests/native/device/more.yaml").read_text().replace("  - ", "- ").replace("\n    ", "\n  ")
    words = [*sound.split(), "[", "{}", "[]", "~", "7", "\n", "- ", "::", "''", "&a", "*a", "\n  ", ".", "é"]
    rng, verdicts = random.Random(0), set()
    for _ in range(60):
        text = sound
        for _ in range(rng.randint(1, 2)):
            old = rng.choice(sound.split())
            text = text.replace(old, rng.choice(words), 1)
        verdicts.add(opforge("check", "--backend", backend(text, head="")).status)
    assert verdicts == {0, 1}


@pytest.mark.parametrize(
    ("items", "says"),
    [("- " * MIB, "32 levels"), (ALIAS_BOMB, "aliases expand"), ("- abs\n" * 60_000, "50,000 items")],
    ids=["block-nesting", "aliases", "items"],
)
def test_input_past_a_limit_is_refused(items, says):
    assert_refused_briefly("--backend", f"{HEAD}supported:\n{items}", says)
