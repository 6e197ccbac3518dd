"""A library's functions.py: one annotated function for each operator, which serves all its overloads."""

from collections.abc import Iterator, Sequence

from ...base.forms import Claim, Emitted, Form, Fragment, Joining, Slot
from ...model.operator import Family, Operator
from ...model.schema import Argument, Schema
from ..context import Context
from ..product import Product
from .spelling import annotation, attribute, default_value, docstring, function_name, parameter_name, result_annotation

_MODULE = "functions.py"
_ANY_ARGUMENTS = "*args: Any, **kwargs: Any"


def _forms(context: Context) -> Iterator[Form]:
    slots = {"names": Slot(joining=Joining.SORTED_LINES), "functions": Slot()}
    yield context.single_file_form(_MODULE, slots, templates="python")


def _emit(family: Family, context: Context) -> Iterator[Emitted]:
    by_base: dict[str, list[Operator]] = {}
    for operator in family.operators:
        by_base.setdefault(operator.name.base, []).append(operator)
    module = context.single_file(_MODULE)
    for base, overloads in by_base.items():
        name = function_name(base)
        yield Claim(f"{context.layout.namespace}.{name}", overloads[0].label)
        yield Fragment(module, "names", f'"{name}",\n')
        yield Fragment(module, "functions", _function(name, overloads, family) + "\n\n")


def _function(name: str, overloads: list[Operator], family: Family) -> str:
    first = overloads[0]
    doc = _docstring(overloads, family)
    if len(overloads) == 1 and not first.schema.is_variadic:
        return f"{_head(name, first.schema)}\n{doc}    {_calling(first)}\n"
    variants = family.variants[first]
    functional, out = variants.get("functional"), variants.get("out")
    if functional and out and {functional, out} == set(overloads) and _differ_only_in_outs(functional, out):
        are_absent = " and ".join(f"{parameter_name(each)} is None" for each in out.schema.outs)
        body = f"    if {are_absent}:\n        {_calling(functional)}\n    {_calling(out)}\n"
        return f"{_head(name, functional.schema, optional=out.schema.outs)}\n{doc}{body}"
    # torch chooses among the overloads.
    has_stubs = not any(operator.schema.is_variadic for operator in overloads)
    stubs = "".join(f"@overload\n{_head(name, operator.schema)} ...\n" for operator in overloads) if has_stubs else ""
    return f"{stubs}def {name}({_ANY_ARGUMENTS}) -> Any:\n{doc}    return {_packet(first)}(*args, **kwargs)\n"


def _differ_only_in_outs(functional: Operator, out: Operator) -> bool:
    has_same_results = result_annotation(functional.schema) == result_annotation(out.schema)
    return has_same_results and not functional.schema.options and not functional.schema.written


def _docstring(overloads: list[Operator], family: Family) -> str:
    """An operator without a `doc` has that of a variant. The schemas follow."""
    variants = [variant for operator in overloads for variant in family.variants[operator].values()]
    docs = [operator.doc for operator in overloads if operator.doc] or [each.doc for each in variants if each.doc]
    schemas = "\n".join(f"{operator.namespace}::{operator.schema}" for operator in overloads)
    return docstring("\n\n".join([*dict.fromkeys(docs), schemas]))


def _head(name: str, schema: Schema, optional: Sequence[Argument] = ()) -> str:
    parameters = [_parameter(argument) for argument in schema.arguments]
    parameters += [f"{parameter_name(each)}: {annotation(each.type)} | None = None" for each in optional]
    if len(parameters) > len(schema.positional):
        parameters.insert(len(schema.positional), "*")
    return f"def {name}({', '.join(parameters)}) -> {result_annotation(schema)}:"


def _parameter(argument: Argument) -> str:
    default = default_value(argument)
    return f"{parameter_name(argument)}: {annotation(argument.type)}" + (f" = {default}" if default else "")


def _packet(operator: Operator) -> str:
    return attribute(attribute("torch.ops", operator.namespace), operator.name.base)


def _calling(operator: Operator) -> str:
    schema = operator.schema
    arguments = [parameter_name(argument) for argument in schema.positional]
    for argument in schema.keywords + schema.outs:
        name, keyword = parameter_name(argument), argument.schema_name
        arguments.append(f"{name}={name}" if name == keyword else f'**{{"{keyword}": {name}}}')
    return f"return {attribute(_packet(operator), operator.name.overload or 'default')}({', '.join(arguments)})"


PYTHON_FUNCTIONS = Product("Python functions", _forms, _emit)
