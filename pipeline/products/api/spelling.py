"""The pieces of C++ that the structs, the functions, the methods and the redispatching functions have in common."""

from ...model.operator import Operator


def schema_comment(operator: Operator) -> str:
    return f"// {operator.namespace}::{operator.schema.text}\n"


def public_name(operator: Operator, name: str) -> str:
    """Returns what the generated function for the overload `name` is called.

    With `manual_cpp_binding`, a hand-written function has the plain name, and calls the generated one.
    """
    return f"__dispatch_{name}" if operator.manual_binding else name


def with_key_set(parameters: str) -> str:
    """Returns the parameters of a function that redispatches, given those of one that calls."""
    key_set = "c10::DispatchKeySet dispatchKeySet"
    return f"{key_set}, {parameters}" if parameters else key_set


def header_suffix(key: str) -> str:
    """Returns what follows the root in the name of a per-operator header that declares the key's entry points."""
    return f"_{key.lower()}_dispatch"
