"""Why a name of the user's cannot stand in generated C++. Each `against_` function returns the reason, or None."""

from collections.abc import Container

from ..profiles.taken_names import Taken
from .schema import Schema

#: Every variable that generated code declares beside the user's arguments starts with this.
OWN_PREFIX = "opforge_"
#: The functions that `autogen` kernels call. They share a namespace with the user's kernels, which would overload them.
_HELPERS_BESIDE_KERNELS = frozenset(["any_meta", "clone_arg", "copy_arg", "resize_out_helper"])
#: The functions that the generated kernels of a mutation call. PyTorch's frames give them these names.
_HELPERS = _HELPERS_BESIDE_KERNELS | {"batch_rule", "disable_meta_reference", "to_meta"}
#: The namespaces that generated code opens beside an operator's function.
_NAMESPACES_BESIDE_FUNCTIONS = frozenset(["_ops", "native", "symint"])
#: The namespaces that generated code names where an operator's struct would hide them.
_NAMESPACES_NEAR_STRUCTS = frozenset(["at", "c10"])
#: What generated sources declare where they also name the user's namespaces.
_NAMES_NEAR_NAMESPACES = frozenset(
    """OutputDevice _ops disable_meta_reference intercept native only_functionalized rewrite symint to_meta
    under_transforms""".split()  # noqa: SIM905
)
_MACRO = "is a macro or a keyword in the C++ that includes torch"
_GENERATED = "is reserved in the generated C++"


def unused_name(usual: str, others: Container[str]) -> str:
    """Returns the name of a template parameter. It is torchgen's, unless that is a macro or among the others."""
    name = usual
    while name in others or Taken.MACROS.has(name):
        name = OWN_PREFIX + name
    return name


def against_any_use(name: str) -> str | None:
    if name.startswith(OWN_PREFIX.upper()):
        return _GENERATED  # The macros of generated code start so.
    return _MACRO if Taken.MACROS.has(name) else None


def against_function(name: str) -> str | None:
    return _MACRO if Taken.FUNCTION_MACROS.has(name) else against_any_use(name)


def against_operator(base: str, flat: str) -> str | None:
    """`base` names the operator's function, and `flat` its struct."""
    if base in _NAMESPACES_BESIDE_FUNCTIONS or flat in _NAMESPACES_NEAR_STRUCTS:
        return _GENERATED
    if base.removesuffix("_") in _HELPERS_BESIDE_KERNELS:
        return _GENERATED
    return against_function(base) or against_any_use(flat)


def against_argument(name: str, schema: Schema) -> str | None:
    if name == "dispatchKeySet" or (name == "options" and schema.options):
        return "is that of a parameter which the C++ API adds"
    if name.startswith(OWN_PREFIX) or (name in _HELPERS and schema.written):
        return _GENERATED
    return against_any_use(name)


def needs_another_name(argument: str, schema: Schema) -> bool:
    """Variants of a custom operator pass arguments on by name, so all of them avoid the helpers' names."""
    return argument in _HELPERS or against_argument(argument, schema) is not None


def against_namespace(namespace: str) -> str | None:
    """The namespace may be nested, as `a::b` is."""
    outermost, *inner = namespace.split("::")
    if Taken.GLOBALS.has(outermost):
        return "is the name of a function, a variable or a type in the C++ that includes torch"
    if outermost in _NAMES_NEAR_NAMESPACES:
        return _GENERATED
    return next(filter(None, map(against_any_use, [outermost, *inner])), None)
