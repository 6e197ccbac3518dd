"""Refuses, by name, what a library cannot have under `--stable-abi`."""

from ..base.diagnostics import Problems
from ..cpp.stable import STABLE_TYPES, has_stable_form
from ..model.dispatch_arguments import is_selected_by_device
from ..model.operator import Declared, Family
from ..profiles.profile import COMPOSITES, Profile

_CANNOT = "the stable ABI cannot express"
#: What to do in place of each field that needs torch's C++.
_FIELDS = {
    "autogen": "write each variant's entry and kernel",
    "structured": "give each variant a kernel, and state their shapes under 'outputs'",
    "structured_delegate": "give each variant a kernel, and state their shapes under 'outputs'",
    "autocast": "call torch.library.register_autocast",
    "use_const_ref_for_mutable_tensors": "remove it",
    "cpp_no_default_args": "remove it",
    "manual_cpp_binding": "remove it",
}
#: The ABI names a key by a string, and torch reads those of these devices' sparse, quantized and autograd keys.
_DEVICES_WITH_ALL_KEYS = ("CPU", "CUDA", "XPU", "PrivateUse1")


def check_stable_entry(declared: Declared, profile: Profile, problems: Problems) -> None:
    operator, schema = declared.operator, declared.operator.schema
    for field, fix in _FIELDS.items():
        if field in operator.fields:
            problems.error(f"{_CANNOT} '{field}'", operator.place_of(field), fix)
    if schema.is_variadic:
        problems.error(f"{_CANNOT} '...'", operator.place, "name each argument and return")
    for members, is_return in ((schema.arguments, False), (schema.returns, True)):
        for member in members:
            if not has_stable_form(member.type, is_return=is_return):
                fix = f"it has {', '.join(STABLE_TYPES)}, with their optionals and lists"
                problems.error(f"{_CANNOT} the type '{member.type}'", operator.located.at(member), fix)
    for key, kernel in declared.kernels.items():
        if (
            key not in (*COMPOSITES, "Autograd")
            and f"Autograd{key}" not in profile.keys
            and not key.endswith(_DEVICES_WITH_ALL_KEYS)
        ):
            problems.error(f"{_CANNOT} the dispatch key '{key}'", kernel.place, "call torch.library.impl")


def check_stable_family(family: Family, problems: Problems) -> None:
    for operator in family.operators:
        if is_selected_by_device(operator, family):
            fix = "add a Tensor argument, or have only a CompositeExplicitAutograd kernel"
            problems.error(f"{_CANNOT} that a Device argument chooses the kernel", operator.place, fix)
