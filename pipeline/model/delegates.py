"""The rules between a structured operator and the variants that name it as their `structured_delegate`."""

from collections.abc import Collection

from ..base.diagnostics import Diagnostic, Place, Problems, did_you_mean, nearest
from .differences import Difference, first_difference
from .operator import Operator


def check_delegates(operators: list[Operator], unread: Collection[str], problems: Problems) -> None:
    """Reports each delegate that is missing or not structured, once.

    `unread` has the labels of the family's entries that have errors of their own.
    """
    mentions: dict[str, list[Place]] = {}
    for operator in operators:
        if operator.delegate and operator.delegate not in unread:
            mentions.setdefault(operator.delegate, []).append(operator.place_of("structured_delegate"))
    structured = [operator for operator in operators if operator.structured]
    for label, places in mentions.items():
        delegate = next((operator for operator in operators if operator.label == label), None)
        if delegate is None:
            unused = [operator for operator in structured if operator.label not in mentions]
            known = [operator.label for operator in structured] + list(unread)
            problems.append(_missing_delegate(label, places, unused, known))
        elif not delegate.structured:
            problems.append(_unstructured_delegate(delegate, places, structured))


def _later_mentions(places: list[Place]) -> list[tuple[Place, str]]:
    return [(place, "it is also named here") for place in places[1:]]


def _unstructured_delegate(delegate: Operator, places: list[Place], structured: list[Operator]) -> Diagnostic:
    if delegate.schema.outs:
        fix = "add 'structured: True' to it"
    else:
        fix = nearest(delegate.label, [operator.label for operator in structured], "name the out variant")
    related = ((delegate.place, "it is here"), *_later_mentions(places))
    return Diagnostic(f"the delegate '{delegate.label}' is not structured", places[0], fix, related=related)


def _missing_delegate(label: str, places: list[Place], unused: list[Operator], known: list[str]) -> Diagnostic:
    """`unused` are the structured operators that nothing delegates to, and `known` the labels that may be meant."""
    if len(places) > 1 and len(unused) == 1:
        # Two entries that agree on a name outvote the one that bears it.
        message = f"the delegate '{label}' does not exist, and nothing delegates to '{unused[0].label}'"
        return Diagnostic(message, unused[0].place, did_you_mean(label), related=((places[0], "it is named here"),))
    related = _later_mentions(places)
    if unused:
        related.append((unused[0].place, f"nothing delegates to '{unused[0].label}'"))
    message = f"the delegate '{label}' does not exist among this operator's variants"
    fix = nearest(label, known, "add it, with 'structured: True'")
    return Diagnostic(message, places[0], fix, related=tuple(related))


def report_ungrouped(ungrouped: list[Operator], operators: list[Operator], problems: Problems) -> None:
    """Explains why operators that are structured, or that delegate, are in no structured group.

    Each structured operator gets at most one error, for itself and all that delegate to it.
    """
    for out in operators:
        if not out.structured:
            continue
        delegating = [operator for operator in operators if operator.delegate == out.label]
        separated = [operator for operator in delegating if operator in ungrouped]
        has_functional = any(operator.schema.kind == "functional" for operator in delegating)
        if out in ungrouped and not has_functional:
            message = f"the structured '{out.label}' has no functional variant with the same arguments and defaults"
            problems.error(message, out.place, f"add one, with 'structured_delegate: {out.label}'")
        elif separated:
            _report_disagreement(out, delegating, separated, problems)


def _report_disagreement(
    out: Operator, delegating: list[Operator], separated: list[Operator], problems: Problems
) -> None:
    """`separated` are those of `delegating` that are not in the group of `out`."""
    differing = [operator for operator in separated if first_difference(operator, out)]
    if not differing:
        differing = separated
    if len(delegating) > 1 and len(differing) == len(delegating):
        # Several variants that all differ from their delegate outvote it.
        blamed, other = out, differing[0]
    else:
        blamed, other = differing[0], out
    difference = first_difference(blamed, other)
    if difference is None:
        difference = Difference(blamed.place, "give both the same results", other.place)
    message = f"'{differing[0].label}' and its delegate '{out.label}' differ in arguments, defaults or results"
    problems.error(message, difference.place, difference.fix, (difference.other_place, "the other is here"))
