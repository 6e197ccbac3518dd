"""What `opforge generate --backend` registers and derives."""

from pathlib import Path

import pytest
from support.backends import backend, diagnostics, generate_backend, registrations, wrapper
from support.commands import generate, opforge
from support.files import edit, snapshot

CALLS = "calls PrivateUse1NativeFunctions::"
GUARDS = "guards the device"
CHECKS = "checks the device of self"


def operators(facts, prefix="aten PrivateUse1 "):
    return {name.removeprefix(prefix) for name in facts if name.startswith(prefix)}


def test_a_blank_list_is_empty():
    assert operators(generate_backend("supported: [neg]\nautograd:\nsymint:\ncustom:")) == {"neg", "neg_", "neg.out"}


def test_a_backend_may_have_only_autograd_operators():
    assert set(generate_backend("autograd: [cos]")) == {
        f"aten AutogradPrivateUse1 {n}" for n in ("cos", "cos_", "cos.out")
    }


def test_a_backend_without_operators_writes_nothing():
    generate_backend("supported: [neg]")
    generate_backend("supported:\nautograd: []", head="backend: Abacus\ncpp_namespace: toy\n")
    assert snapshot("out") == {}


@pytest.mark.parametrize("command", ["generate --backend backend.yaml --out", "backend-stubs -s backend.yaml -o"])
def test_two_folders_get_the_same_bytes(command):
    backend("supported: [neg, add.Tensor]\nautograd: [cos]")
    for folder in ("one", "deep/two"):
        assert opforge(*command.split(), Path(folder).resolve(), "--cache", f"{folder}.cache").status == 0
    assert snapshot("one") == snapshot("deep/two") != {}


def test_a_listed_variant_is_not_derived():
    facts = generate_backend("supported: [neg, neg_]")
    assert facts["aten PrivateUse1 neg_"] == {CALLS + "neg_"}
    assert facts["aten PrivateUse1 neg.out"] == {CALLS + "neg"}


def test_every_way_to_give_options_means_the_same():
    results = []
    for item in (
        "- func: mm\n  device_guard: true\n  op_api: 1",
        "- mm:\n    device_guard: true",
        "- mm:\n  device_guard: true",
        "- device_guard: true\n  mm:",
        "- aten::mm: {device_guard: true}\n- mm",
    ):
        assert GUARDS in generate_backend(f"supported:\n{item}")["aten PrivateUse1 mm"]
        results.append(snapshot("out"))
    assert all(result == results[0] for result in results)


def test_guards_and_checks_follow_the_file_then_the_item():
    facts = generate_backend("""
        device_guard: true
        supported:
        - mm
        - _copy_from
        - _copy_from_and_resize: {device_check: ExactSame}
        - bmm: {device_guard: false}
        - dot: {device_check: NoCheck}
    """)
    expected = {
        "mm": {GUARDS, CHECKS},
        "_copy_from": {GUARDS},
        "_copy_from_and_resize": {GUARDS, CHECKS},
        "bmm": {CHECKS},
        "dot": {GUARDS},
    }
    assert {name: facts[f"aten PrivateUse1 {name}"] & {GUARDS, CHECKS} for name in expected} == expected


def test_custom_operators_register_where_their_items_say():
    facts = generate_backend(
        """
        supported: [plain, anywhere, abs]
        symint: [sized]
        custom:
        - func: plain(Tensor self, str mode="a\\"$b") -> bool
          tags: pointwise
        - func: sized(Tensor self, SymInt size) -> Tensor
          dispatch: {AutogradPrivateUse1: sized_autograd}
        - func: anywhere(int size) -> Tensor
          dispatch: {CompositeExplicitAutograd: everywhere}
        - func: other::abs(Tensor self) -> Tensor
        custom_autograd:
        - func: learnt(Tensor self) -> Tensor
        """,
        head="backend: NPU\ncpp_namespace: a::b::c::d\ndevice_guard: false\n",
    )
    assert {name: facts[name] for name in facts if not name.startswith("aten")} == {
        name: {f"calls NPUNativeFunctions::{kernel}"}
        for name, kernel in [
            ("npu PrivateUse1 plain", "plain"),
            ("npu PrivateUse1 sized", "sized_symint"),
            ("npu AutogradPrivateUse1 sized", "sized_autograd_symint"),
            ("npu CompositeExplicitAutograd anywhere", "everywhere"),
            ("npu PrivateUse1 learnt", "learnt"),
            ("npu AutogradPrivateUse1 learnt", "learnt"),
            ("other PrivateUse1 abs", "abs"),
        ]
    }
    assert "aten PrivateUse1 abs" in facts
    assert (
        r'm.def("plain(Tensor self, str mode=\"a\\\"$b\") -> bool", {at::Tag::pointwise});'
        in Path("out/RegisterSchema_NPU.cpp").read_text()
    )


def test_what_cannot_follow_from_an_out_kernel_is_named():
    text = "use_out_as_primary: true\nsupported: [neg.out, abs.out, angle.out, matmul.out, tril, sin]\n"
    assert operators(generate_backend(text)) == {
        *("neg", "neg_", "neg.out", "abs", "abs_", "abs.out", "angle.out", "matmul.out", "tril", "sin")
    }
    assert "Dtype::Real" in wrapper("PrivateUse1_abs")
    angle, matmul = diagnostics(text, severity="warning")
    assert angle.startswith("4:31: 'angle' is not derived from 'angle.out', and is left to the fallback")
    assert "'matmul' is not derived" in matmul


def test_a_composite_operator_that_would_lose_its_backward_is_named():
    text = "supported:\n- selu\n- linear\n- neg\n- is_nonzero\nautograd: [einsum]\n"
    for line in (4, 5):
        [diagnostic] = diagnostics(text, severity="warning")
        assert diagnostic.startswith(f"{line}:3: 'selu' is composite, and loses its backward")
        text = "# The cached warning moves with its line.\n" + text


def test_one_more_operator_renders_one_family_and_rewrites_one_shard():
    names = "abs acos asin atan ceil cos cosh erf exp floor log neg relu round sin sqrt tan tanh"
    arguments = ("--backend", backend("supported:\n" + "".join(f"- {name}\n" for name in names.split())), "--shards", 4)
    generate(*arguments, "--out", "out")
    edit(Path("backend.yaml"), "- ceil\n", "- ceil\n- sinh\n")
    summary = generate(*arguments, "--out", "out")
    header, shard = sorted(summary["written"])
    assert (summary["rendered"], header) == (1, "PrivateUse1NativeFunctions.h")
    assert '"sinh"' in Path("out", shard).read_text()
    # Moving an item to another list changes nothing in the item.
    edit(Path("backend.yaml"), "- tanh\n", "autograd:\n- tanh\n")
    generate(*arguments, "--out", "out")
    generate(*arguments, "--out", "cold", "--cache", "empty")
    assert snapshot("out") == snapshot("cold")
    assert "aten AutogradPrivateUse1 tanh" in registrations()
