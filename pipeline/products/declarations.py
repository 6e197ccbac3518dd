"""Declarations.yaml, which tools outside PyTorch read.

It is written as text, because PyYAML's dumper would take longer than all the rest of a cold run. The order of the
fields is torchgen's, for readers that go by lines.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from ..base.forms import Form, Fragment, OwnFrame, Slot
from ..base.locations import Step
from ..cpp.signatures import Api, parameter
from ..cpp.types import default_value, input_type, return_type
from ..model.operator import Family, Operator
from ..model.schema import Argument, Schema
from ..model.schema_types import Type
from ..profiles.profile import Profile
from .context import Context
from .product import Product

_FILE = "Declarations.yaml"
#: Text that needs no quotes in YAML, unless it is one of `_RESERVED`.
_PLAIN = re.compile(r"[A-Za-z_](?:[\w .,*&?!=<>()\[\]-]++|::(?! ))*+(?<![ :])", re.ASCII)
_RESERVED = frozenset(["true", "false", "yes", "no", "on", "off", "null", "y", "n"])
_NEEDS_ESCAPE = re.compile(r'["\\]|[^ -~]')
_BOOLEANS = {False: "false", True: "true"}

_Passing = Literal["positional", "keyword", "out"]


class _Spelling(NamedTuple):
    """What decides the C++ types of an operator's arguments and results."""

    profile: Profile
    #: A tensor list is an `ITensorListRef`, as in structured groups.
    list_ref: bool
    #: A mutated tensor is passed as a const reference.
    const_mutable: bool


def _forms(context: Context) -> Iterator[Form]:
    path = context.single_file(_FILE).path
    yield Form(_FILE, OwnFrame("${entries}\n"), {"entries": Slot()}, Step.DECLARATIONS_YAML, always=(path,))


def _emit(family: Family, context: Context) -> Iterator[Fragment]:
    entries = "".join([_entry(operator, context) for operator in family.operators])
    yield Fragment(context.single_file(_FILE), "entries", entries)


def _entry(operator: Operator, context: Context) -> str:
    schema, name, api = operator.schema, operator.name, context.api(operator)
    list_ref = operator.structured or bool(operator.delegate)
    spelling = _Spelling(context.profile, list_ref, operator.const_mutable_tensors)

    inputs = [_argument(argument, spelling, "positional") for argument in schema.positional]
    inputs += [_argument(argument, spelling, "keyword") for argument in schema.keywords]
    outs = _out_arguments(schema, spelling)
    named_results = zip(schema.returns, _result_names(schema), strict=False)
    results = [_result(result, result_name, spelling) for result, result_name in named_results]

    method_of = "Type"
    if operator.is_method:
        method_of += ", Tensor"
    if operator.is_function:
        method_of += ", namespace"

    return (
        f"- name: {_string(api.overloads[0].name)}\n"
        f"  operator_name: {_string(name.base)}\n"
        f"  overload_name: {_string(name.overload)}\n"
        f"  manual_kernel_registration: {_BOOLEANS[operator.manual_registration]}\n"
        f"  category_override: {_string(operator.category)}\n"
        f"  schema_string: {_string('aten::' + schema.text)}\n"
        f"  arguments:{_sequence(outs + _with_tensor_options(inputs, schema, api))}\n"
        f'  schema_order_cpp_signature: "{api.returns} ({api.integers.types})"\n'
        f"  schema_order_arguments:{_sequence(inputs + outs)}\n"
        f"  method_of: [{method_of}]\n"
        "  mode: native\n"
        f"  python_module: {_string(operator.python_module)}\n"
        f"  returns:{_sequence(results)}\n"
        f"  inplace: {_BOOLEANS[name.inplace]}\n"
        f"  is_factory_method: {_BOOLEANS[bool(schema.options) and not operator.is_method]}\n"
        f"  abstract: {_BOOLEANS[operator.abstract]}\n"
        f"  device_guard: {_BOOLEANS[operator.device_guard]}\n"
        "  with_gil: false\n"
        "  deprecated: false\n"
        f"  has_math_kernel: {_BOOLEANS[operator.implicit]}\n"
    )


# Arguments and results. Schemas share equal ones, so most of their items come from the caches.


@lru_cache(maxsize=20_000)
def _argument(argument: Argument, spelling: _Spelling, passing: _Passing, field_name: str = "") -> str:
    annotation = _string(str(argument.alias)) if argument.alias else "null"
    cpp = parameter(
        argument, spelling.profile, symint=False, list_ref=spelling.list_ref, const_mutable=spelling.const_mutable
    )
    fields = [
        f"annotation: {annotation}",
        f"dynamic_type: {_string(_dynamic_type(argument.type, spelling))}",
        f"is_nullable: {_BOOLEANS['?' in argument.type.text]}",
        f"name: {_string(argument.name)}",
        f"type: {_string(cpp.type)}",
    ]
    if argument.default is not None:
        fields.append(f"default: {_default(default_value(argument.default, argument.type, symint=False))}")
    if passing == "keyword":
        fields.append("kwarg_only: true")
    elif passing == "out":
        fields += ["output: true", "allocate: true"]
    if field_name:
        fields.append(f"field_name: {_string(field_name)}")
    size = _without_optional(argument.type).size
    if size and argument.type.base != "bool":
        fields.append(f"size: {size}")
    return _item(fields)


def _out_arguments(schema: Schema, spelling: _Spelling) -> list[str]:
    """Returns the items of the out arguments, each of which has the field name of the result in its position."""
    items = []
    for position, out in enumerate(schema.outs):
        field_name = schema.returns[position].name if position < len(schema.returns) else ""
        items.append(_argument(out, spelling, "out", field_name))
    return items


def _with_tensor_options(inputs: list[str], schema: Schema, api: Api) -> list[str]:
    """Returns the items of the inputs, with one TensorOptions in place of the four arguments that it packs."""
    if not schema.options:
        return inputs
    start = schema.arguments.index(schema.options[0])
    fields = [
        "annotation: null",
        "dynamic_type: at::TensorOptions",
        "is_nullable: false",
        "name: options",
        "type: at::TensorOptions",
        "kwarg_only: true",
    ]
    default = api.overloads[0].signature.parameters[start].default
    if default:
        fields.append(f"default: {_string(default)}")
    return [*inputs[:start], _item(fields), *inputs[start + len(schema.options) :]]


@lru_cache(maxsize=20_000)
def _result(result: Argument, name: str, spelling: _Spelling) -> str:
    fields = [
        f"dynamic_type: {_string(_dynamic_type(result.type, spelling))}",
        f"name: {_string(name)}",
        f"type: {_string(return_type(result, spelling.profile, spelling.const_mutable))}",
    ]
    if result.name:
        fields.append(f"field_name: {_string(result.name)}")
    return _item(fields)


def _result_names(schema: Schema) -> list[str]:
    if schema.name.inplace:
        return ["self"]
    if schema.outs:
        return [out.name for out in schema.outs]
    names = []
    for position, result in enumerate(schema.returns):
        if not result.name:
            names.append(f"result{position}" if len(schema.returns) > 1 else "result")
        elif any(argument.name == result.name for argument in schema.arguments):
            names.append(f"{result.name}_return")
        else:
            names.append(result.name)
    return names


def _without_optional(schema_type: Type) -> Type:
    if schema_type.is_optional and schema_type.element:
        return schema_type.element
    return schema_type


def _dynamic_type(schema_type: Type, spelling: _Spelling) -> str:
    schema_type = _without_optional(schema_type)
    if schema_type.text == "Tensor":
        return "at::Tensor"
    return input_type(schema_type, spelling.profile, symint=False, list_ref=spelling.list_ref)


# YAML.


def _item(fields: list[str]) -> str:
    """Returns a mapping as one item of a `_sequence`."""
    return "\n  - " + "\n    ".join(fields)


def _sequence(items: list[str]) -> str:
    """Returns what follows the colon of a field whose value is a list."""
    return "".join(items) if items else " []"


@lru_cache(maxsize=4096)
def _string(text: str) -> str:
    if _PLAIN.fullmatch(text) and text.lower() not in _RESERVED:
        return text
    return f'"{_NEEDS_ESCAPE.sub(_escape, text)}"'


def _escape(match: re.Match[str]) -> str:
    character = match.group()
    if character in '"\\':
        return "\\" + character
    return f"\\U{ord(character):08x}"


def _default(cpp: str) -> str:
    """Returns a C++ default as a YAML boolean or number if it is one, and otherwise as a string."""
    if cpp in ("false", "true") or cpp.lstrip("-").isdigit():
        return cpp
    if cpp[0] not in "-.0123456789":
        return _string(cpp)
    number = repr(float(cpp))
    # YAML 1.1 reads `1e-05` as a string, because it has no point.
    return number if "." in number else number.replace("e", ".0e")


DECLARATIONS_YAML = Product("declarations", _forms, _emit)
