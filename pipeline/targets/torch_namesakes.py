"""Finds the kernels and meta functions of a library that would have the C++ name of one of torch's own."""

from ..base.diagnostics import Problems
from ..model.operator import DEFAULT_KERNEL_NAMESPACE, Family
from ..profiles.taken_names import Taken


def check_namesakes(family: Family, problems: Problems) -> None:
    """With equal parameters the linker takes torch's function for the user's, and says nothing."""
    for group in family.groups:
        operator = group.functional
        if group.structured and Taken.STRUCTURED.has(operator.name.flat):
            message = f"torch has a structured '{operator.label}' too, and both would be one struct in at::meta"
            problems.error(message, operator.place, "give this one another name, or an overload name")
    for index in family.indices.values():
        for label, kernel in index.kernels.items():
            if kernel.namespace == DEFAULT_KERNEL_NAMESPACE and Taken.KERNELS.has(kernel.name):
                namespace = family.operators[0].namespace
                message = f"torch has a kernel {kernel.namespace}::{kernel.name} too, which may run in place of yours"
                fix = f"give '{label}' the kernel '{index.key.name}: {namespace}::{kernel.name}' under 'dispatch'"
                problems.warning(message, kernel.place, fix)
