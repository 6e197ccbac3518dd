"""A view, its in-place twin, and the `_copy` operator that functionalization puts in its place."""

from __future__ import annotations

from ..base.diagnostics import Problems
from ..profiles.profile import IMPLICIT, IMPLICIT_NESTED, Profile
from .groups import Signature, signature
from .names import view_root
from .operator import Operator, ViewGroup

_VIEW_META_NAMES = frozenset(
    ["base", "mutated_view", "out_index", "out_idx", "has_symbolic_inputs", "reapply_views", "inverse_return_mode"]
)


def view_groups(operators: list[Operator], profile: Profile, problems: Problems) -> list[ViewGroup]:
    found: dict[Signature, dict[str, Operator]] = {}
    for operator in operators:
        if not _tag_fits(operator, operators, profile, problems):
            return []
        own = signature(operator, profile)
        role = ("inplace view" if operator.name.inplace else "view") if operator.is_view else operator.schema.kind
        first = found.setdefault((view_root(own[0]), *own[1:]), {}).setdefault(role, operator)
        if first is not operator and operator.is_aten:
            message = f"'{operator.label}' and '{first.label}' differ only by '_copy', and neither is the other's view"
            problems.error(message, operator.place, "rename one of them", (first.place, "the other is here"))
    groups = [ViewGroup(o["view"], o.get("functional"), o.get("inplace view")) for o in found.values() if "view" in o]
    for group in groups:
        if group.view.is_aten:
            _check(group, problems)
    return groups


def _tag_fits(operator: Operator, family: list[Operator], profile: Profile, problems: Problems) -> bool:
    tagged, name, label = "inplace_view" in operator.tags, operator.name, operator.label
    if not tagged and operator.is_view and name.inplace:
        problems.error(f"'{label}' is in-place and aliases its input", operator.place, "add 'tags: inplace_view'")
    elif not tagged or not operator.is_view or profile.operators.views_with_variants.includes(label):
        return True
    elif not name.inplace:
        problems.error("the name of an operator tagged 'inplace_view' ends in an underscore", operator.place_of("tags"))
    elif not any(other.name.base == name.out_of_place for other in family):
        message = f"'{label}' is tagged 'inplace_view', and needs an out-of-place view '{name.out_of_place}'"
        problems.error(message, operator.place_of("tags"))
    else:
        return True
    return False


def _check(group: ViewGroup, problems: Problems) -> None:
    view, copy, inplace = group.view, group.copy, group.inplace
    if copy and not copy.name.root.endswith(("_copy", "_scatter")):
        message = f"'{copy.label}' is the non-aliasing twin of the view '{view.label}'"
        problems.error(f"{message}, and its name must end in '_copy' or '_scatter'", copy.place)
    elif copy and view_root(view.name.root) != view.name.root:
        problems.error(f"the view '{view.label}' cannot have the name of a view's copy", view.place, "rename it")
    elif copy and "view_copy" not in copy.tags:
        problems.error(
            f"'{copy.label}' is the copying twin of the view '{view.label}'", copy.place, "add 'tags: view_copy'"
        )
    elif not copy and not view.implicit:
        twin = view.name._replace(base=f"{view.name.root}_copy")
        fix = f"add '{twin}' with the same arguments, no alias annotations and 'tags: view_copy'"
        problems.error(f"the view '{view.label}' needs a _copy twin", view.place, fix)
    if inplace and inplace.name.root != view.name.root:
        message = f"the in-place twin of the view '{view.label}' must have its name and signature"
        problems.error(message, inplace.place, f"call it '{view.name.root}_'")
    for key in (IMPLICIT, IMPLICIT_NESTED):
        if inplace and key in view.composites and key not in inplace.composites:
            message = f"the view '{view.label}' has a {key} kernel, so its in-place twin needs one too"
            problems.error(message, inplace.place, "", (view.place, "the view is here"))
    for operator in (view, inplace) if not view.implicit else ():
        if operator is None:
            continue
        inputs, returns = operator.schema.inputs, operator.schema.returns
        if not inputs or inputs[0].type.text != "Tensor" or not inputs[0].alias or any(a.alias for a in inputs[1:]):
            place = operator.written.at(inputs[0]) if inputs else operator.place
            problems.error("a view's first argument must be a Tensor, and the only one with an alias annotation", place)
        elif [r.type.text for r in returns] not in (["Tensor"], ["Tensor[]"]):
            problems.error("a view returns one Tensor or one Tensor[]", operator.place)
        elif taken := next((a for a in inputs[1:] if a.name in _VIEW_META_NAMES), None):
            message = f"the code that replays a view has its own '{taken.name}'"
            problems.error(message, operator.written.at(taken, "name"), "rename it")


def has_generated_copy(group: ViewGroup) -> bool:
    """Whether the copy's kernel is written for the user, as the view followed by a clone."""
    return group.copy is not None and group.copy.name.root == f"{group.view.name.base}_copy" and group.view.is_aten
