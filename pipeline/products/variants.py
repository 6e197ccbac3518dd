"""What the generated kernels of a mutation need to know about its variants."""

from ..model.groups import Variants, signature
from ..model.operator import Family, Operator
from ..profiles.profile import Profile


def variants_of(operator: Operator, family: Family, profile: Profile) -> Variants:
    """Returns the operator's variants, itself included. Those of a custom operator need not make a whole `Group`."""
    shared = signature(operator, profile)
    return {other.schema.kind: other for other in family.operators if signature(other, profile) == shared}


def has_meta_kernel(operator: Operator, family: Family) -> bool:
    """Whether the YAML gives the operator a kernel for meta tensors."""
    return bool(operator.structured or operator.delegate or family.kernel(operator, "Meta"))
