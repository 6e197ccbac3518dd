"""The two sets of conventions under which an operator is read and generated: ATen's, and everyone else's."""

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
    #: PyTorch's house rules for an entry apply, such as the tag on a random operator. See read/house_rules.py.
    house_rules: bool
    #: Any schema that torch parses is taken, with types, names and mutations that ATen has no use for.
    takes_any_schema: bool
    #: Every operator has the tag `pt2_compliant_tag`, whether or not its entry gives it.
    always_pt2_compliant: bool
    #: An operator that mutates must have a functional variant, which is named `*_functional` beside a mutable one.
    needs_functional_variant: bool
    #: The written variants decide which ones are generated, and `autogen` must agree. Otherwise `autogen` decides.
    infers_generated_variants: bool
    #: Generated kernels are in `at::native`. A library's stay out of it, where another's could have the same name.
    generates_into_at_native: bool
    #: A view must have a `_copy` twin, whose kernel is generated, and a form that functionalization can replay.
    views_have_copies: bool
    #: An operator may be a ufunc. The loops of a ufunc are compiled with PyTorch.
    allows_ufuncs: bool
    #: Our code tells autograd of mutations. For ATen's operators, the kernels of PyTorch's autograd generator do.
    tracks_mutations: bool
    #: A returned argument is the first one if that is mutable, and otherwise among the last, as torch's boxing assumes.
    returns_follow_from_types: bool
    #: A default in C++ is what torch reads from the schema. ATen's kernels expect `int[2] stride=1` as a list of one.
    has_exact_cpp_defaults: bool
    #: The linker checks that operators which share a kernel return one type. For ATen, PyTorch's own build does.
    claims_plain_kernels: bool


ATEN = Conventions(
    special_treatment=True,
    owns_returned_strings=False,
    mutated_results_last=True,
    out_variant_updates_inputs=False,
    house_rules=True,
    takes_any_schema=False,
    always_pt2_compliant=True,
    needs_functional_variant=True,
    infers_generated_variants=True,
    generates_into_at_native=True,
    views_have_copies=True,
    allows_ufuncs=True,
    tracks_mutations=False,
    returns_follow_from_types=True,
    has_exact_cpp_defaults=False,
    claims_plain_kernels=False,
)
CUSTOM = Conventions(
    special_treatment=False,
    owns_returned_strings=True,
    mutated_results_last=False,
    out_variant_updates_inputs=True,
    house_rules=False,
    takes_any_schema=True,
    always_pt2_compliant=False,
    needs_functional_variant=False,
    infers_generated_variants=False,
    generates_into_at_native=False,
    views_have_copies=False,
    allows_ufuncs=False,
    tracks_mutations=True,
    returns_follow_from_types=False,
    has_exact_cpp_defaults=True,
    claims_plain_kernels=True,
)


def conventions_of(namespace: str) -> Conventions:
    return ATEN if namespace == "aten" else CUSTOM
