"""Rules between the fields of one entry."""

from __future__ import annotations

import re
from keyword import iskeyword

from ..base.diagnostics import Problems
from ..model.operator import Kernel, Operator
from ..profiles.profile import COMPOSITES, IMPLICIT, IMPLICIT_NESTED, NON_FUNCTIONAL, Profile

_RANDOM = re.compile(r"(?:^|[_.])rand")


def check_entry(
    operator: Operator, kernels: dict[str, Kernel], has_table: bool, profile: Profile, problems: Problems
) -> None:
    _check_interface(operator, profile, problems)
    _check_kernels(operator, kernels, has_table, problems)
    if operator.fields.keys() & {"structured", "structured_delegate", "structured_inherits", "precomputed"}:
        _check_structured(operator, kernels, profile, problems)
    if operator.ufunc_loops:
        _check_ufunc(operator, kernels, problems)
    if operator.is_aten:
        _check_house_rules(operator, kernels, has_table, profile, problems)


def _check_interface(operator: Operator, profile: Profile, problems: Problems) -> None:
    schema, at = operator.schema, operator.place_of
    if operator.is_method:
        if schema.outs:
            problems.error(
                "an operator with out arguments cannot be a method", at("variants"), "write variants: function"
            )
        elif schema.self_argument is None or schema.self_argument.type.text != "Tensor":
            problems.error("a method needs an argument 'Tensor self'", at("variants"))
        elif operator.python_module:
            problems.error("an operator in a 'python_module' cannot be a method", at("variants"))
    if operator.const_mutable_tensors and schema.outs:
        field = "use_const_ref_for_mutable_tensors"
        problems.error(f"'{field}' does not suit an operator with out arguments", at(field), "remove it")
    for argument in schema.arguments:
        if iskeyword(argument.name) and not (
            argument.name == "from" and profile.operators.may_name_argument_from.includes(operator.label)
        ):
            problems.error(
                f"the name '{argument.name}' is a Python keyword", operator.written.at(argument, "name"), "rename it"
            )


def _check_kernels(operator: Operator, kernels: dict[str, Kernel], has_table: bool, problems: Problems) -> None:
    if has_table and operator.manual_registration:
        message = "'dispatch' has no effect beside 'manual_kernel_registration'"
        problems.error(message, operator.place_of("dispatch"), "remove one of the two")
    composites = [key for key in kernels if key in COMPOSITES]
    if len(composites) > 2 or (
        len(composites) == 2 and (IMPLICIT_NESTED not in composites or NON_FUNCTIONAL in composites)
    ):
        first, last = composites[0], composites[-1]
        message = f"an operator has one Composite kernel, but this has both {first} and {last}"
        problems.error(message, kernels[last].place, "keep one of them", (kernels[first].place, "the other is here"))
    for kernel in kernels.values() if has_table and not operator.schema.has_symint else ():
        if kernel.symint:
            message = f"'_symint' in the kernel '{kernel.name}' asks for SymInt arguments, and the schema has none"
            problems.error(message, kernel.place, "rename the kernel")


def _check_structured(operator: Operator, kernels: dict[str, Kernel], profile: Profile, problems: Problems) -> None:
    schema, at = operator.schema, operator.place_of
    if operator.structured and schema.kind != "out":
        problems.error("'structured' goes on the out variant", at("structured"), "did you mean 'structured_delegate'?")
    elif operator.delegate and schema.kind == "out":
        message = "'structured_delegate' does not go on the out variant"
        problems.error(message, at("structured_delegate"), "did you mean 'structured: True'?")
    elif not operator.structured and (operator.inherits or operator.precomputed):
        field = "structured_inherits" if operator.inherits else "precomputed"
        problems.error(f"'{field}' needs 'structured: True'", at(field))
    elif operator.structured or operator.delegate:
        if not operator.device_guard:
            problems.error("structured kernels always guard the device", at("device_guard"), "remove 'device_guard'")
        if operator.manual_registration:
            problems.error("a structured operator cannot be registered manually", at("manual_kernel_registration"))
        if schema.options:
            problems.error("a structured operator takes no tensor options", operator.written.at(schema.options[0]))
        for out in schema.outs:
            if out.type.text != "Tensor":
                problems.error("a structured operator's outputs are single tensors", operator.written.at(out))
        for key, kernel in kernels.items():
            if operator.delegate and profile.keys[key].structured:
                message = f"an operator with 'structured_delegate' has no {key} kernel of its own"
                problems.error(message, kernel.place, f"name it on {operator.delegate}")
            elif operator.structured and key in ("Meta", NON_FUNCTIONAL):
                problems.error(f"a structured operator's {key} kernel is generated", kernel.place, "remove this one")
            elif operator.structured and key in (IMPLICIT, IMPLICIT_NESTED):
                problems.error(f"a structured operator cannot have a {key} kernel", kernel.place, "remove it")


def _check_ufunc(operator: Operator, kernels: dict[str, Kernel], problems: Problems) -> None:
    loops, place = operator.ufunc_loops, operator.place_of("ufunc_inner_loop")
    if not operator.structured:
        problems.error("'ufunc_inner_loop' needs 'structured: True'", place)
    for key in ("CPU", "CUDA"):
        if key in kernels:
            problems.error(f"a ufunc's {key} kernel is generated", kernels[key].place, "remove this one")
    for argument in operator.schema.inputs:
        type = argument.type
        if type.element and (type.base in ("Tensor", "Scalar") or "[" in type.text):
            message = f"a ufunc's arguments are tensors, scalars or plain values, not '{type}'"
            problems.error(message, operator.written.at(argument))
    tensors = sum(argument.is_tensor for argument in operator.schema.inputs)
    for kind in ("CUDAFunctorOnSelf", "CUDAFunctorOnOther"):
        if kind in loops and tensors != 2:
            problems.error(f"{kind} is for an operator with two tensor inputs", loops[kind].place)
    if {"Generic", "ScalarOnly"} <= loops.keys() and loops["Generic"].name != loops["ScalarOnly"].name:
        other = (loops["Generic"].place, "the Generic loop is here")
        problems.error("the ScalarOnly and Generic loops must have the same name", loops["ScalarOnly"].place, "", other)
    scalar = {d for kind in ("Generic", "ScalarOnly", "CPUScalar") if kind in loops for d in loops[kind].dtypes}
    if "CPUVector" in loops and (alone := [d for d in loops["CPUVector"].dtypes if d not in scalar]):
        problems.error(f"the CPUVector loop for {', '.join(alone)} needs a scalar loop too", loops["CPUVector"].place)


def _check_house_rules(
    operator: Operator, kernels: dict[str, Kernel], has_table: bool, profile: Profile, problems: Problems
) -> None:
    """PyTorch's conventions for its own operators."""
    schema, label = operator.schema, operator.label
    if operator.device_check and profile.operators.need_no_device_check.includes(label):
        message = "a _foreach operator serves tensors on several devices"
        problems.error(message, operator.place_of("device_check"), "add 'device_check: NoCheck'")
    if "nondeterministic_seeded" not in operator.tags:
        names = " ".join([label, *[argument.name for argument in schema.arguments]])
        by_name = _RANDOM.search(label) or ("dropout" in names and "backward" not in label)
        if (by_name and not profile.operators.unseeded.includes(label)) or any(
            a.type.base == "Generator" for a in schema.inputs
        ):
            message = f"'{label}' looks random (by 'rand', 'dropout' or a Generator), and lacks the tag for that"
            problems.error(message, operator.place, "add 'tags: nondeterministic_seeded'")
    if list(kernels) != [IMPLICIT]:
        return
    kernel, usual = kernels[IMPLICIT], schema.name.base + "_out" * bool(schema.outs)
    if has_table and kernel.namespace == "at::native" and not kernel.symint and not operator.delegate:
        fix = "delete the table" if kernel.name == usual else f"call the kernel '{usual}', and delete the table"
        problems.error(f"a dispatch table with only {IMPLICIT} is unnecessary", operator.place_of("dispatch"), fix)
    from_nothing = schema.options and not any(argument.is_tensor for argument in schema.inputs)
    if not has_table and (from_nothing or profile.operators.tensor_factories.includes(label)):
        fix = f"add 'dispatch: {{CompositeExplicitAutograd: {usual}}}'"
        problems.error(
            f"the factory '{label}' needs a dispatch table, so that it is not decomposed", operator.place, fix
        )
