"""A backend's own templates, given with --templates."""

from pathlib import Path

import pytest
from support.backends import diagnostics, generate_backend, wrapper
from support.files import edit, write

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
    generate_backend(text, "--templates", "mine")
    assert "if (is_on()) return fast_neg_2(self);" in wrapper("PrivateUse1_neg")
    assert "fast" not in wrapper("PrivateUse1_abs")
    assert '#include "my/fast$x.h"' in Path("out/RegisterPrivateUse1.cpp").read_text()
    edit(override, "fast_", "quick_")
    generate_backend(text, "--templates", "mine")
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
    [diagnostic] = diagnostics("supported: [neg]", "--templates", "mine")
    assert diagnostic.startswith(cause)


def test_an_override_in_the_wrong_folder_is_an_error_though_it_names_itself():
    write(Path("mine/wrapper.cpp.j2"), OVERRIDE)
    [diagnostic] = diagnostics("supported: [neg]", "--templates", "mine")
    assert "opforge has no template 'wrapper.cpp.j2' to override" in diagnostic
