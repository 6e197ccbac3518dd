"""What backends.toml and derived.toml say about operators."""

from __future__ import annotations

import os
import tomllib
from functools import cache
from typing import Any, NamedTuple


class BackendFacts(NamedTuple):
    """The two files explain each field."""

    known_extra_keys: tuple[str, ...]
    copies: tuple[str, ...]
    fills: tuple[str, ...]
    pointwise_over_lists: str
    reshapes: tuple[str, ...]
    composites_with_derivative: tuple[str, ...]
    not_strided: tuple[str, ...]
    without_non_functional: tuple[str, ...]
    without_explicit: tuple[str, ...]
    aliases: dict[str, dict[str, Any]]
    same_dtype: tuple[str, ...]
    dtype_from_output: tuple[str, ...]
    no_overlap: dict[str, list[str]]
    no_partial_overlap: dict[str, list[str]]
    free_overlap: dict[str, list[str]]
    result_dtypes: dict[str, list[str]]


@cache
def backend_facts() -> BackendFacts:
    facts: dict[str, Any] = {}
    for name in ("backends.toml", "derived.toml"):
        with open(os.path.join(os.path.dirname(__file__), name), "rb") as file:
            facts |= tomllib.load(file)
    facts["result_dtypes"] = {name: rule.split() for rule, names in facts["result_dtypes"].items() for name in names}
    facts |= {name: tuple(value) for name, value in facts.items() if isinstance(value, list)}
    return BackendFacts(**facts)
