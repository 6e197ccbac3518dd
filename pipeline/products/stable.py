"""A library's RegisterSchema.cpp and Register<Key>.cpp, written against torch's stable ABI."""

from collections.abc import Iterator

from ..base.forms import Emitted, Fact, Form, Fragment, Role, Slot
from ..cpp.stable import stable_signature
from ..cpp.types import string_literal
from ..model.operator import Operator
from ..model.registration import IndexedFamily, Registration, Route
from .api.kernels import declaration_block, declarations
from .context import Context, fact_about, shard_among
from .library_blocks import impl_line
from .product import Product
from .register.guards import all_device_arguments
from .register.wrapper import wrapper_name
from .support_headers import SupportHeader

_SCHEMAS = "RegisterSchema.cpp"
_SUPPORT = SupportHeader("StableSupport.h", "stable/support.h.j2")
#: The ABI has no number for these tags, which follow from a schema.
_IMPLIED_TAGS = frozenset(["inplace", "out"])


def _forms(context: Context) -> Iterator[Form]:
    yield context.single_file_form(_SCHEMAS, {"schemas": Slot()})
    yield from _SUPPORT.forms(context)


def _emit(family: IndexedFamily, context: Context) -> Iterator[Emitted]:
    for operator in family.operators:
        fact = fact_about(operator, Role.SCHEMA)
        yield Fragment(context.single_file(_SCHEMAS), "schemas", _definition(operator), fact)
    for key, registrations in family.registrations_by_key().items():
        # The other routes lead to Meta kernels, which are in Python.
        with_kernels = [registration for registration in registrations if registration.route is Route.KERNEL]
        if with_kernels:
            yield from _emit_key(family, key, with_kernels, context)


def _definition(operator: Operator) -> str:
    tags = ", ".join(f"torch::headeronly::Tag::{tag}" for tag in sorted(operator.tags - _IMPLIED_TAGS))
    schema = string_literal(operator.schema.text)
    return f"m.def({schema}, {{{tags}}});\n" if tags else f"m.def({schema});\n"


def _emit_key(
    family: IndexedFamily, key: str, registrations: list[Registration], context: Context
) -> Iterator[Emitted]:
    stem = f"Register{key}"
    slots = {
        "includes": Slot(_SUPPORT.include(context) + context.user_includes()),
        "dispatch_key": Slot(key),
        **{name: Slot() for name in ("declarations", "wrappers", "registrations")},
    }
    form = context.form(stem, slots, frame="RegisterDispatchKey.cpp")
    yield form._replace(key=key, listing=context.listing_of(context.profile.keys[key]))
    yield _SUPPORT.needed(context)
    paths = context.shard_paths(stem)
    source = shard_among(paths, family.name, stem)
    yield Fragment(source, "declarations", declaration_block(declarations(family, family.indices[key], context)))
    for registration in registrations:
        operator = registration.operator
        name = wrapper_name(operator, registration.key, context)
        fact = Fact(Role.WRAPPER, operator.namespace, operator.label)
        yield Fragment(source, "wrappers", _wrapper(registration, name, context), fact)
        yield impl_line(operator, f"TORCH_BOX(&{name})", source, "registrations")


def _wrapper(registration: Registration, name: str, context: Context) -> str:
    operator, kernel = registration.operator, registration.kernel
    assert kernel is not None
    schema = operator.schema
    devices = all_device_arguments(registration)
    tensors = {argument.name for argument in schema.arguments if argument.is_tensor}
    return context.render(
        "stable/wrapper.cpp.j2",
        name=name,
        signature=stable_signature(schema),
        devices=devices._replace(guarded=[each for each in devices.guarded if each in tensors]),
        written=[argument.name for argument in schema.written if operator.autograd_checks],
        kernel=kernel,
    )


STABLE_REGISTRATIONS = Product("stable registrations", _forms, _emit)
