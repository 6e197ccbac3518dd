"""Groups each view with its in-place twin, and with the `_copy` operator that functionalization puts in its place."""

from ..base.diagnostics import Problems
from ..profiles.profile import IMPLICIT, IMPLICIT_NESTED, Profile
from .groups import VariantSignature, signature
from .names import view_root
from .operator import Operator, ViewGroup, other_is_here

#: The generated code that replays a view uses these names itself.
_VIEW_META_NAMES = frozenset(
    ["base", "mutated_view", "out_index", "out_idx", "has_symbolic_inputs", "reapply_views", "inverse_return_mode"]
)


def view_groups(operators: list[Operator], profile: Profile, problems: Problems) -> list[ViewGroup]:
    """Returns a group for each view among a family's operators, and reports twins that disagree or are missing."""
    by_signature: dict[VariantSignature, dict[str, Operator]] = {}
    for operator in operators:
        if not _check_inplace_view_tag(operator, operators, profile, problems):
            return []
        shared = signature(operator, profile)._replace(root=view_root(operator.name.root))
        first = by_signature.setdefault(shared, {}).setdefault(_role(operator), operator)
        if first is not operator and operator.conventions.views_have_copies:
            message = f"'{operator.label}' and '{first.label}' differ only by '_copy', and neither is the other's view"
            problems.error(message, operator.place, "rename one of them", other_is_here(first))
    groups = []
    for by_role in by_signature.values():
        if "view" in by_role:
            group = ViewGroup(by_role["view"], copy=by_role.get("functional"), inplace=by_role.get("inplace view"))
            if group.view.conventions.views_have_copies:
                _check_group(group, problems)
            groups.append(group)
    return groups


def has_generated_copy(group: ViewGroup) -> bool:
    """Returns whether the copy's kernel is written for the user, as the view followed by a clone."""
    if group.copy is None or not group.view.conventions.views_have_copies:
        return False
    return group.copy.name.root == f"{group.view.name.base}_copy"


def _role(operator: Operator) -> str:
    if not operator.is_view:
        return operator.schema.kind
    return "inplace view" if operator.name.inplace else "view"


def _check_inplace_view_tag(operator: Operator, family: list[Operator], profile: Profile, problems: Problems) -> bool:
    """Returns whether the operator rightly has, or rightly lacks, the tag `inplace_view`."""
    name, label = operator.name, operator.label
    if not operator.is_view or operator.conventions.takes_any_schema:
        return True
    if "inplace_view" not in operator.tags:
        if name.inplace:
            problems.error(f"'{label}' is in-place and aliases its input", operator.place, "add 'tags: inplace_view'")
            return False
        return True
    if profile.operators.views_with_variants.includes(label):
        return True
    if not name.inplace:
        problems.error("the name of an operator tagged 'inplace_view' ends in an underscore", operator.place_of("tags"))
        return False
    if not any(other.name.base == name.out_of_place for other in family):
        message = f"'{label}' is tagged 'inplace_view', and needs an out-of-place view '{name.out_of_place}'"
        problems.error(message, operator.place_of("tags"))
        return False
    return True


def _check_group(group: ViewGroup, problems: Problems) -> None:
    view = group.view
    if group.copy:
        _check_copy(view, group.copy, problems)
    elif not view.implicit:
        twin = view.name._replace(base=f"{view.name.root}_copy")
        fix = f"add '{twin}' with the same arguments, no alias annotations and 'tags: view_copy'"
        problems.error(f"the view '{view.label}' needs a _copy twin", view.place, fix)
    if group.inplace:
        _check_inplace_twin(view, group.inplace, problems)
    # A composite view is decomposed into other views, and is never replayed itself.
    if not view.implicit:
        _check_replayable(view, problems)
        if group.inplace:
            _check_replayable(group.inplace, problems)


def _check_copy(view: Operator, copy: Operator, problems: Problems) -> None:
    if not copy.name.root.endswith(("_copy", "_scatter")):
        message = f"'{copy.label}' is the non-aliasing twin of the view '{view.label}'"
        problems.error(f"{message}, and its name must end in '_copy' or '_scatter'", copy.place)
    elif view_root(view.name.root) != view.name.root:
        problems.error(f"the view '{view.label}' cannot have the name of a view's copy", view.place, "rename it")
    elif "view_copy" not in copy.tags:
        message = f"'{copy.label}' is the copying twin of the view '{view.label}'"
        problems.error(message, copy.place, "add 'tags: view_copy'")


def _check_inplace_twin(view: Operator, inplace: Operator, problems: Problems) -> None:
    if inplace.name.root != view.name.root:
        message = f"the in-place twin of the view '{view.label}' must have its name and signature"
        problems.error(message, inplace.place, f"call it '{view.name.root}_'")
    for key in (IMPLICIT, IMPLICIT_NESTED):
        if key in view.composites and key not in inplace.composites:
            message = f"the view '{view.label}' has a {key} kernel, so its in-place twin needs one too"
            problems.error(message, inplace.place, other=(view.place, "the view is here"))


def _check_replayable(view: Operator, problems: Problems) -> None:
    """Checks that functionalization can store the view's arguments, and apply it again to a new base."""
    message = "a view's first argument must be a Tensor, and the only one with an alias annotation"
    if not view.schema.inputs:
        problems.error(message, view.place)
        return
    base, *stored = view.schema.inputs
    if base.type.text != "Tensor" or not base.alias or any(argument.alias for argument in stored):
        problems.error(message, view.located.at(base))
        return
    if [result.type.text for result in view.schema.returns] not in (["Tensor"], ["Tensor[]"]):
        problems.error("a view returns one Tensor or one Tensor[]", view.place)
        return
    for argument in stored:
        if argument.name in _VIEW_META_NAMES:
            message = f"the code that replays a view has its own '{argument.name}'"
            problems.error(message, view.located.at(argument, "name"), "rename it")
            return
