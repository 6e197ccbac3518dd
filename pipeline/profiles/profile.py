"""One release's facts, read from its `torch-X.Y.toml`."""

from __future__ import annotations

import os
import re
import tomllib
from fnmatch import translate
from functools import cache, cached_property
from typing import Any, NamedTuple

IMPLICIT = "CompositeImplicitAutograd"
IMPLICIT_NESTED = "CompositeImplicitAutogradNestedTensor"
EXPLICIT = "CompositeExplicitAutograd"
NON_FUNCTIONAL = "CompositeExplicitAutogradNonFunctional"
COMPOSITES = (IMPLICIT, IMPLICIT_NESTED, EXPLICIT, NON_FUNCTIONAL)


class DispatchKey(NamedTuple):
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


class Switches(NamedTuple):
    """Behaviour that differs between releases. torch-2.13.toml explains each switch."""

    meta_kernels_on_structured: bool
    view_metas_own_tensors: bool
    native_aot: bool
    native_aot_unstructured: bool
    shims_keep_math_bits: bool


class NamePatterns:
    """Shell patterns over the `name.overload` of ATen's operators."""

    def __init__(self, patterns: list[str]) -> None:
        self._patterns = patterns

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        return re.compile("|".join(map(translate, self._patterns)) or "(?!)")

    def includes(self, label: str) -> bool:
        return self._regex.match(label) is not None


class SpecialOperators(NamedTuple):
    """The ATen operators that get each kind of special treatment. torch-2.13.toml explains each kind."""

    may_name_argument_from: NamePatterns
    unseeded: NamePatterns
    need_no_device_check: NamePatterns
    tensor_factories: NamePatterns
    tagged_but_not_views: NamePatterns
    views_with_variants: NamePatterns
    ungrouped: NamePatterns
    mutable_without_functional: NamePatterns
    reshaping_view_copies: NamePatterns
    functionalized_by_hand: NamePatterns
    outs_that_set_the_dtype: NamePatterns
    outs_that_keep_strides: NamePatterns
    as_strided_views: NamePatterns
    vmap_with_plain_results: NamePatterns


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
        data = _read(version)
        self.tags: list[str] = data["tags"]
        self.types: dict[str, str] = data["types"]
        self.switches = Switches(**data["switches"])
        self.operators = SpecialOperators(**{name: NamePatterns(names) for name, names in data["operators"].items()})
        self.kernels_in_cpu_library: list[str] = data["kernels"]["in_cpu_library"]
        self.single_output_replay: dict[str, dict[str, str]] = data["single_output_replay"]
        self.assumed_defaults: dict[str, dict[str, str]] = data["assumed_defaults"]
        self.dtypes: dict[str, list[str]] = {name: [name] for name in data["dtypes"]["single"]}
        self.dtypes.update((name, members) for name, members in data["dtypes"].items() if name != "single")
        self.keys = {
            name: DispatchKey(name, True, **{**traits, "headers": tuple(traits.get("headers", ()))})
            for name, traits in data["keys"].items()
        }
        for name in [f + b for f in data["functionalities"] for b in data["backends"]] + data["other_keys"]:
            self.keys.setdefault(name, DispatchKey(name))


@cache
def load_profile(version: str) -> Profile:
    return Profile(version)
