"""One torch release's facts, as typed values. torch-2.13.toml explains each fact."""

import re
from fnmatch import translate
from functools import cache, cached_property
from typing import NamedTuple, NotRequired, TypedDict

from ..base.diagnostics import Place, fail
from .release_files import FOLDER, Table, check_table, read_release

IMPLICIT = "CompositeImplicitAutograd"
IMPLICIT_NESTED = "CompositeImplicitAutogradNestedTensor"
EXPLICIT = "CompositeExplicitAutograd"
NON_FUNCTIONAL = "CompositeExplicitAutogradNonFunctional"
COMPOSITES = (IMPLICIT, IMPLICIT_NESTED, EXPLICIT, NON_FUNCTIONAL)
IN_PLACE_OR_VIEW = "ADInplaceOrView"


class DispatchKey(NamedTuple):
    """A dispatch key and its traits. A line under `[keys]` may give any of them but `name` and `built_in`."""

    name: str
    #: ATen has a Register file for it even when no operator names it. This holds for all of `[keys]`.
    built_in: bool = False
    #: Its kernel for a `structured: True` operator is a struct with an `impl`. This needs an `allocator`.
    structured: bool = False
    #: It has direct entry points such as `at::cpu::add`, and headers that declare them.
    functions: bool = False
    #: The option (mps, xpu, mtia) without which its kernels are ignored.
    flag: str = ""
    #: The accelerator library that it belongs to. Its wrappers check the device unasked.
    device: str = ""
    #: The function that allocates structured outputs; `{}` stands for nothing or `_strided`.
    allocator: str = ""
    #: What the allocator's cheaper overload takes after the sizes and strides, if it has one that takes a dtype.
    direct_arguments: str = ""
    #: The headers that declare the allocator.
    headers: tuple[str, ...] = ()
    #: The type that holds a structured kernel's device.
    guard: str = ""
    #: The macro that exports its kernels and its direct entry points.
    export: str = "TORCH_API"
    #: The macro that exports its structured kernels, where that is another.
    struct_export: str = ""
    #: The number of its Register files, in our own layout and in torchgen's.
    shards: int = 1
    torchgen_shards: int = 1


class Switches(NamedTuple):
    """Behaviour that differs between releases. torch-2.13.toml explains each switch."""

    meta_kernels_on_structured: bool
    view_metas_own_tensors: bool
    native_aot: bool
    native_aot_unstructured: bool
    shims_keep_math_bits: bool
    named_tensors: bool
    shared_nodes: bool
    shim_versions_are_lists: bool
    old_shims_pass_defaults: bool
    functionalizes_composite_views: bool
    hip_masquerades_as_cuda: bool
    lists_enum_tag: bool


class NamePatterns:
    """Shell patterns over the `name.overload` of ATen's operators."""

    def __init__(self, patterns: list[str]) -> None:
        self._patterns = patterns

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        return re.compile("|".join(translate(pattern) for pattern in self._patterns))

    def includes(self, label: str) -> bool:
        if not self._patterns:
            return False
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


class Replay(TypedDict):
    """How functionalization remakes one output of a view that has many."""

    #: The view with a single output, and its copying twin.
    view: str
    copy: str
    #: The C++ expression for the variable `start`, if `arguments` uses one.
    start: NotRequired[str]
    #: The C++ arguments that follow the base tensor.
    arguments: str


class Profile:
    """All that opforge knows about one release. `load_profile` gives the one shared object for a version."""

    def __init__(self, version: str, folder: str = FOLDER) -> None:
        facts = read_release(folder, version, _check)
        self.version = version
        self.tags: list[str] = facts["tags"]
        #: The C++ spelling of each schema type.
        self.types: dict[str, str] = facts["types"]
        self.keys = _dispatch_keys(facts)
        self._accelerator_keys = _accelerator_keys(facts)
        self.dtypes = _dtypes(facts["dtypes"])
        self.switches = Switches(**facts["switches"])
        patterns = {treatment: NamePatterns(names) for treatment, names in facts["operators"].items()}
        self.operators = SpecialOperators(**patterns)
        self.kernels_in_cpu_library: list[str] = facts["kernels"]["in_cpu_library"]
        self.single_output_replay: dict[str, Replay] = facts["single_output_replay"]
        #: The default of each such argument, by the operator's label and then by the argument's name.
        self.assumed_defaults: dict[str, dict[str, str]] = facts["assumed_defaults"]

    def is_accelerator(self, key: DispatchKey) -> bool:
        """Whether the key's kernels compute on a kind of device of which one is current, unlike the CPU."""
        return key.name in self._accelerator_keys


@cache
def load_profile(version: str) -> Profile:
    return Profile(version)


def _dispatch_keys(facts: Table) -> dict[str, DispatchKey]:
    keys = {}
    for name, traits in facts["keys"].items():
        key = DispatchKey(name, built_in=True, **traits)
        keys[name] = key._replace(headers=tuple(key.headers))
    names = [functionality + backend for functionality in facts["functionalities"] for backend in facts["backends"]]
    for name in names + facts["other_keys"]:
        if name not in keys:
            keys[name] = DispatchKey(name)
    return keys


def _accelerator_keys(facts: Table) -> frozenset[str]:
    devices = [backend for backend in facts["backends"] if backend not in ("CPU", "Meta")]
    # An autograd kernel computes nothing itself: it dispatches again.
    functionalities = [functionality for functionality in facts["functionalities"] if functionality != "Autograd"]
    names = [functionality + device for functionality in functionalities for device in devices]
    return frozenset(names + facts["other_accelerator_keys"])


def _dtypes(table: Table) -> dict[str, list[str]]:
    """Returns the dtypes that each name in a ufunc's list stands for."""
    dtypes = {name: [name] for name in table["single"]}
    for name, members in table.items():
        if name != "single":
            dtypes[name] = members
    return dtypes


_FACT_TYPES: dict[str, type] = {
    "new_operators": list,
    "tags": list,
    "backends": list,
    "functionalities": list,
    "other_keys": list,
    "other_accelerator_keys": list,
    "keys": dict,
    "types": dict,
    "dtypes": dict,
    "switches": dict,
    "operators": dict,
    "single_output_replay": dict,
    "assumed_defaults": dict,
    "kernels": dict,
}


def _trait_types() -> dict[str, type]:
    """Returns the TOML type of each trait that a line under `[keys]` may give."""
    types = {}
    for name, default in DispatchKey._field_defaults.items():
        if name != "built_in":
            types[name] = list if isinstance(default, tuple) else type(default)
    return types


def _check(facts: Table, place: Place) -> None:
    """Raises Failure for a name that is misspelt or missing, and for a value of the wrong type."""
    check_table(facts, "fact", _FACT_TYPES, place)
    check_table(facts["switches"], "switch", dict.fromkeys(Switches._fields, bool), place)
    check_table(facts["operators"], "list of operators", dict.fromkeys(SpecialOperators._fields, list), place)
    check_table(facts["kernels"], "list of kernels", {"in_cpu_library": list}, place)
    trait_types = _trait_types()
    for name, traits in facts["keys"].items():
        check_table(traits, f"{name} trait", trait_types, place, optional=trait_types)
        if traits.get("structured") and not traits.get("allocator"):
            fix = 'name the function that makes its outputs, as in allocator = "at::detail::empty{}_cpu"'
            raise fail(f"the key '{name}' is structured, and so needs an allocator", place, fix)
    for replay in facts["single_output_replay"].values():
        check_table(replay, "replay field", dict.fromkeys(Replay.__annotations__, str), place, optional=["start"])
