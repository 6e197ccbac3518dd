"""A selective build's YAML: which operators are registered."""

from __future__ import annotations

from ..base.diagnostics import Problems, fail
from ..syntax.nodes import Fields, Mapping, as_text, describe
from ..syntax.text import decode
from ..syntax.yaml_loader import load

# Most of these are for other steps of a mobile build.
_FIELDS = (
    *("operators", "include_all_operators", "include_all_non_op_selectives", "debug_info", "kernel_metadata"),
    *("et_kernel_metadata", "custom_classes", "build_features"),
)
_OPERATOR_FIELDS = ("name", "include_all_overloads", "is_root_operator", "is_used_for_training", "debug_info")


def read_selection(path: str, data: bytes) -> tuple[str, ...] | None:
    """In the form of `EmitOptions.selected`."""
    document, problems, selected = load(path, decode(path, data)), Problems(), set()
    if not isinstance(document, Mapping):
        raise fail(f"the top level must be a mapping with 'operators', but is {describe(document)}", document.place)
    fields = Fields(document, _FIELDS, problems)
    everything, operators = fields.flag("include_all_operators"), fields.get("operators")
    if operators is not None and not isinstance(operators, Mapping):
        problems.error(f"'operators' must be a mapping, but is {describe(operators)}", operators.place)
    for key, value in operators.pairs if isinstance(operators, Mapping) else ():
        if not isinstance(value, Mapping):
            problems.error(f"an operator's value must be a mapping, but is {describe(value)}", key.place, "write {}")
        elif name := as_text(key, "an operator's name", problems):
            facts = Fields(value, _OPERATOR_FIELDS, problems)
            if (repeated := facts.text("name")) and repeated.text != name.text:
                problems.error(f"this name differs from its key, {describe(name)}", repeated.place)
            selected.add(name.text)
            if facts.flag("include_all_overloads", True) and "." not in name.text:
                selected.add(f"{name.text}.*")
    problems.raise_errors()
    return None if everything else tuple(sorted(selected))
