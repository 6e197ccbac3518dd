"""What runs when each operator is called on a backend's tensors."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..base.diagnostics import Problems
from ..model.backend_registrations import Served
from ..model.operator import Group, Operator
from ..profiles.backend_facts import backend_facts
from ..profiles.profile import EXPLICIT, IMPLICIT, IMPLICIT_NESTED, NON_FUNCTIONAL
from .backend import BackendTarget

STATES = ("own", "derived", "composite", "fallback")


class Row(NamedTuple):
    operator: str
    state: str
    detail: str = ""


def coverage(target: BackendTarget) -> Iterator[Row]:
    key = target.vendor.key if target.vendor else ""
    for name in {*target.aten, *target.items}:
        problems = Problems()
        family, served = target.serve(target.source(name), problems)
        problems.raise_errors()
        by_operator: dict[Operator, list[Served]] = {}
        for one in served:
            by_operator.setdefault(one.operator, []).append(one)
        yield from (_served(ones, key) for ones in by_operator.values())
        groups = {o: group for group in (family.groups if family else ()) for o in group.operators}
        for operator in family.operators if family else ():
            if operator not in by_operator:
                group = groups.get(operator)
                yield _unlisted(operator, group, group is not None and group.out in by_operator, key)


def _served(served: list[Served], key: str) -> Row:
    first, operator = served[0], served[0].operator
    name = operator.label if operator.is_aten else f"{operator.namespace}::{operator.label}"
    if first.is_derived and first.group:
        origin = first.group.functional if first.how == "functional" else first.group.out
        return Row(name, "derived", f"from {origin.label}" + f" on {first.key}" * (first.key != key))
    kernels = [
        "structured_" * one.kernel.structured + one.kernel.name + f" on {one.key}" * (one.key != key) for one in served
    ]
    return Row(name, "own", ", ".join(kernels))


def _unlisted(operator: Operator, group: Group | None, has_out: bool, key: str) -> Row:
    facts = backend_facts()
    serves = {
        IMPLICIT_NESTED: key.startswith("NestedTensor"),
        NON_FUNCTIONAL: not key.startswith(facts.without_non_functional),
        EXPLICIT: not key.startswith(facts.without_explicit),
        IMPLICIT: True,
    }
    if group and operator.delegate and serves[NON_FUNCTIONAL]:
        if has_out:
            return Row(operator.label, "derived", f"from {group.out.label}, by torch")
        return Row(operator.label, "fallback", f"through {group.out.label}")
    composite = next((name for name in serves if serves[name] and name in operator.composites), "")
    return Row(operator.label, "composite" if composite else "fallback", composite)
