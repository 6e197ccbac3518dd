"""Structured operators, and the variants that delegate to them."""

from __future__ import annotations

from collections.abc import Collection
from itertools import zip_longest

from ..base.diagnostics import Diagnostic, Place, Problems, nearest
from .operator import Operator


def check_delegates(operators: list[Operator], unread: Collection[str], problems: Problems) -> None:
    """`unread` names the family's entries that have errors of their own."""
    users: dict[str, list[Operator]] = {}
    for operator in operators:
        if operator.delegate and operator.delegate not in unread:
            users.setdefault(operator.delegate, []).append(operator)
    for name, delegating in users.items():
        target = next((operator for operator in operators if operator.label == name), None)
        if target is not None and target.structured:
            continue
        place, *others = (operator.place_of("structured_delegate") for operator in delegating)
        related = [(other, "it is also named here") for other in others]
        structured = [operator for operator in operators if operator.structured]
        unused = [operator for operator in structured if operator.label not in users]
        if target is not None:
            message, fix = f"the delegate '{name}' is not structured", "add 'structured: True' to it"
            if not target.schema.outs:
                fix = nearest(name, [o.label for o in structured], "name the out variant")
            related.insert(0, (target.place, "it is here"))
        elif others and len(unused) == 1:
            # Two entries that agree on a name outvote the one that bears it.
            message = f"the delegate '{name}' does not exist, and nothing delegates to '{unused[0].label}'"
            place, fix, related = unused[0].place, f"did you mean '{name}'?", [(place, "it is named here")]
        else:
            message = f"the delegate '{name}' does not exist among this operator's variants"
            fix = nearest(name, [*(o.label for o in structured), *unread], "add it, with 'structured: True'")
            related += [(o.place, f"nothing delegates to '{o.label}'") for o in unused[:1]]
        problems.append(Diagnostic(message, place, fix, related=tuple(related)))


def difference(odd: Operator, usual: Operator) -> tuple[Place, str, Place] | None:
    """The first input in which two would-be variants differ: its place, what it should be, and the other's place."""
    mine, theirs = ([a for a in o.schema.inputs if a not in o.schema.options] for o in (odd, usual))
    for own, other in zip_longest(mine, theirs):
        if other is None:
            return odd.written.at(own), f"'{usual.label}' has no such argument", usual.place
        if own is None or own.bare != other.bare:
            place = odd.written.at(own) if own else odd.place
            return place, f"'{usual.label}' has '{other.bare}'" + " here" * bool(own), usual.written.at(other)
        if (own in odd.schema.keywords) != (other in usual.schema.keywords):
            side = "after" if other in usual.schema.keywords else "before"
            return odd.written.at(own), f"'{usual.label}' has it {side} the '*'", usual.written.at(other)
    return None


def report_strays(strays: list[Operator], operators: list[Operator], problems: Problems) -> None:
    """`strays` are structured or delegate, and are in no structured group. Each set of variants gets one error."""
    for out in [o for o in operators if o.structured]:
        delegating = [o for o in operators if o.delegate == out.label]
        lost = [o for o in delegating if o in strays]
        if out in strays and not any(o.schema.kind == "functional" for o in delegating):
            message = f"the structured '{out.label}' has no functional variant with the same arguments and defaults"
            problems.error(message, out.place, f"add one, with 'structured_delegate: {out.label}'")
        elif lost:
            differing = [o for o in lost if difference(o, out)] or lost
            odd, usual = (out, lost[0]) if len(differing) == len(delegating) > 1 else (differing[0], out)
            place, fix, other = difference(odd, usual) or (odd.place, "give both the same results", usual.place)
            message = f"'{differing[0].label}' and its delegate '{out.label}' differ in arguments, defaults or results"
            problems.error(message, place, fix, (other, "the other is here"))
