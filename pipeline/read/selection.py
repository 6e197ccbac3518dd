"""Reads a selective build's YAML, which says which operators are registered."""

from ..base.diagnostics import Problems, fail
from ..syntax.nodes import Fields, Mapping, Node, as_text, describe
from ..syntax.text import decode
from ..syntax.yaml_loader import load

#: Only the first two matter here. The others are for other steps of a mobile build.
_FIELDS = (
    "operators",
    "include_all_operators",
    "include_all_non_op_selectives",
    "debug_info",
    "kernel_metadata",
    "et_kernel_metadata",
    "custom_classes",
    "build_features",
)
_OPERATOR_FIELDS = ("name", "include_all_overloads", "is_root_operator", "is_used_for_training", "debug_info")


def read_selection(path: str, data: bytes) -> tuple[str, ...] | None:
    """Returns the selected operators, or None if the file selects everything. Raises Failure.

    Each is `namespace::name.overload`, or `namespace::name.*` for all the overloads of a name.
    """
    document = load(path, decode(path, data))
    if not isinstance(document, Mapping):
        raise fail(f"the top level must be a mapping with 'operators', but is {describe(document)}", document.place)
    problems = Problems()
    fields = Fields(document, _FIELDS, problems)
    selects_everything = fields.flag("include_all_operators")
    operators = fields.get("operators")
    selected: set[str] = set()
    if isinstance(operators, Mapping):
        for name, value in operators.pairs:
            selected.update(_read_operator(name, value, problems))
    elif operators is not None:
        problems.error(f"'operators' must be a mapping, but is {describe(operators)}", operators.place)
    problems.raise_errors()
    return None if selects_everything else tuple(sorted(selected))


def _read_operator(name_node: Node, value: Node, problems: Problems) -> list[str]:
    if not isinstance(value, Mapping):
        problems.error(f"an operator's value must be a mapping, but is {describe(value)}", name_node.place, "write {}")
        return []
    name = as_text(name_node, "an operator's name", problems)
    if name is None:
        return []
    fields = Fields(value, _OPERATOR_FIELDS, problems)
    repeated_name = fields.text("name")
    if repeated_name and repeated_name.text != name.text:
        problems.error(f"this name differs from its key, {describe(name)}", repeated_name.place)
    if fields.flag("include_all_overloads", default=True) and "." not in name.text:
        return [name.text, f"{name.text}.*"]
    return [name.text]
