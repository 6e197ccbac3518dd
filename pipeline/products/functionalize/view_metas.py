"""ViewMetaClasses and FunctionalInverses.h: how functionalization replays a view, and undoes it."""

from collections.abc import Iterator
from typing import NamedTuple

from ...base.forms import Form, Fragment, Joining, Slot
from ...base.locations import Step
from ...cpp.convert import Parameter
from ...cpp.types import without_reference
from ...model.names import OperatorName
from ...model.operator import Family, Operator, ViewGroup
from ..context import Context
from ..product import Product
from .names import view_meta_name

_INVERSES = "FunctionalInverses.h"
_HEADER = "ViewMetaClasses.h"
_SOURCE = "ViewMetaClasses.cpp"
_RETURN_MODE = "at::functionalization::InverseReturnMode"
#: A ViewMeta outlives the call that made it, so it stores these array references as vectors.
_OWNING_TYPES = {"at::IntArrayRef": "::std::vector<int64_t>", "c10::SymIntArrayRef": "::std::vector<c10::SymInt>"}


class _Field(NamedTuple):
    """One value that a ViewMeta remembers."""

    name: str
    #: The type that the constructor takes.
    given: str
    #: The type of the member.
    stored: str
    #: The expression that initializes the member.
    value: str


def has_many_outputs(view: Operator) -> bool:
    return view.schema.returns[0].type.is_list


def view_variants(group: ViewGroup) -> list[Operator]:
    """Returns the view, and its in-place twin if it has one."""
    return [group.view, group.inplace] if group.inplace else [group.view]


def replayed_copy(group: ViewGroup) -> Operator | None:
    """Returns the view's copying twin if the view has ViewMeta classes, and otherwise None.

    A view has none if it decomposes, or if it is a custom operator that lacks the twin or has an unusual schema.
    """
    schema = group.view.schema
    result_types = [result.type.text for result in schema.returns]
    if group.view.implicit or result_types not in (["Tensor"], ["Tensor[]"]) or not schema.inputs[0].alias:
        return None
    return group.copy


def _forms(context: Context) -> Iterator[Form]:
    # torchgen writes these two headers with the sources.
    yield context.single_file_form(_INVERSES, {"view_inverse_declarations": Slot()})._replace(step=Step.SOURCES)
    yield context.single_file_form(_HEADER, {"view_meta_declarations": Slot()})._replace(step=Step.SOURCES)
    slots = {"op_headers": Slot(joining=Joining.SORTED_LINES), "view_meta_implementations": Slot()}
    yield context.single_file_form(_SOURCE, slots)


def _emit(family: Family, context: Context) -> Iterator[Fragment]:
    for group in family.views:
        copy = replayed_copy(group)
        if copy is None:
            continue
        yield Fragment(context.single_file(_INVERSES), "view_inverse_declarations", _inverse(group.view, context))
        # A selective build has no functionalization, but still compiles the hand-written inverses.
        if context.options.selected is not None:
            continue
        for operator in view_variants(group):
            yield Fragment(context.single_file(_HEADER), "view_meta_declarations", _class(operator, context))
            yield from _methods(operator, group.view, copy, context)


def _attributes(view: Operator, context: Context) -> list[Parameter]:
    """Returns the view's parameters after the tensor that it views."""
    return list(context.api(view).dispatcher.parameters[1:])


def _inverse(view: Operator, context: Context) -> str:
    parameters = ["const at::Tensor & base", "const at::Tensor & mutated_view", f"{_RETURN_MODE} inverse_return_mode"]
    if has_many_outputs(view):
        parameters.append("int64_t out_index")
    parameters += [parameter.text for parameter in _attributes(view, context)]
    return f"static at::Tensor {view.name.flat}_inverse({', '.join(parameters)});\n"


def _plain_field(name: str, cpp_type: str) -> _Field:
    return _Field(name, given=cpp_type, stored=cpp_type, value=name)


def _attribute_field(parameter: Parameter, context: Context) -> _Field:
    field = _plain_field(parameter.name, parameter.type)
    if parameter.type in _OWNING_TYPES:
        return field._replace(stored=_OWNING_TYPES[parameter.type], value=f"{parameter.name}.vec()")
    if context.profile.switches.view_metas_own_tensors:
        return field._replace(stored=without_reference(parameter.type))
    return field


def _class(operator: Operator, context: Context) -> str:
    """Returns the definition of the operator's ViewMeta class."""
    many = has_many_outputs(operator)
    inherited = [_plain_field("has_symbolic_inputs", "bool")]
    if many:
        inherited.append(_plain_field("out_index", "int64_t"))
    members = [_plain_field("reapply_views", "bool"), _plain_field("inverse_return_mode", _RETURN_MODE)]
    members += [_attribute_field(parameter, context) for parameter in _attributes(operator, context)]
    return context.render(
        "functionalization/view_meta.h.j2",
        name=view_meta_name(operator),
        many=many,
        fields=inherited + members,
        members=members,
        as_strided=context.profile.operators.as_strided_views.includes(operator.label),
    )


def _methods(operator: Operator, view: Operator, copy: Operator, context: Context) -> Iterator[Fragment]:
    """Yields the methods of the ViewMeta class of `operator`, which is `view` or its in-place twin."""
    replay = context.profile.single_output_replay.get(operator.label)
    if replay:
        view_name, copy_name = OperatorName.parse(replay["view"]), OperatorName.parse(replay["copy"])
    else:
        view_name, copy_name = view.name, copy.name
    definitions = context.render(
        "functionalization/view_meta.cpp.j2",
        name=view_meta_name(operator),
        many=has_many_outputs(operator),
        view=view_name.flat,
        copy=copy_name.flat,
        replay=replay,
        inverse=f"{view.name.flat}_inverse",
        attributes="".join([f", {parameter.name}" for parameter in _attributes(operator, context)]),
    )
    source = context.single_file(_SOURCE)
    yield Fragment(source, "view_meta_implementations", definitions)
    if context.options.per_operator_headers:
        yield Fragment(source, "op_headers", context.include(view_name.root, "_ops"))
        yield Fragment(source, "op_headers", context.include(copy_name.root, "_ops"))
        if replay:
            yield Fragment(source, "op_headers", "#include <numeric>\n")


VIEW_METAS = Product("view metas", _forms, _emit)
