"""The facts about ATen's operators that out-of-tree backends depend on."""

import os
from functools import cache
from typing import NamedTuple

from .release_files import FOLDER, read_toml


class BackendFacts(NamedTuple):
    """The contents of backends.toml and derived.toml, which explain each field."""

    copies: tuple[str, ...]
    fills: tuple[str, ...]
    pointwise_over_lists: str
    reshapes: tuple[str, ...]
    composites_with_derivative: tuple[str, ...]
    not_strided: tuple[str, ...]
    without_non_functional: tuple[str, ...]
    without_explicit: tuple[str, ...]
    resizes_to_contiguous: tuple[str, ...]
    #: These three hold a rule by the operator's label, for the operators that do not follow the usual one.
    casts: dict[str, str]
    computes_in_output: dict[str, str]
    result_layouts: dict[str, str]
    no_overlap: dict[str, list[str]]
    no_partial_overlap: dict[str, list[str]]
    free_overlap: dict[str, list[str]]
    #: The rule for the dtype of each result, by the operator's label.
    result_dtypes: dict[str, list[str]]


@cache
def backend_facts() -> BackendFacts:
    facts = read_toml(os.path.join(FOLDER, "backends.toml")) | read_toml(os.path.join(FOLDER, "derived.toml"))
    for name, value in facts.items():
        if isinstance(value, list):
            facts[name] = tuple(value)
    for name in ("casts", "computes_in_output", "result_layouts", "result_dtypes"):
        facts[name] = _rule_by_operator(facts[name])
    facts["result_dtypes"] = {label: rules.split() for label, rules in facts["result_dtypes"].items()}
    return BackendFacts(**facts)


def _rule_by_operator(operators_by_rule: dict[str, list[str]]) -> dict[str, str]:
    """Inverts a table of the file, which lists the operators under their rules to be shorter."""
    return {label: rule for rule, labels in operators_by_rule.items() for label in labels}
