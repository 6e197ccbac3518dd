"""The rules between the fields of one entry."""

from keyword import iskeyword

from ..base.diagnostics import Problems
from ..model.located_schema import Fault
from ..model.operator import Kernel, Operator
from ..model.ufuncs import SCALAR_OPERAND_LOOPS, SHARED_LOOPS, UFUNC_KEYS, dtypes_with_loop
from ..profiles.profile import COMPOSITES, EXPLICIT, IMPLICIT, IMPLICIT_NESTED, NON_FUNCTIONAL, Profile
from .custom_fields import check_custom_fields
from .house_rules import check_house_rules

#: The only Composite keys that one operator may have together.
_COMPATIBLE_COMPOSITES = ({IMPLICIT_NESTED, IMPLICIT}, {IMPLICIT_NESTED, EXPLICIT})


def check_entry(
    operator: Operator, kernels: dict[str, Kernel], profile: Profile, problems: Problems, *, has_table: bool
) -> None:
    """`kernels` are all that the entry names, even on ignored keys. `has_table` says that it gives `dispatch`."""
    if operator.is_method:
        _check_method(operator, problems)
    _check_arguments(operator, profile, problems)
    if has_table:
        _check_table(operator, kernels, problems)
    if operator.unconventional and _refuse_variants(operator, operator.unconventional, problems):
        return
    _check_structured(operator, kernels, profile, problems)
    if operator.conventions.takes_any_schema:
        check_custom_fields(operator, kernels, problems)
    if operator.ufunc_loops:
        _check_ufunc(operator, kernels, problems)
        _check_ufunc_loops(operator, problems)
    if operator.conventions.house_rules:
        check_house_rules(operator, kernels, profile, problems, has_table=has_table)


def _refuse_variants(operator: Operator, fault: Fault, problems: Problems) -> bool:
    """Reports a field that asks for variants of an operator whose schema has the fault. Returns whether one does."""
    asked = {"autogen": operator.autogen, "structured": operator.structured, "structured_delegate": operator.delegate}
    field = next((name for name, value in asked.items() if value), None)
    if field is not None:
        message = f"'{field}' needs ATen's conventions, by which {fault.message}"
        operator.located.report(fault._replace(message=message, fix=fault.fix or f"remove '{field}'"), problems)
    return field is not None


def _check_method(operator: Operator, problems: Problems) -> None:
    schema = operator.schema
    place = operator.place_of("variants")
    if schema.outs:
        problems.error("an operator with out arguments cannot be a method", place, "write variants: function")
    elif schema.self_argument is None or schema.self_argument.type.text != "Tensor":
        problems.error("a method needs an argument 'Tensor self'", place)
    elif operator.python_module:
        problems.error("an operator in a 'python_module' cannot be a method", place)


def _check_arguments(operator: Operator, profile: Profile, problems: Problems) -> None:
    if operator.const_mutable_tensors and operator.schema.outs:
        field = "use_const_ref_for_mutable_tensors"
        problems.error(f"'{field}' does not suit an operator with out arguments", operator.place_of(field), "remove it")
    if operator.conventions.takes_any_schema:
        return
    for argument in operator.schema.arguments:
        if not iskeyword(argument.name):
            continue
        if argument.name == "from" and profile.operators.may_name_argument_from.includes(operator.label):
            continue
        place = operator.located.at(argument, "name")
        problems.error(f"the name '{argument.name}' is a Python keyword", place, "rename it")


def _check_table(operator: Operator, kernels: dict[str, Kernel], problems: Problems) -> None:
    if operator.manual_registration:
        message = "'dispatch' has no effect beside 'manual_kernel_registration'"
        problems.error(message, operator.place_of("dispatch"), "remove one of the two")
    composites = [key for key in kernels if key in COMPOSITES]
    if len(composites) > 1 and set(composites) not in _COMPATIBLE_COMPOSITES:
        first, last = composites[0], composites[-1]
        message = f"an operator has one Composite kernel, but this has both {first} and {last}"
        problems.error(message, kernels[last].place, "keep one of them", (kernels[first].place, "the other is here"))
    for kernel in kernels.values():
        if kernel.symint and not operator.schema.has_symint:
            message = f"'_symint' in the kernel '{kernel.name}' asks for SymInt arguments, and the schema has none"
            problems.error(message, kernel.place, "rename the kernel")
        elif kernel.existing and operator.structured:
            message = "a structured kernel is a struct that opforge declares, and cannot be an existing function"
            problems.error(message, kernel.place, "remove the leading '::'")


def _check_structured(operator: Operator, kernels: dict[str, Kernel], profile: Profile, problems: Problems) -> None:
    """Checks that the structured fields stand on the right variant, and if they do, what they ask of it."""
    is_out = operator.schema.kind == "out"
    if operator.structured and not is_out:
        place = operator.place_of("structured")
        problems.error("'structured' goes on the out variant", place, "did you mean 'structured_delegate'?")
    elif operator.delegate and is_out:
        message = "'structured_delegate' does not go on the out variant"
        problems.error(message, operator.place_of("structured_delegate"), "did you mean 'structured: True'?")
    elif not operator.structured and (operator.inherits or operator.precomputed):
        field = "structured_inherits" if operator.inherits else "precomputed"
        problems.error(f"'{field}' needs 'structured: True'", operator.place_of(field))
    elif operator.structured or operator.delegate:
        _check_structured_variant(operator, problems)
        _check_structured_kernels(operator, kernels, profile, problems)


def _check_structured_variant(operator: Operator, problems: Problems) -> None:
    schema = operator.schema
    if not operator.device_guard:
        place = operator.place_of("device_guard")
        problems.error("structured kernels always guard the device", place, "remove 'device_guard'")
    if operator.manual_registration:
        place = operator.place_of("manual_kernel_registration")
        problems.error("a structured operator cannot be registered manually", place)
    has_single_outputs = all(argument.type.text == "Tensor" for argument in schema.written)
    if schema.kind in ("inplace", "out") and has_single_outputs and not any(each.writes for each in schema.returns):
        message = "a structured operator must return the tensors that it writes to"
        problems.error(message, operator.place, "write -> Tensor(a!), with the argument's alias set")
    if schema.options:
        problems.error("a structured operator takes no tensor options", operator.located.at(schema.options[0]))
    for out in schema.outs:
        if out.type.text != "Tensor":
            problems.error("a structured operator's outputs are single tensors", operator.located.at(out))


def _check_structured_kernels(
    operator: Operator, kernels: dict[str, Kernel], profile: Profile, problems: Problems
) -> None:
    for key, kernel in kernels.items():
        if operator.delegate and profile.keys[key].structured:
            message = f"an operator with 'structured_delegate' has no {key} kernel of its own"
            problems.error(message, kernel.place, f"name it on {operator.delegate}")
        elif operator.structured and key in ("Meta", NON_FUNCTIONAL):
            problems.error(f"a structured operator's {key} kernel is generated", kernel.place, "remove this one")
        elif operator.structured and key in (IMPLICIT, IMPLICIT_NESTED):
            problems.error(f"a structured operator cannot have a {key} kernel", kernel.place, "remove it")


def _check_ufunc(operator: Operator, kernels: dict[str, Kernel], problems: Problems) -> None:
    if not operator.structured:
        problems.error("'ufunc_inner_loop' needs 'structured: True'", operator.place_of("ufunc_inner_loop"))
    for key in UFUNC_KEYS:
        if key in kernels:
            problems.error(f"a ufunc's {key} kernel is generated", kernels[key].place, "remove this one")
    for argument in operator.schema.inputs:
        type = argument.type
        if type.has_list or (type.is_optional and type.base in ("Tensor", "Scalar")):
            message = f"a ufunc's arguments are tensors, scalars or plain values, not '{type}'"
            problems.error(message, operator.located.at(argument))


def _check_ufunc_loops(operator: Operator, problems: Problems) -> None:
    loops = operator.ufunc_loops
    tensors = [argument for argument in operator.schema.inputs if argument.is_tensor]
    for kind in SCALAR_OPERAND_LOOPS:
        if kind in loops and len(tensors) != 2:
            problems.error(f"{kind} is for an operator with two tensor inputs", loops[kind].place)
    generic, scalar_only = loops.get("Generic"), loops.get("ScalarOnly")
    if generic and scalar_only and generic.name != scalar_only.name:
        message = "the ScalarOnly and Generic loops must have the same name"
        problems.error(message, scalar_only.place, other=(generic.place, "the Generic loop is here"))
    if vector := loops.get("CPUVector"):
        with_scalar_loop = dtypes_with_loop(operator, (*SHARED_LOOPS, "CPUScalar"))
        if lacking := [dtype for dtype in vector.dtypes if dtype not in with_scalar_loop]:
            problems.error(f"the CPUVector loop for {', '.join(lacking)} needs a scalar loop too", vector.place)
