"""The files that a vendor's own templates describe, and the keys that only templates read."""

from pathlib import Path

import pytest
from support.backends import backend, diagnostics, generate_backend, wrapper
from support.commands import errors, generate, opforge
from support.files import write

LIST = """\
{% macro line(operator) %}{{ operator.label }} costs $1{% endmacro %}
head of {{ backend.name }}

{% block names %}
{% for operator in operators if operator.kernels %}
  {{ line(operator) }}
{% endfor %}
{% endblock %}
between
{% block families %}{{ family }};{% endblock %}tail"""


def test_the_blocks_are_repeated_for_each_family_and_the_rest_stays_as_written():
    write(Path("templates/files/docs/list.txt.j2"), LIST)
    generate_backend("supported: [neg, abs]", "--templates", "templates")
    expected = "head of PrivateUse1\n\n  abs costs $1\n  neg costs $1\nbetween\nabs;neg;tail"
    assert Path("out/docs/list.txt").read_text() == expected


def test_a_new_operator_renders_only_its_family_and_a_removed_template_takes_its_file():
    template = write(Path("templates/files/list.txt.j2"), LIST)
    generate_backend("supported: [neg, abs]", "--templates", "templates")
    options = ["--backend", backend("supported: [neg, abs, cos]"), "--templates", "templates", "--out", "out"]
    assert generate(*options)["rendered"] == 1
    assert "abs;cos;neg;" in Path("out/list.txt").read_text()
    template.unlink()
    generate(*options)
    assert not Path("out/list.txt").exists()


def test_a_file_cannot_take_the_path_of_another_output():
    write(Path("templates/files/PrivateUse1NativeFunctions.h.j2"), "mine")
    (error,) = errors("--backend", backend("supported: [neg]"), "--templates", "templates")
    assert error["message"].startswith("this template would write PrivateUse1NativeFunctions.h")


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        ("supported: [{neg: {wrap_impl: x}}]", "3:20: 'wrap_impl' has no effect: it is for templates"),
        ("supported: [{neg: {op_api: true}}]", "3:20: 'op_api' has no effect: it is for templates"),
        ("supported: [neg]\nextra_keys: [fast]\nfast: 1", "5:1: 'fast' has no effect: it is for templates"),
        ("supported: [neg]\nir_gen: [abs]", "4:1: 'ir_gen' has no effect here"),
        ("custom: [{func: f(Tensor self) -> Tensor, variants: method}]", "3:43: 'variants' has no effect here"),
    ],
)
def test_a_key_that_nothing_reads_gets_a_warning(body, warning):
    (reported,) = diagnostics(body, severity="warning")
    assert reported.startswith(warning)


def test_a_declared_key_stays_the_templates_although_opforge_has_one_of_that_name():
    prologue = "{% block prologue %}// {{ extra.reuse }} {{ backend.extra.sparse }}\n{% endblock %}"
    override = '{% extends "opforge/register/wrapper.cpp.j2" %}' + prologue
    write(Path("templates/register/wrapper.cpp.j2"), override)
    body = "extra_keys: [reuse, sparse]\nsparse: rarely\nsupported: [{neg: {reuse: often}}]"
    assert diagnostics(body, "--templates", "templates", severity="warning") == []
    generate_backend(body, "--templates", "templates")
    assert "// often rarely" in wrapper("PrivateUse1_neg")


def test_coverage_and_show_know_each_way_to_serve_an_operator():
    custom = "custom: [{func: 'f(Tensor x) -> Tensor', outputs: empty_like(x), autogen: f.out}]"
    path = backend(
        f"supported: [{{view: {{reuse: true}}}}]\nsparse: [neg]\ntocpu: [sqrt]\nunsupported: [erf]\n{custom}"
    )
    rows = opforge("coverage", "--backend", path, "--json").json["backends"]["PrivateUse1"]
    states = [rows[name]["state"] for name in ["view", "neg", "sqrt", "erf", "privateuse1::f"]]
    assert states == ["own", "fallback", "fallback", "unsupported", "own"]
    shown = "".join(opforge("show", name, "--backend", path).out for name in ["view", "sqrt", "erf", "f"])
    for words in ["at::native::view (torch's own)", "on the CPU", "unsupported", "from its 'outputs'"]:
        assert words in shown


def test_the_drop_in_refuses_what_needs_files_of_our_own():
    path = backend("custom: [{func: 'f(Tensor x) -> Tensor', autogen: f.out}]")
    result = opforge("backend-stubs", "--source-yaml", path, "--output-dir", "out")
    assert result.status == 1
    assert "'autogen' needs files that backend-stubs does not write" in result.err


def test_a_template_has_jinjas_functions_and_the_switches_of_the_release():
    text = "{{ range(2) | join }} {{ switches.native_aot }} {% block each %}{{ range(3) | join }}{% endblock %}"
    write(Path("templates/files/list.txt.j2"), text)
    generate_backend("supported: [neg]", "--templates", "templates")
    assert Path("out/list.txt").read_text() == "01 False 012"
