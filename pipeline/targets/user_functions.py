"""The C++ functions that generated wrappers call, and that somebody else must define."""

from typing import NamedTuple

from ..base.diagnostics import Place
from ..cpp.signatures import Signature, meta_signature
from ..model.operator import Group, Kernel, Operator
from ..products.api.kernels import meta_name
from ..profiles.profile import Profile


class UserFunction(NamedTuple):
    """A kernel, or a meta function. A kernel that serves several keys is listed for each of them."""

    #: Its name with all its namespaces, as the linker has it.
    symbol: str
    #: Its name as `--impl` reports it. That of a backend's kernel starts with the class.
    name: str
    #: Its return type is spelt for a definition outside its struct.
    signature: Signature
    #: Where the YAML asks for it.
    place: Place
    #: The operator that it is written for.
    operator: Operator
    #: The operators whose wrappers call it.
    callers: list[Operator]
    #: Both are None for a meta function in `at::meta`, which serves every key.
    key: str | None
    kernel: Kernel | None
    is_meta: bool = False
    #: A generator defines it: another of our products, or the one for lazy tensors.
    is_generated: bool = False


def meta_definition(struct: str, group: Group, profile: Profile) -> Signature:
    """Returns the signature of the meta function of `struct`, for a definition outside that struct."""
    signature = meta_signature(group, profile)
    if not group.out.precomputed:
        return signature
    return Signature(f"{struct}::{signature.returns}", signature.parameters)


def meta_function(group: Group, profile: Profile) -> UserFunction:
    """Returns the function in `at::meta` that serves a structured group on every key."""
    struct = f"at::meta::{meta_name(group)}"
    return UserFunction(
        symbol=f"{struct}::meta",
        name=f"{struct}::meta",
        signature=meta_definition(struct, group, profile),
        place=group.out.place_of("structured"),
        operator=group.functional,
        callers=group.operators,
        key=None,
        kernel=None,
        is_meta=True,
    )
