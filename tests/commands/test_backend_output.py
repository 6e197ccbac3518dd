import re
import subprocess
from pathlib import Path

import pytest
from support.backends import HEAD, backend, diagnostics, generated, registered, wrapper
from support.commands import generate, opforge, spawn
from support.files import edit, snapshot, write
from support.installed_torch import TORCH
from support.marks import needs, needs_data
from support.oracle import interface_differences
from support.paths import DATA

CALLS = "calls PrivateUse1NativeFunctions::"
GUARDS = "guards the device"


def operators(facts, prefix="aten PrivateUse1 "):
    return {name.removeprefix(prefix) for name in facts if name.startswith(prefix)}


def compiles(*paths):
    Path("all.cpp").write_text("".join(f'#include "{path}"\n' for path in paths))
    command = ["g++", "-std=c++20", "-fsyntax-only", "-Wall", "-Werror", "-Wno-unused-function"]
    done = subprocess.run([*command, "-isystem", TORCH / "include", "all.cpp"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[:3000]


def test_a_blank_list_is_empty():
    assert operators(generated("supported: [neg]\nautograd:\nsymint:\ncustom:")) == {"neg", "neg_", "neg.out"}


def test_a_backend_may_have_only_autograd_operators():
    assert set(generated("autograd: [cos]")) == {f"aten AutogradPrivateUse1 {n}" for n in ("cos", "cos_", "cos.out")}


def test_a_backend_without_operators_writes_nothing():
    generated("supported: [neg]")
    generated("supported:\nautograd: []", head="backend: Abacus\ncpp_namespace: toy\n")
    assert snapshot("out") == {}


@pytest.mark.parametrize("command", ["generate --backend backend.yaml --out", "backend-stubs -s backend.yaml -o"])
def test_two_folders_get_the_same_bytes(command):
    backend("supported: [neg, add.Tensor]\nautograd: [cos]")
    for folder in ("one", "deep/two"):
        assert opforge(*command.split(), Path(folder).resolve(), "--cache", f"{folder}.cache").status == 0
    assert snapshot("one") == snapshot("deep/two") != {}


def test_a_listed_variant_is_not_derived():
    facts = generated("supported: [neg, neg_]")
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
        assert GUARDS in generated(f"supported:\n{item}")["aten PrivateUse1 mm"]
        results.append(snapshot("out"))
    assert all(result == results[0] for result in results)


def test_guards_and_checks_follow_the_file_then_the_item():
    facts = generated("""
        device_guard: true
        supported:
        - mm
        - _copy_from
        - _copy_from_and_resize: {device_check: ExactSame}
        - bmm: {device_guard: false}
        - dot: {device_check: NoCheck}
    """)
    has = {name.split()[2]: (GUARDS in found, "checks the device of self" in found) for name, found in facts.items()}
    assert [has[name] for name in ("mm", "_copy_from", "_copy_from_and_resize", "bmm", "dot")] == [
        (True, True), (True, False), (True, True), (False, True), (True, False),
    ]  # fmt: skip


def test_custom_operators_register_where_their_items_say():
    facts = generated(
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
    assert {name: found for name, found in facts.items() if not name.startswith("aten")} == {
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
    assert operators(generated(text)) == {
        *("neg", "neg_", "neg.out", "abs", "abs_", "abs.out", "angle.out", "matmul.out", "tril", "sin")
    }
    assert "Dtype::Real" in wrapper("PrivateUse1_abs")
    angle, matmul = diagnostics(text, severity="warning")
    assert angle.startswith("4:31: 'angle' is not derived from 'angle.out', and is left to the fallback")
    assert "'matmul' is not derived" in matmul


def test_a_composite_operator_that_would_lose_its_backward_is_named():
    text = "supported:\n- selu\n- linear\n- neg\n- is_nonzero\nautograd: [einsum]\n"
    for line in (4, 5):
        [found] = diagnostics(text, severity="warning")
        assert found.startswith(f"{line}:3: 'selu' is composite, and loses its backward")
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
    assert "aten AutogradPrivateUse1 tanh" in registered()


OVERRIDE = """\
{% extends "opforge/register/wrapper.cpp.j2" %}
{% block call %}
{% if extra.fast %}
  if ({{ backend.extra.switch }}()) return fast_{{ operator.name.base }}_{{ extra.fast }}({{ arguments }});
{% endif %}
{{ super() }}
{%- endblock %}
"""


def test_an_override_reads_extra_keys_and_enters_the_cache_key():
    text = "extra_keys: [fast, switch]\nswitch: is_on\nextra_headers: [my/fast$x.h]\nsupported: [abs, neg: {fast: 2}]"
    override = write(Path("mine/register/wrapper.cpp.j2"), OVERRIDE)
    generated(text, "--templates", "mine")
    assert "if (is_on()) return fast_neg_2(self);" in wrapper("PrivateUse1_neg")
    assert "fast" not in wrapper("PrivateUse1_abs")
    assert '#include "my/fast$x.h"' in Path("out/RegisterPrivateUse1.cpp").read_text()
    edit(override, "fast_", "quick_")
    generated(text, "--templates", "mine")
    assert "quick_neg_2" in wrapper("PrivateUse1_neg")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("wrapper", OVERRIDE, "3:1: this template fails: 'dict object' has no attribute 'fast'"),
        ("wrapper", "\n{% if %}", "2:1: this template fails: Expected an expression"),
        ("wrapper", '{% extends "opforge/no.j2" %}', "1:1: this template fails: there is no template 'opforge/no.j2'"),
        ("wrapper", '{% extends "register/wrapper.cpp.j2" %}', "1:1: this template fails: maximum recursion"),
        ("wraper", "", "1:1: opforge has no template 'register/wraper.cpp.j2' to override | did you mean"),
    ],
)
def test_a_broken_override_is_an_error_at_its_line(name, text, cause):
    write(Path(f"mine/register/{name}.cpp.j2"), text)
    [found] = diagnostics("supported: [neg]", "--templates", "mine")
    assert found.startswith(cause)


def test_coverage_gives_each_operator_one_state():
    backend("supported: [neg, sin.out]\nautograd: [einsum]\ncustom:\n- func: f(Tensor a) -> Tensor")
    found = opforge("coverage", "--backend", "backend.yaml", "--json").json["backends"]["PrivateUse1"]
    expected = {
        "own": ["neg", "sin.out", "einsum", "privateuse1::f"],
        "derived": ["neg_", "neg.out", "sin"],
        "composite": ["linear", "clone", "relu.out"],
        "fallback": ["relu", "cos", "cos.out"],
    }
    assert {
        state: [name for name in names if found[name]["state"] == state] for state, names in expected.items()
    } == expected
    lines = opforge("coverage", "--backend", "backend.yaml").out.splitlines()
    assert len(lines) == len(found) + 1 > 3000
    assert lines[-1].startswith("PrivateUse1: 4 own, 4 derived, ")


def test_init_writes_a_sound_project_and_overwrites_nothing(tmp_path):
    write(Path("README.md"), "mine")
    assert opforge("init", "backend", "--name", "abacus").status == 0
    assert opforge("check").status == 0
    assert Path("README.md").read_text() == "mine"
    assert '"abacus"' in Path("torch_abacus.py").read_text()
    before = snapshot(tmp_path)
    result = opforge("init", "ops")
    assert result.status == 1 and "'opforge.toml' exists already" in result.err
    assert [opforge("init", "backend", "new", "--name", name).status for name in ("cuda", "a-b", "x2")] == [2, 2, 2]
    assert snapshot(tmp_path) == before


def test_the_drop_in_keeps_its_file_names_and_shares_a_folder():
    backend("supported: [neg]\nautograd: [cos]")
    write(Path("xla.yaml"), "backend: XLA\ncpp_namespace: xla\nsupported: [abs]")
    assert opforge("backend-stubs", "--source_yaml=backend.yaml", "--output_dir", "out", "--dry-run", "1").status == 0
    assert not Path("out").exists()
    for name in ("backend.yaml", "xla.yaml"):
        assert opforge("backend-stubs", "-s", name, "-o", "out") == (0, "", "")
    assert set(snapshot("out")) == {
        *("PrivateUse1NativeFunctions.h", "RegisterPrivateUse1.cpp", "RegisterAutogradPrivateUse1.cpp"),
        *("XLANativeFunctions.h", "RegisterXLA.cpp"),
    }
    result = opforge("backend-stubs", "-s", "xla.yaml", "-o", "out", "--impl-path", write(Path("a.cpp"), ""))
    assert result.status == 1 and "XLANativeFunctions::abs" in result.err


OURS = HEAD + """\
class_name: Ops
device_guard: true
supported: [add.Tensor, add.out, max.dim, empty.memory_format, view, narrow_copy, full, cat, index.Tensor, resize_, mm]
symint: [view]
autograd: [native_layer_norm]
"""  # fmt: skip
THEIRS = ("xla/xla_native_functions", "ipex/quantizedxpu_functions", "ipex/sparsexpu_functions.2.5.10")


@pytest.mark.parametrize("name", ["", *(pytest.param(name, marks=needs_data) for name in THEIRS)])
def test_the_interface_is_that_of_gen_backend_stubs(name):
    path = DATA / f"{name}.yaml" if name else backend(OURS.replace("Ops", "ToyFunctions"), head="")
    assert spawn("torchgen.gen_backend_stubs", "-s", path, "-o", "oracle").status == 0
    assert opforge("backend-stubs", "-s", path, "-o", "stubs").status == 0
    generate("--backend", path, "--out", "out")
    assert set(snapshot("stubs")) == set(snapshot("oracle"))
    for ours in ("stubs", "out"):
        assert interface_differences("oracle", ours, only=("headers", "registrations")) == []


@needs_data
@needs("g++")
@pytest.mark.compiles
def test_the_file_of_torch_npu_generates_and_compiles():
    generate("--backend", DATA / "ascend-pytorch/npu_native_functions.yaml", "--out", "out")
    assert {"aten PrivateUse1 copy_", "npu PrivateUse1 npu_format_cast_.acl_format"} <= set(registered())
    compiles("out/PrivateUse1NativeFunctions.h", *sorted(Path("out").glob("*.cpp")))


@needs("g++")
@pytest.mark.compiles
def test_the_functional_operator_of_every_group_generates_and_compiles():
    from every_group import groups

    found = groups()
    path = backend("device_guard: true\nsupported:\n" + "".join(f"- {g.functional.func.name}\n" for g in found))
    assert opforge("backend-stubs", "-s", path, "-o", "out").status == 0
    source = Path("out/RegisterPrivateUse1.cpp")
    assert set(re.findall(r'm\.impl\("(.*?)"', source.read_text())) == {
        str(f.func.name) for g in found for f in g.functions()
    }
    # The registrations are all alike, and take minutes. tests/slow/every_group.py compiles them too.
    source.write_text(re.sub(r"m\.impl\(.*", "", source.read_text()))
    compiles(source)
