"""What a backend registers for one family: its own kernels, and the variants that follow from them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from ..base.diagnostics import Problems
from ..profiles.backend_facts import backend_facts
from ..profiles.profile import COMPOSITES
from .backend import Backend, Listed
from .operator import Family, Group, Kernel, Operator

#: `kernel` and `structured` call the backend's code. The others call another variant: the functional one, the out one
#: with outputs of known dtypes, or the out one after torch's meta function.
How = Literal["kernel", "structured", "functional", "out", "meta"]


@dataclass(slots=True, eq=False)
class Served:
    """One registration."""

    operator: Operator
    key: str
    how: How
    #: The item that it follows from.
    listed: Listed
    kernel: Kernel
    group: Group | None
    guards: bool = False
    checks: bool = False

    @property
    def is_derived(self) -> bool:
        return self.how not in ("kernel", "structured")


def plan(
    family: Family | None, listed: list[Listed], vendor: Backend, problems: Problems, *, like_torchgen: bool
) -> list[Served]:
    """`like_torchgen` keeps to what gen_backend_stubs registers, and gives no advice."""
    groups = {operator: group for group in (family.groups if family else ()) for operator in group.operators}
    _check_groups(listed, groups, problems)
    served: dict[tuple[Operator, str], Served] = {}
    direct = [one for entry in listed for one in _direct(entry, groups.get(entry.operator), vendor, problems)]
    for one in direct:
        served.setdefault((one.operator, one.key), one)
    # A listed kernel comes before a structured one, and both before a derived one.
    for origin in sorted(direct, key=lambda one: (one.how != "structured", one.operator.schema.kind != "functional")):
        for operator in origin.group.operators if origin.group else ():
            if (operator, origin.key) in served:
                continue
            how: How | None = "structured"
            if origin.how != "structured":
                how = _derivation(operator, origin, served, vendor, problems, like_torchgen)
            if how:
                served[operator, origin.key] = _with_guards(replace(origin, operator=operator, how=how), vendor)
    if not like_torchgen and vendor.autograd_key:
        _warn_of_lost_backward(direct, served, vendor, problems)
    _check_kernels(list(served.values()), problems)
    return list(served.values())


def _check_groups(listed: list[Listed], groups: dict[Operator, Group], problems: Problems) -> None:
    firsts: dict[Group, Listed] = {}
    for entry in sorted(listed, key=lambda entry: entry.item.place):
        if entry.operator in groups:
            first = firsts.setdefault(groups[entry.operator], entry)
            if first.in_autograd != entry.in_autograd:
                message = (
                    f"'{entry.operator.label}' and '{first.operator.label}' are variants of one operator, "
                    "and cannot be split between 'supported' and 'autograd'"
                )
                other = (first.item.place, "the other is here")
                problems.error(message, entry.item.place, "move them into one list", other)


def _direct(entry: Listed, group: Group | None, vendor: Backend, problems: Problems) -> Iterator[Served]:
    operator, item = entry.operator, entry.item
    own = vendor.autograd_key if entry.in_autograd else vendor.key
    keys = [own]
    if item.custom:
        # Inference mode skips the autograd key, and a custom operator has nothing else to fall back on.
        keys = [vendor.key, own]
    if not item.dispatch.keys().isdisjoint(COMPOSITES):
        keys = [key for key in keys if key != vendor.key]
    if item.structured and (fault := _unfit_for_structured(entry, group, own)):
        place = item.options.get("structured") or item.options.get("define_meta") or item.options["ext_structured_meta"]
        problems.error(f"'{operator.label}' cannot have a structured kernel: {fault[0]}", place, fault[1])
        return
    for key in dict.fromkeys([*keys, *item.dispatch]):
        structured = item.structured and key == own
        schema = group.out.schema if structured and group else operator.schema
        given = item.dispatch.get(key)
        name, place = (
            (given.text, given.place) if given else (schema.name.base + "_out" * bool(schema.outs), item.place)
        )
        if structured:
            name = name.removeprefix("structured_")
        elif entry.symint and "_symint" not in name:
            name += "_symint"
        elif "_symint" in name and not schema.has_symint:
            message = f"'_symint' in the kernel '{name}' asks for SymInt arguments, and '{operator.label}' has none"
            problems.error(message, place, "rename the kernel")
        kernel = Kernel(name, vendor.scope, place, structured)
        yield _with_guards(
            Served(operator, key, "structured" if structured else "kernel", entry, kernel, group), vendor
        )


def is_strided(key: str) -> bool:
    return not key.startswith(tuple(backend_facts().not_strided))


def _unfit_for_structured(entry: Listed, group: Group | None, key: str) -> tuple[str, str] | None:
    if entry.in_autograd:
        return "it is under 'autograd'", "move it to 'supported'"
    if not is_strided(key):
        return f"the outputs of a {key} kernel cannot be made from sizes and strides", "write a plain kernel"
    if group is None:
        return "it lacks a functional or an out variant", "write a plain kernel"
    if group.structured:
        return None
    schema = group.out.schema
    if group.functional.schema.options or any(a.type.text != "Tensor" or a not in schema.outs for a in schema.written):
        return "it takes tensor options, or writes to more than single out tensors", "write a plain kernel"
    if not entry.item.define_meta:
        return "it is not structured in torch, so there is no meta function", "add 'define_meta: true', and write one"
    return None


def _with_guards(served: Served, vendor: Backend) -> Served:
    operator, item = served.operator, served.listed.item
    # A composite kernel serves every device, and the operators that it calls have guards of their own.
    default = vendor.device_guard and served.key not in COMPOSITES
    served.guards = (default and operator.device_guard) if item.device_guard is None else item.device_guard
    copies = operator.is_aten and operator.label in backend_facts().copies
    usually = (default or bool(item.device_guard)) and operator.device_check and not copies
    served.checks = usually if item.device_check is None else item.device_check
    return served


def reshapes(operator: Operator) -> bool:
    return "inplace_view" in operator.tags or operator.label in backend_facts().reshapes


def _derivation(
    operator: Operator,
    origin: Served,
    served: dict[tuple[Operator, str], Served],
    vendor: Backend,
    problems: Problems,
    like_torchgen: bool,
) -> How | None:
    """How `operator` follows from the kernel of its variant `origin`, if it does."""
    assert origin.group is not None
    group, key, place = origin.group, origin.key, origin.listed.item.place
    if key in COMPOSITES or (key.startswith("Autograd") and not origin.listed.in_autograd):
        return None
    if not vendor.out_is_primary:
        if origin.operator is not group.functional:
            return None
        if reshapes(operator) and not like_torchgen:
            message = (
                f"'{operator.label}' is derived from '{origin.operator.label}' by a copy, so it keeps no memory shared"
            )
            problems.warning(message, place, f"list '{operator.label}' too, and write its kernel")
        return "functional"
    if origin.operator is not group.out or like_torchgen:
        return None
    if origin.listed.in_autograd:
        reason = "an out kernel has no gradient"
    elif reshapes(operator):
        reason = "it changes more than the tensor's values"
    elif not is_strided(key):
        reason = f"a {key} output cannot be made before the kernel runs"
    elif group.structured:
        return "meta"
    elif operator.implicit:
        reason = "it is composite, and would lose its backward"
    elif operator is not group.functional and (group.functional, key) in served:
        return "functional"
    elif operator is group.functional and operator.label in backend_facts().result_dtypes:
        return "out"
    else:
        reason = "the dtype of its result is not known before the kernel runs"
    rest = "torch's composite kernel" if operator.has_composite else "the fallback"
    message = f"'{operator.label}' is not derived from '{group.out.label}', and is left to {rest}: {reason}"
    problems.warning(message, place, "" if operator.implicit else f"list '{operator.label}' too, and write its kernel")
    return None


def _warn_of_lost_backward(
    direct: list[Served], served: dict[tuple[Operator, str], Served], vendor: Backend, problems: Problems
) -> None:
    facts = backend_facts()
    for one in direct:
        operator, schema = one.operator, one.operator.schema
        if not (one.key == vendor.key and operator.is_aten and operator.implicit) or schema.outs:
            continue
        has_gradient = any(a.is_tensor for a in schema.inputs) and any(r.is_tensor for r in schema.returns)
        has_gradient &= facts.result_dtypes.get(operator.label) not in (["Bool"], ["Long"])
        is_covered = (operator, vendor.autograd_key) in served or operator.label in facts.composites_with_derivative
        if has_gradient and not is_covered:
            message = f"'{operator.label}' is composite, and loses its backward with a kernel on {one.key}"
            fix = "move it to 'autograd', or list the operators that it is made of instead"
            problems.warning(message, one.listed.item.place, fix)


def _check_kernels(served: list[Served], problems: Problems) -> None:
    """Plain kernels may overload one name. Structs may not, and a group has one."""
    by_name: dict[str, Served] = {}
    by_group: dict[Group | None, Served] = {}
    for one in served:
        if one.how != "structured" or one.operator is not one.listed.operator:
            continue
        item = one.listed.item
        first, sibling = by_name.setdefault(one.kernel.name, one), by_group.setdefault(one.group, one)
        if first.group is not one.group:
            message = (
                f"'{one.operator.label}' and '{first.operator.label}' would both use 'structured_{one.kernel.name}'"
            )
            fix = f"name this one: 'dispatch: {{{one.key}: {one.operator.name.flat}}}'"
            problems.error(message, item.place, fix, (first.listed.item.place, "the other is here"))
        elif (sibling.kernel.name, sibling.listed.item.define_meta) != (one.kernel.name, item.define_meta):
            message = (
                f"'{one.operator.label}' and '{sibling.operator.label}' share a structured kernel, but differ about it"
            )
            problems.error(
                message, item.place, "list only one of them", (sibling.listed.item.place, "the other is here")
            )
