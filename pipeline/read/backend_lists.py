"""Matches a backend's items for one family with the operators that they name."""

from collections.abc import Callable, Iterable

from ..base.diagnostics import Problems, did_you_mean, nearest
from ..model.backend import LAYOUTS, Item, Listed
from ..model.operator import Family, Operator
from .backend_file import REMARKS, WITHOUT_KERNELS

#: A fix suggests no more overloads than this.
_MOST_SUGGESTIONS = 6


#: Each operator that is listed, with the layout of tensors that it is listed for.
_ByLayout = dict[tuple[Operator, str], Listed]


def resolve(
    items: list[Item], family: Family | None, all_names: Callable[[], Iterable[str]], problems: Problems
) -> list[Listed]:
    """Returns the operators that the items name, each once for a layout, with all that the items say about it.

    They come in the order of torch's file and then of the custom operators, so that the order of a list changes
    nothing. `family` is ATen's, if it has one of this name. `all_names` serves only the fix for an unknown name.
    """
    custom = _custom_operators(items, problems)
    operators = [*family.operators, *custom] if family else list(custom)
    listed: _ByLayout = {(operator, ""): each for operator, each in custom.items()}
    naming_items = [item for item in items if not item.custom]
    # Remarks only add to what the other lists say, so they go last.
    naming_items.sort(key=lambda item: (item.section in REMARKS, item.place))
    for item in naming_items:
        operator = named_by(item, operators)
        if operator is None:
            name = f"{item.namespace}::{item.label}" if item.namespace else item.label
            problems.error(f"unknown operator '{name[:200]}'", item.place, _fix_for_unknown(item, operators, all_names))
        elif item.section == "symint":
            _add_symint(item, operator, [each for each in listed.values() if each.operator is operator], problems)
        elif item.section not in REMARKS:
            _add(item, operator, listed, problems)
    layouts = ("", *LAYOUTS.values())
    return [listed[operator, layout] for layout in layouts for operator in operators if (operator, layout) in listed]


def _add(item: Item, operator: Operator, listed: _ByLayout, problems: Problems) -> None:
    new = Listed(operator, item, in_autograd=item.section == "autograd")
    first = listed.setdefault((operator, new.layout), new)
    if first is not new:
        _add_repeated(item, first, problems)
    if item.section == "full_codegen":
        first.full_codegen = True


def _custom_operators(items: list[Item], problems: Problems) -> dict[Operator, Listed]:
    listed = {}
    by_cpp_name: dict[tuple[str, str], Item] = {}
    for item in items:
        if not item.custom:
            continue
        first = by_cpp_name.setdefault((item.namespace, item.custom.name.flat), item)
        if first is item:
            listed[item.custom] = Listed(item.custom, item, in_autograd=item.section == "custom_autograd")
            continue
        if first.label == item.label:
            message = f"the custom operator '{item.label}' is defined twice"
        else:
            message = f"'{item.label}' and '{first.label}' would have one C++ name"
        problems.error(message, item.place, "give one another overload name", (first.place, "the other is here"))
    return listed


def named_by(item: Item, operators: list[Operator]) -> Operator | None:
    for operator in operators:
        if operator.label == item.label and item.namespace in ("", operator.namespace):
            return operator
    return None


def _add_repeated(item: Item, listed: Listed, problems: Problems) -> None:
    """Merges an item into what an earlier one said about the same operator."""
    first = listed.item
    other = (first.place, "it is also here")
    in_autograd = item.section == "autograd"
    contradicts = item.section != first.section and not {item.section, first.section}.isdisjoint(WITHOUT_KERNELS)
    if first.custom and not contradicts:
        listed.in_autograd = listed.in_autograd or in_autograd
    elif contradicts or listed.in_autograd != in_autograd:
        message = f"'{item.label}' is listed in both '{first.section}' and '{item.section}'"
        problems.error(message, item.place, "keep it in one of the two", other)
    if not item.options:
        return
    if not first.options and not first.custom:
        listed.item = item
    elif _option_values(item) != _option_values(first):
        message = f"'{item.label}' is listed twice, with different options"
        problems.error(message, item.place, "give its options in one place", other)


def _option_values(item: Item) -> object:
    """Returns what an item's options mean, without their places."""
    kernels = {key: kernel.text for key, kernel in item.dispatch.items()}
    kind = (item.structured, item.define_meta, item.torch_meta, item.reuse, item.kernel_namespace)
    return item.device_guard, item.device_check, item.also_autograd, kind, item.extra, kernels


def _add_symint(item: Item, operator: Operator, listed: list[Listed], problems: Problems) -> None:
    if not listed:
        message = f"'{item.label}' is under 'symint', which has no effect: it has no kernel in this backend"
        problems.warning(message, item.place, "list it under 'supported' too")
    elif not operator.schema.has_symint:
        message = f"'{item.label}' is under 'symint', but has no SymInt argument"
        problems.error(message, item.place, "remove it from 'symint'")
    else:
        for each in listed:
            each.symint = True


def _fix_for_unknown(item: Item, operators: list[Operator], all_names: Callable[[], Iterable[str]]) -> str:
    """Looks for the same name in another namespace, then for another overload, and then among all names."""
    for operator in operators:
        if operator.label == item.label:
            return did_you_mean(f"{operator.namespace}::{item.label}")
    base, _, overload = item.label[:200].partition(".")
    if overloads := [operator for operator in operators if operator.name.base == base]:
        labels = [f"'{operator.label}'" for operator in _likely_overloads(overload, overloads)]
        return f"did you mean {' or '.join(labels[:_MOST_SUGGESTIONS])}?"
    names = list(all_names())
    out_label = item.label.removesuffix("_out") + ".out"
    if item.label.endswith("_out") and out_label in names:
        return f"{did_you_mean(out_label)} A list takes operators' names, not those of C++ functions"
    return nearest(item.label, _roughly_like(base, names), "it is not in this release of torch")


def _likely_overloads(unknown: str, overloads: list[Operator]) -> list[Operator]:
    """Returns the overload with a name like the unknown one, or else those without out arguments, or else all."""
    from difflib import get_close_matches

    if unknown:
        similar = get_close_matches(unknown, [operator.name.overload for operator in overloads], n=1)
        if similar:
            return [operator for operator in overloads if operator.name.overload in similar]
    without_outs = [operator for operator in overloads if not operator.schema.outs]
    return without_outs if without_outs else overloads


def _roughly_like(base: str, names: list[str]) -> list[str]:
    """Returns the names that are worth comparing closely.

    Comparing with every name takes 20 ms, and a file for an old release has a thousand unknown ones.
    """
    letters = set(base)
    similar = []
    for name in names:
        differing_letters = letters ^ set(name.partition(".")[0])
        if len(differing_letters) <= 2 or base[:5] in name:
            similar.append(name)
    return similar
