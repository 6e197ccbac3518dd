"""The ADInplaceOrView kernels, which tell autograd of views and mutations, and the classes that replay a view."""

from typing import NamedTuple

from ...model.autograd.derivatives import FamilyDerivatives
from ...model.autograd.deriving import viewed_argument
from ...model.autograd.saving import can_be_saved
from ...model.autograd.tables import Table
from ...model.operator import Operator
from ...model.schema import Argument
from ..context import Context
from ..results import returning
from .fields import owned_copy, owning_type
from .style import AutogradStyle


class _Attribute(NamedTuple):
    """An argument of a view other than its base, which the class that replays the view keeps."""

    name: str
    parameter: str
    stored_type: str
    owned_copy: str


def kernel_name(operator: Operator) -> str:
    return f"opforge_track_{operator.namespace}_{operator.name.flat}"


def is_tracked_mutation(operator: Operator) -> bool:
    """Whether one of ATen's operators gets a kernel that gives what it returns a new version."""
    return operator.schema.kind in ("inplace", "out") and bool(operator.schema.returns)


def mutation_kernel(operator: Operator, context: Context) -> str:
    schema, signature = operator.schema, context.api(operator).dispatcher
    sources = [schema.source_of(result) for result in schema.returns]
    written = [source.name for source in sources if source]
    return context.render(
        "autograd/mutation_kernel.cpp.j2",
        function=kernel_name(operator),
        signature=signature,
        struct=context.struct(operator),
        written=written,
        returned=returning(written, signature.returns),
    )


def replay_class_name(view: Operator) -> str:
    """Returns `SliceTensorViewFunc` for `slice.Tensor`. A leading underscore stays."""
    flat = view.name.flat
    return f"{'_' if flat.startswith('_') else ''}{flat.title().replace('_', '')}ViewFunc"


def can_be_replayed(view: Operator) -> bool:
    """Whether a class can store the view's arguments. If not, autograd remakes the view with `as_strided`."""
    types = [argument.type for argument in _others(view)]
    return all(can_be_saved(type) and not (type.base == "Tensor" and type.is_list) for type in types)


def _others(view: Operator) -> list[Argument]:
    return [argument for argument in view.schema.inputs if argument is not viewed_argument(view)]


def _attributes(view: Operator, context: Context) -> list[_Attribute]:
    parameters = {parameter.name: parameter.text for parameter in context.api(view).dispatcher.parameters}
    attributes = []
    for argument in _others(view):
        name, type = argument.name, argument.type
        attributes.append(
            _Attribute(name, parameters[name], owning_type(type, context.profile), owned_copy(name, type))
        )
    return attributes


def _replay_values(view: Operator, context: Context) -> dict[str, object]:
    attributes = _attributes(view, context)
    is_list = view.schema.returns[0].type.is_list
    if is_list:
        attributes.append(_Attribute("view_idx", "int64_t view_idx", "int64_t", "view_idx"))
    return {"name": replay_class_name(view), "attributes": attributes, "is_list": is_list}


def replay_class(view: Operator, style: AutogradStyle, context: Context) -> str:
    macro = f"{view.name.flat.upper()}_VIEW_FUNC_AVAILABLE" if style.is_in_tree else ""
    return context.render("autograd/replay.h.j2", macro=macro, **_replay_values(view, context))


def replay_methods(view: Operator, style: AutogradStyle, context: Context) -> str:
    base, others = viewed_argument(view), _others(view)
    return context.render(
        "autograd/replay.cpp.j2",
        symints=[argument.name for argument in others if argument.type.base == "SymInt"],
        tensors=[argument.name for argument in others if argument.is_tensor],
        has_optional_lists=any(each.type.is_optional and each.type.has_list for each in others),
        struct=style.struct(view, context),
        arguments=["input_base" if each is base else f"kept.{each.name}" for each in view.schema.inputs],
        **_replay_values(view, context),
    )


def view_kernel(view: Operator, autograd: FamilyDerivatives, style: AutogradStyle, context: Context) -> str:
    derivatives = [derivative for derivative in autograd.derivatives if derivative.operator is view]
    replay = replay_class_name(view) if can_be_replayed(view) else ""
    return context.render(
        "autograd/view_kernel.cpp.j2",
        function=kernel_name(view),
        signature=context.api(view).dispatcher,
        struct=style.struct(view, context),
        base=viewed_argument(view).name,
        is_differentiable=any(derivative.differentiable_results for derivative in derivatives),
        is_list=view.schema.returns[0].type.is_list,
        replay=f"torch::autograd::generated::{replay}" if replay and style.is_in_tree else replay,
        always_replays=Table.VIEWS_OF_OTHER_METADATA in autograd.tables[view],
        attributes=_attributes(view, context) if replay else [],
        inverse=f"{view.name.flat}_inverse" if style.is_in_tree else "",
        is_custom=not style.as_torchgen,
    )
