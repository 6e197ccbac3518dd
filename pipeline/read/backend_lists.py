"""The items of one family, matched with the operators that they name."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from difflib import get_close_matches

from ..base.diagnostics import Problems, nearest
from ..model.backend import Item, Listed
from ..model.operator import Family, Operator


def resolve(
    items: list[Item], family: Family | None, all_names: Callable[[], Iterable[str]], problems: Problems
) -> list[Listed]:
    """In the order of torch's file and then of the custom operators, so that the order of a list changes nothing."""
    aten = {operator.label: operator for operator in (family.operators if family else ())}
    found: dict[Operator, Listed] = {}
    custom: dict[tuple[str, str], Listed] = {}
    for item in items:
        if item.custom:
            entry = Listed(item.custom, item, in_autograd=item.section == "custom_autograd")
            first = custom.setdefault((item.namespace, item.custom.name.flat), entry)
            if first is entry:
                found[item.custom] = entry
            else:
                message = f"the custom operator '{item.label}' is defined twice"
                if first.item.label != item.label:
                    message = f"'{item.label}' and '{first.item.label}' would have one C++ name"
                other = (first.item.place, "the other is here")
                problems.error(message, item.place, "give one another overload name", other)
    defined = list(found)
    for item in sorted(items, key=lambda item: (item.section == "symint", item.place)):
        if item.custom:
            continue
        candidates = [aten.get(item.label), *defined]
        operator = next(
            (o for o in candidates if o and o.label == item.label and item.namespace in ("", o.namespace)), None
        )
        if operator is None:
            name = f"{item.namespace}::{item.label}" if item.namespace else item.label
            fix = _fix(item, [*aten.values(), *defined], all_names)
            problems.error(f"unknown operator '{name[:200]}'", item.place, fix)
        elif item.section == "symint":
            _add_symint(item, operator, found.get(operator), problems)
        else:
            _add(item, found.setdefault(operator, Listed(operator, item, item.section == "autograd")), problems)
    return [found[operator] for operator in (*aten.values(), *defined) if operator in found]


def _add(item: Item, entry: Listed, problems: Problems) -> None:
    first = entry.item
    entry.full_codegen |= item.section == "full_codegen"
    if first is item:
        return
    if first.custom:
        entry.in_autograd |= item.section == "autograd"
    elif entry.in_autograd != (item.section == "autograd"):
        message = f"'{item.label}' is listed in both '{first.section}' and '{item.section}'"
        problems.error(message, item.place, "keep it in one of the two", (first.place, "it is also here"))
    if item.options and (first.options or first.custom):
        if _meaning(item) != _meaning(first):
            message = f"'{item.label}' is listed twice, with different options"
            problems.error(message, item.place, "give its options in one place", (first.place, "it is also here"))
    elif item.options:
        entry.item = item


def _meaning(item: Item) -> object:
    kernels = {key: kernel.text for key, kernel in item.dispatch.items()}
    return item.device_guard, item.device_check, item.structured, item.define_meta, item.extra, kernels


def _add_symint(item: Item, operator: Operator, entry: Listed | None, problems: Problems) -> None:
    if entry is None:
        message = f"'{item.label}' is under 'symint', which has no effect: it has no kernel in this backend"
        problems.warning(message, item.place, "list it under 'supported' too")
    elif not operator.schema.has_symint:
        message = f"'{item.label}' is under 'symint', but has no SymInt argument"
        problems.error(message, item.place, "remove it from 'symint'")
    else:
        entry.symint = True


def _fix(item: Item, relatives: list[Operator], all_names: Callable[[], Iterable[str]]) -> str:
    base, _, overload = item.label[:200].partition(".")
    if same := [o for o in relatives if o.label == item.label]:
        return f"did you mean '{same[0].namespace}::{item.label}'?"
    if overloads := [o for o in relatives if o.name.base == base]:
        meant = get_close_matches(overload, [o.name.overload for o in overloads], 1) if overload else []
        likely = [o for o in overloads if o.name.overload in meant] or [o for o in overloads if not o.schema.outs]
        return f"did you mean {' or '.join([repr(o.label) for o in (likely or overloads)[:6]])}?"
    names, stem = list(all_names()), item.label.removesuffix("_out")
    if stem != item.label and f"{stem}.out" in names:
        return f"did you mean '{stem}.out'? A list takes operators' names, not those of C++ functions"
    # Comparing with every name takes 20 ms, and a file for an old release has a thousand unknown ones.
    letters = set(base)
    similar = [name for name in names if len(letters ^ set(name.partition(".")[0])) <= 2 or base[:5] in name]
    return nearest(item.label, similar, "it is not in this release of torch")
