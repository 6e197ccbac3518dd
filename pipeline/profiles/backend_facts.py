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
    same_dtype: tuple[str, ...]
    dtype_from_output: tuple[str, ...]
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
    facts["result_dtypes"] = _rules_by_operator(facts["result_dtypes"])
    return BackendFacts(**facts)


def _rules_by_operator(operators_by_rules: dict[str, list[str]]) -> dict[str, list[str]]:
    """Inverts the file's table, which lists the operators under their rules to be shorter."""
    rules_by_operator = {}
    for rules, labels in operators_by_rules.items():
        for label in labels:
            rules_by_operator[label] = rules.split()
    return rules_by_operator
