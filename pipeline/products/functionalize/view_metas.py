"""ViewMetaClasses and FunctionalInverses.h: how functionalization replays a view, and undoes it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...base.forms import Form, Fragment
from ...cpp.convert import Parameter
from ...cpp.types import without_reference
from ...model.names import OperatorName
from ...model.operator import Family, Operator, ViewGroup
from ..context import Context

_INVERSES, _HEADER, _SOURCE = "FunctionalInverses.h", "ViewMetaClasses.h", "ViewMetaClasses.cpp"
_MODE = "at::functionalization::InverseReturnMode"
_OWNERS = {"at::IntArrayRef": "::std::vector<int64_t>", "c10::SymIntArrayRef": "::std::vector<c10::SymInt>"}


class Attribute(NamedTuple):
    """What a ViewMeta remembers: the type that its constructor takes, and the one that it stores."""

    name: str
    given: str
    stored: str
    value: str


def class_name(operator: Operator) -> str:
    return f"{operator.name.flat}_ViewMeta"


def has_many_outputs(operator: Operator) -> bool:
    return operator.schema.returns[0].type.is_list


def is_replayed(group: ViewGroup) -> bool:
    """Whether it has ViewMeta classes. The other views decompose, or are custom operators without a copying twin."""
    schema = group.view.schema
    is_plain = [r.type.text for r in schema.returns] in (["Tensor"], ["Tensor[]"]) and schema.inputs[0].alias
    return bool(is_plain) and not group.view.implicit and group.copy is not None


def forms(context: Context) -> Iterator[Form]:
    # torchgen writes these headers with the sources.
    yield context.single(_INVERSES, "view_inverse_declarations")._replace(step="sources")
    yield context.single(_HEADER, "view_meta_declarations")._replace(step="sources")
    yield context.single(_SOURCE, "op_headers", "view_meta_implementations")._replace(sets={"op_headers": "sorted"})


def _attribute(parameter: Parameter, context: Context) -> Attribute:
    type, name = parameter.type, parameter.name
    if type in _OWNERS:
        return Attribute(name, type, _OWNERS[type], f"{name}.vec()")
    owns = context.profile.switches.view_metas_own_tensors
    return Attribute(name, type, without_reference(type) if owns else type, name)


def _inverse(view: Operator, context: Context) -> str:
    parameters = ["const at::Tensor & base", "const at::Tensor & mutated_view", f"{_MODE} inverse_return_mode"]
    parameters += ["int64_t out_index"] * has_many_outputs(view)
    parameters += [p.text for p in context.api(view).dispatcher.parameters[1:]]
    return f"static at::Tensor {view.name.flat}_inverse({', '.join(parameters)});\n"


def _classes(operator: Operator, group: ViewGroup, context: Context) -> Iterator[Fragment]:
    assert group.copy is not None
    many, name = has_many_outputs(operator), class_name(operator)
    own = [_attribute(p, context) for p in context.api(operator).dispatcher.parameters[1:]]
    inherited = [("has_symbolic_inputs", "bool"), *[("out_index", "int64_t")] * many]
    modes = [("reapply_views", "bool"), ("inverse_return_mode", _MODE)]
    fields = [Attribute(field, type, type, field) for field, type in inherited + modes] + own
    declaration = context.render(
        "functionalization/view_meta.h.j2",
        name=name,
        many=many,
        fields=fields,
        members=fields[len(inherited) :],
        as_strided=context.profile.operators.as_strided_views.includes(operator.label),
    )
    yield Fragment(context.file(_HEADER), "view_meta_declarations", declaration)
    replay = context.profile.single_output_replay.get(operator.label)
    calls = [OperatorName.parse(replay[role]) for role in ("view", "copy")] if replay else []
    view, copy = calls or (group.view.name, group.copy.name)
    definition = context.render(
        "functionalization/view_meta.cpp.j2",
        name=name,
        many=many,
        view=view.flat,
        copy=copy.flat,
        replay=replay,
        inverse=f"{group.view.name.flat}_inverse",
        attributes="".join([f", {attribute.name}" for attribute in own]),
    )
    yield Fragment(context.file(_SOURCE), "view_meta_implementations", definition)
    if context.per_operator:
        headers = context.header(view.root, "_ops") + context.header(copy.root, "_ops")
        headers += "#include <numeric>\n" if replay else ""
        yield Fragment(context.file(_SOURCE), "op_headers", headers)


def emit(family: Family, context: Context) -> Iterator[Fragment]:
    for group in filter(is_replayed, family.views):
        yield Fragment(context.file(_INVERSES), "view_inverse_declarations", _inverse(group.view, context))
        if context.options.selected is None:
            for operator in filter(None, (group.view, group.inplace)):
                yield from _classes(operator, group, context)
