"""Declarations.yaml, which tools outside PyTorch read.

Written as text: PyYAML's dumper would take longer than all the rest of a cold run.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from ..base.forms import Form, Fragment
from ..cpp.signatures import parameter
from ..cpp.types import default_value, input_type, return_type
from ..model.operator import Family, Operator
from ..model.schema import Argument, Type
from ..profiles.profile import Profile
from .context import Context

_FILE = "Declarations.yaml"
_PLAIN = re.compile(r"[A-Za-z_](?:[\w .,*&?!=<>()\[\]-]++|::(?! ))*+(?<![ :])", re.A)
_RESERVED = frozenset(["true", "false", "yes", "no", "on", "off", "null", "y", "n"])
_UNSAFE = re.compile(r'["\\]|[^ -~]')
_BOOL = ("false", "true")


@lru_cache(maxsize=4096)
def _text(value: str) -> str:
    if _PLAIN.fullmatch(value) and value.lower() not in _RESERVED:
        return value
    return '"' + _UNSAFE.sub(lambda m: "\\" + m[0] if m[0] in '"\\' else f"\\U{ord(m[0]):08x}", value) + '"'


def _default(value: str) -> str:
    """A C++ default, as a YAML boolean or number where it is one."""
    if value in _BOOL or value.lstrip("-").isdigit():
        return value
    if value[0] not in "-.0123456789":
        return _text(value)
    number = repr(float(value))
    return number if "." in number else number.replace("e", ".0e")


def _dynamic_type(type: Type, profile: Profile, list_ref: bool) -> str:
    type = type.element if type.element and type.is_optional else type
    return "at::Tensor" if type.text == "Tensor" else input_type(type, profile, False, list_ref)


@lru_cache(maxsize=20_000)
def _argument(argument: Argument, profile: Profile, list_ref: bool, const: bool, role: str, field: str) -> str:
    type = argument.type
    lines = [
        f"annotation: {_text(str(argument.alias)) if argument.alias else 'null'}",
        f"dynamic_type: {_text(_dynamic_type(type, profile, list_ref))}",
        f"is_nullable: {_BOOL['?' in type.text]}",
        f"name: {_text(argument.name)}",
        f"type: {_text(parameter(argument, profile, False, list_ref, const).type)}",
    ]
    if argument.default is not None:
        lines.append(f"default: {_default(default_value(argument.default, type, False))}")
    lines += {"positional": [], "keyword": ["kwarg_only: true"], "out": ["output: true", "allocate: true"]}[role]
    lines += [f"field_name: {_text(field)}"] * bool(field)
    sized = type.element if type.element and type.is_optional else type
    if sized.size and type.base != "bool":
        lines.append(f"size: {sized.size}")
    return "\n  - " + "\n    ".join(lines)


@lru_cache(maxsize=20_000)
def _result(result: Argument, name: str, profile: Profile, list_ref: bool, const: bool) -> str:
    field = f"\n    field_name: {_text(result.name)}" if result.name else ""
    dynamic, type = _dynamic_type(result.type, profile, list_ref), return_type(result, profile, const)
    return f"\n  - dynamic_type: {_text(dynamic)}\n    name: {_text(name)}\n    type: {_text(type)}{field}"


def _result_names(operator: Operator) -> list[str]:
    schema = operator.schema
    if schema.name.inplace or schema.outs:
        return ["self"] if schema.name.inplace else [out.name for out in schema.outs]
    taken, many = [argument.name for argument in schema.arguments], len(schema.returns) > 1
    return [
        r.name + "_return" * (r.name in taken) if r.name else f"result{n}" if many else "result"
        for n, r in enumerate(schema.returns)
    ]


def _entry(operator: Operator, context: Context) -> str:
    schema, name, api = operator.schema, operator.name, context.api(operator)
    style = (context.profile, operator.structured or bool(operator.delegate), operator.const_mutable_tensors)
    fields = [result.name for result in schema.returns] + [""] * len(schema.outs)
    inputs = [_argument(a, *style, "positional", "") for a in schema.positional]
    inputs += [_argument(a, *style, "keyword", "") for a in schema.keywords]
    outs = "".join([_argument(a, *style, "out", fields[n]) for n, a in enumerate(schema.outs)])
    in_order = "".join(inputs) + outs
    if schema.options:
        at = schema.arguments.index(schema.options[0])
        default = api.overloads[0].signature.parameters[at].default
        options = ["annotation: null", "dynamic_type: at::TensorOptions", "is_nullable: false", "name: options"]
        options += ["type: at::TensorOptions", "kwarg_only: true", *[f"default: {_text(default)}"] * bool(default)]
        inputs[at : at + 4] = ["\n  - " + "\n    ".join(options)]
    results = "".join([_result(r, n, *style) for r, n in zip(schema.returns, _result_names(operator), strict=False)])
    # The key order is torchgen's, for readers that go by lines.
    return (
        f"- name: {_text(api.overloads[0].name)}\n"
        f"  operator_name: {_text(name.base)}\n"
        f"  overload_name: {_text(name.overload)}\n"
        f"  manual_kernel_registration: {_BOOL[operator.manual_registration]}\n"
        f"  category_override: {_text(operator.category)}\n"
        f"  schema_string: {_text('aten::' + schema.text)}\n"
        f"  arguments:{outs + ''.join(inputs) or ' []'}\n"
        f'  schema_order_cpp_signature: "{api.returns} ({api.integers.types})"\n'
        f"  schema_order_arguments:{in_order or ' []'}\n"
        f"  method_of: [Type{', Tensor' * operator.is_method}{', namespace' * operator.is_function}]\n"
        "  mode: native\n"
        f"  python_module: {_text(operator.python_module)}\n"
        f"  returns:{results or ' []'}\n"
        f"  inplace: {_BOOL[name.inplace]}\n"
        f"  is_factory_method: {_BOOL[bool(schema.options) and not operator.is_method]}\n"
        f"  abstract: {_BOOL[operator.abstract]}\n"
        f"  device_guard: {_BOOL[operator.device_guard]}\n"
        "  with_gil: false\n"
        "  deprecated: false\n"
        f"  has_math_kernel: {_BOOL[operator.implicit]}\n"
    )


def forms(context: Context) -> Iterator[Form]:
    yield Form(_FILE, {"": "${entries}\n"}, always=(context.folder + _FILE,), step="declarations_yaml")


def emit(family: Family, context: Context) -> Iterator[Fragment]:
    yield Fragment(
        context.file(_FILE), "entries", "".join([_entry(operator, context) for operator in family.operators])
    )
