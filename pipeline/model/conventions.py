"""The two sets of conventions under which an operator is read and generated: ATen's, and everyone else's."""

from __future__ import annotations

from typing import NamedTuple


class Conventions(NamedTuple):
    """What differs between the operators in the namespace `aten` and custom operators."""

    #: The profile's lists of operators with special treatment apply. They hold bare names, which others may reuse.
    special_treatment: bool
    #: A returned `str` owns its characters. A view of a string would dangle once its kernel has returned.
    owns_returned_strings: bool
    #: A functional variant returns the new values of mutated arguments last, in the order of those arguments.
    mutated_results_last: bool
    #: A generated out variant also writes back the inputs that it mutates. ATen's own leave them as they were.
    out_variant_updates_inputs: bool


ATEN = Conventions(
    special_treatment=True,
    owns_returned_strings=False,
    mutated_results_last=True,
    out_variant_updates_inputs=False,
)
CUSTOM = Conventions(
    special_treatment=False,
    owns_returned_strings=True,
    mutated_results_last=False,
    out_variant_updates_inputs=True,
)


def conventions_of(namespace: str) -> Conventions:
    return ATEN if namespace == "aten" else CUSTOM
