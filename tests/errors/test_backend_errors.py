# ruff: noqa: E501
# The table of mistakes reads best with one a line.
import random
from pathlib import Path

import pytest
import yaml
from support.backends import HEAD, backend, diagnostics
from support.commands import opforge
from support.files import write
from support.marks import needs_data
from support.paths import DATA, ROOT

CASES = [c for c in yaml.safe_load((ROOT / "tests/errors/cases.yaml").read_text(encoding="utf-8")) if c["kind"] == "backend"]
CAUSES = {
    "b-not-map": "1:1: the top level of a backend's file must be a mapping",
    "b-no-backend": "1:1: the required field 'backend' is missing",
    "b-no-namespace": "1:1: the required field 'cpp_namespace' is missing",
    "b-no-autograd-key": "4:1: 'autograd' needs the dispatch key 'AutogradMetal'",
    "b-unknown-field": "4:1: unknown field 'colour'",
    "b-supported-type": "3:12: 'supported' must be a list",
    "b-symint-type": "4:9: 'symint' must be a list",
    "b-autograd-type": "4:11: 'autograd' must be a list",
    "b-item-type": "3:13: each item of 'supported' must be an operator's name",
    "b-unknown-op": "3:13: unknown operator 'zap'",
    "b-missing-overload": "3:13: unknown operator 'atan2.Tensor' | did you mean 'atan2'?",
    "b-cpp-name": "3:13: unknown operator 'neg_out' | did you mean 'neg.out'?",
    "b-split-group": "4:12: 'neg_' and 'neg' are variants of one operator",
    "b-symint-no-symint": "4:10: 'neg' is under 'symint', but has no SymInt",
    "b-impl-missing": "3:13: the kernel 'PrivateUse1NativeFunctions::neg' for 'neg' is missing",
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_each_case_gets_its_verdict(case):
    impl = ["--impl", write(Path("kernels.cpp"), case["impl"])] if "impl" in case else []
    found = diagnostics(case["input"], *impl, head="")
    assert len(found) == (case["expect"] == "refuse")
    assert all(error.startswith(CAUSES[case["name"]]) for error in found)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("backend:\ncpp_namespace: toy\nsupported: [neg]", "1:1: 'backend' is blank"),
        ("backend: XLA\ncpp_namespace: ' '\nsupported: [neg]", "2:1: 'cpp_namespace' is blank"),
        ("backend: XAL\ncpp_namespace: toy\nautograd: [neg]", "1:10: unknown backend 'XAL': it must be a dispatch key | did you mean 'XLA'?"),
        ("backend: CPU\ncpp_namespace: toy\nsupported: [neg]", "1:10: the backend 'CPU' is built into torch"),
        ("backnd: XLA\ncpp_namespace: toy\nsupported: [neg]", "1:1: unknown field 'backnd' | did you mean 'backend'?"),
        ("backend: XLA\ncpp_namespace: a::int\nsupported: [neg]", "2:16: 'cpp_namespace' must be C++ identifiers"),
        ("", "1:1: the top level"),
        (HEAD + "supported: [neg", "3:"),
        (HEAD + "class_name: a b", "3:13: 'class_name' must be a C++ identifier"),
        (HEAD + "device_guard: frue", "3:15: 'device_guard' must be a boolean"),
        (HEAD + "use_out_as_primary: 1", "3:21: 'use_out_as_primary' must be a boolean"),
        (HEAD + "extra_headers: int x = 1;", "3:16: 'extra_headers' holds 'int x = 1;'"),
        (HEAD + "supported: [neg]\nsupported: [abs]", "4:1: the field 'supported' is repeated"),
        (HEAD + "supported: [neg]\nautograd: [neg]", "4:12: 'neg' is listed in both 'supported' and 'autograd'"),
        (HEAD + "full_codegen: [neg]\nautograd: [neg.out]", "4:12: 'neg.out' and 'neg' are variants"),
        (HEAD + "supported: [add]", "3:13: unknown operator 'add' | did you mean 'add.Tensor' or 'add.Scalar'?"),
        (HEAD + "supported: [add.Tensr]", "3:13: unknown operator 'add.Tensr' | did you mean 'add.Tensor'?"),
        (HEAD + "supported: [sigmiod]", "3:13: unknown operator 'sigmiod' | did you mean 'sigmoid'?"),
        (HEAD + "supported: ['toy::neg']", "3:13: unknown operator 'toy::neg' | did you mean 'aten::neg'?"),
        (HEAD + "supported: [neg]\nsymint: [veiw]", "4:10: unknown operator 'veiw' | did you mean 'view'?"),
        (HEAD + "supported: [[neg]]", "3:13: each item of 'supported' must be"),
        (HEAD + "supported:\n- fnuc: neg", "4:3: each item of 'supported' must be"),
        (HEAD + "supported:\n- neg(Tensor self) -> Tensor", "4:3: an item of 'supported' is an operator's name, without"),
        (HEAD + "supported:\n- neg: {device_gaurd: true}", "4:9: unknown field 'device_gaurd' | did you mean 'device_guard'?"),
        (HEAD + "supported:\n- neg: {device_guard: 'no'}", "4:23: 'device_guard' must be a boolean"),
        (HEAD + "supported:\n- neg: {device_check: NoChek}", "4:23: unknown device_check 'NoChek' | did you mean 'NoCheck'?"),
        (HEAD + "supported:\n- neg: {dispatch: {PrivatUse1: f}}", "4:20: unknown dispatch key 'PrivatUse1' | did you mean 'PrivateUse1'?"),
        (HEAD + "supported:\n- neg: {dispatch: {PrivateUse1: f(x)}}", "4:33: the kernel 'f(x)' is not a C++ identifier"),
        (HEAD + "supported:\n- neg: {dispatch: {PrivateUse1: f_symint}}", "4:33: '_symint' in the kernel"),
        (HEAD + "supported:\n- neg: {device_guard: true}\n- neg: {device_guard: false}", "5:3: 'neg' is listed twice"),
        (HEAD + "supported:\n- abs.out: {structured: true}", "4:13: 'abs.out' cannot have a structured kernel: it is not structured in torch"),
        (HEAD + "supported:\n- view: {structured: true}", "4:10: 'view' cannot have a structured kernel: it lacks"),
        (HEAD + "autograd:\n- neg.out: {structured: true}", "4:13: 'neg.out' cannot have a structured kernel: it is under"),
        (HEAD + "supported:\n- neg.out: {structured: false, define_meta: true}", "4:13: only a structured kernel"),
        (HEAD + "supported:\n- eq.Scalar_out: {structured: true}\n- eq.Tensor_out: {structured: true}", "5:3: 'eq.Tensor_out' and 'eq.Scalar_out' would both use 'structured_eq_out'"),
        (HEAD + "custom:\n- func: f(Tensr self) -> Tensor\nsupported: [f]", "4:11: unknown type 'Tensr'"),
        (HEAD + "custom:\n- func: aten::f(Tensor self) -> Tensor", "4:9: a custom operator cannot be in the namespace 'aten'"),
        (HEAD + "custom:\n- func: f(Tensor a) -> Tensor\n- func: f(int a) -> int", "5:9: the custom operator 'f' is defined twice"),
        (HEAD + "custom:\n- func: f.a(Tensor a) -> Tensor\n- func: f_a(int a) -> int", "5:9: 'f_a' and 'f.a' would have one C++ name"),
        (HEAD + "custom:\n- func: f.a(Tensor a) -> Tensor\n- func: f.b(Tensor b) -> int", "5:9: 'f.b' and 'f.a' would have kernels that C++ cannot tell apart"),
        (HEAD + "custom:\n- func: f(Tensor a) -> Tensor\n  structured: true", "5:3: unknown field 'structured'"),
    ],
)  # fmt: skip
def test_a_mistake_gets_one_error_at_its_place(text, cause):
    [found] = diagnostics(text + "\n", head="")
    assert found.startswith(cause)


def test_one_run_reports_every_mistake_and_so_does_a_cached_one():
    write(Path("kernels.cpp"), "")
    text = "colour: red\ndevice_guard: 2\nsupported:\n- zap\n- neg\n- abs: {speed: 1}\nsymint: [neg]\n"
    assert diagnostics("supported:\n- neg\n") == []
    found = diagnostics(text, "--impl", "kernels.cpp")
    assert [error.partition(":")[0] for error in found] == ["3", "4", "6", "7", "8", "8", "9"]
    assert diagnostics(text, "--impl", "kernels.cpp") == found


def test_bad_input_writes_nothing():
    assert opforge("generate", "--backend", backend("supported: [neg, zap]"), "--out", "out").status == 1
    assert not Path("out").exists()


def test_two_files_cannot_share_a_key():
    other = write(Path("other.yaml"), "backend: NPU\ncpp_namespace: npu\nsupported: [abs]\n")
    [found] = diagnostics("supported: [neg]", "--backend", other)
    assert found.startswith("1:10: two files are for the backend 'PrivateUse1'")


def test_a_kernel_that_stands_only_in_a_comment_is_missing():
    text = "supported: [view, neg]\nsymint: [view]\nfull_codegen: [abs]\n"
    signature = "at::Tensor PrivateUse1NativeFunctions::view_symint(const at::Tensor & self, c10::SymIntArrayRef size)"
    write(Path("a.cpp"), f"// {signature} {{}}\n")
    write(Path("b.cpp"), "Tensor PrivateUse1NativeFunctions::neg(const Tensor& self) {}\n")
    [found] = diagnostics(text, "--impl", "a.cpp", "b.cpp")
    assert found.startswith("3:13: the kernel") and found.endswith(f"define {signature}")
    write(Path("a.cpp"), f"{signature} {{}}\n")
    assert diagnostics(text, "--impl", "a.cpp", "b.cpp") == []
    write(Path("b.cpp"), "")
    assert "::neg'" in diagnostics(text, "--impl", "a.cpp", "b.cpp")[0]


def test_a_structured_kernel_is_asked_for_its_functions():
    found = diagnostics("class_name: K\nsupported:\n- neg.out: {define_meta: true}", "--impl", write(Path("a.cpp"), ""))
    assert sorted(error.partition("define ")[2] for error in found) == [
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
    chance, verdicts = random.Random(0), set()
    for _ in range(60):
        text = sound
        for _ in range(chance.randint(1, 2)):
            old = chance.choice(sound.split())
            text = text.replace(old, chance.choice(words), 1)
        verdicts.add(opforge("check", "--backend", backend(text, head="")).status)
    assert verdicts == {0, 1}


def test_a_library_is_checked_for_its_kernels_too():
    assert opforge("init", "ops").status == 0
    assert opforge("check").status == 0
    write(Path("kernels.cpp"), "namespace toy::native { Tensor root_mean_square(const Tensor& self) {} }")
    [found] = opforge("check", "--json").json["diagnostics"]
    assert found["fix"].startswith("define at::Tensor toy::native::scale_add_cpu(const at::Tensor & self, ")
    signal = ROOT / "examples/signal"
    assert opforge("check", "--ops", signal / "ops.yaml", "--impl", signal / "kernels.cpp").status == 0
