"""One release's facts, read from its `torch-X.Y.toml`."""

from __future__ import annotations

import os
import re
import tomllib
from fnmatch import translate
from functools import cache
from typing import Any, NamedTuple

IMPLICIT = "CompositeImplicitAutograd"
IMPLICIT_NESTED = "CompositeImplicitAutogradNestedTensor"
EXPLICIT = "CompositeExplicitAutograd"
NON_FUNCTIONAL = "CompositeExplicitAutogradNonFunctional"
COMPOSITES = (IMPLICIT, IMPLICIT_NESTED, EXPLICIT, NON_FUNCTIONAL)


class Key(NamedTuple):
    """A dispatch key and its traits."""

    name: str
    #: ATen has a Register file for it even when no operator names it.
    built_in: bool = False
    #: Its kernel for a `structured: True` operator is a struct with an `impl`.
    structured: bool = False
    #: It has direct entry points such as `at::cpu::add`, and headers that declare them.
    functions: bool = False
    #: The option (mps, xpu, mtia) without which its kernels are ignored.
    flag: str = ""
    #: The accelerator library that it belongs to. Its wrappers check and guard the device.
    device: str = ""
    #: The function that allocates structured outputs; `{}` stands for nothing or `_strided`.
    allocator: str = ""
    #: If it has a cheaper overload that takes a dtype: what that takes after the sizes and strides.
    direct_arguments: str = ""
    headers: tuple[str, ...] = ()
    #: The type that holds a structured kernel's device.
    guard: str = ""
    export: str = "TORCH_API"
    struct_export: str = ""
    shards: int = 1
    torchgen_shards: int = 1


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Tables merge, `"name+"` appends to a list, and anything else replaces."""
    merged = dict(base)
    for name, value in changes.items():
        if name.endswith("+"):
            merged[name[:-1]] = [*base[name[:-1]], *value]
        else:
            merged[name] = _merged(base.get(name, {}), value) if isinstance(value, dict) else value
    return merged


def _read(version: str) -> dict[str, Any]:
    with open(os.path.join(os.path.dirname(__file__), f"torch-{version}.toml"), "rb") as file:
        data = tomllib.load(file)
    return _merged(_read(data["extends"]), data) if "extends" in data else data


class Profile:
    def __init__(self, version: str) -> None:
        self.version = version
        self.data = data = _read(version)
        self.tags: list[str] = data["tags"]
        self.types: dict[str, str] = data["types"]
        self.switches: dict[str, bool] = data["switches"]
        self.assumed_defaults: dict[str, dict[str, str]] = data["assumed_defaults"]
        self.dtypes: dict[str, list[str]] = {name: [name] for name in data["dtypes"]["single"]}
        self.dtypes.update((name, members) for name, members in data["dtypes"].items() if name != "single")
        self.keys = {
            name: Key(name, True, **{**traits, "headers": tuple(traits.get("headers", ()))})
            for name, traits in data["keys"].items()
        }
        for name in [f + b for f in data["functionalities"] for b in data["backends"]] + data["other_keys"]:
            self.keys.setdefault(name, Key(name))
        self._patterns: dict[str, re.Pattern[str]] = {}

    def lists(self, treatment: str, operator: str) -> bool:
        """Whether the ATen operator `name.overload` has one of the special treatments under [operators]."""
        if treatment not in self._patterns:
            names = self.data["operators"][treatment]
            self._patterns[treatment] = re.compile("|".join(map(translate, names)) or "(?!)")
        return self._patterns[treatment].match(operator) is not None


@cache
def load_profile(version: str) -> Profile:
    return Profile(version)
