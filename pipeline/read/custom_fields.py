"""The fields that only a custom operator's entry has, and the rules for them."""

from typing import NamedTuple

from ..base.diagnostics import Problems, nearest
from ..model.operator import Kernel, Operator
from ..model.outputs import Outputs
from ..model.schema import Schema
from ..profiles.profile import IMPLICIT
from ..syntax.nodes import Fields, describe

CUSTOM_FIELDS = frozenset(["outputs", "autocast", "autograd_checks", "doc"])
AUTOCAST_POLICIES = ("lower_precision", "float32", "promote")


class CustomValues(NamedTuple):
    """What those fields say. `Operator` explains them."""

    outputs: Outputs | None = None
    autocast: str = ""
    autograd_checks: bool = True
    doc: str = ""


def read_custom_fields(fields: Fields, schema: Schema | None) -> CustomValues:
    """`schema` is None if it does not parse."""
    problems = fields.problems
    outputs = None
    if (line := fields.text("outputs")) and schema is not None:
        from .outputs import read_outputs

        outputs = read_outputs(line, schema, problems)
    policy, doc = fields.text("autocast"), fields.text("doc")
    if policy and policy.text not in AUTOCAST_POLICIES:
        fix = nearest(policy.text, AUTOCAST_POLICIES, f"choose from {', '.join(AUTOCAST_POLICIES)}")
        problems.error(f"unknown autocast policy {describe(policy)}", policy.place, fix)
    checks = fields.flag("autograd_checks", default=True)
    return CustomValues(outputs, policy.text if policy else "", checks, doc.text.strip() if doc else "")


def check_custom_fields(operator: Operator, kernels: dict[str, Kernel], problems: Problems) -> None:
    """Reports each of the fields that would have no effect, or a wrong one."""
    schema = operator.schema

    def refuse(field: str, reason: str, fix: str = "remove it") -> None:
        problems.error(f"'{field}' {reason}", operator.place_of(field), fix)

    if operator.outputs and "Meta" in kernels:
        refuse("outputs", "gives the operator a Meta kernel, and it has one already", "keep one of the two")
    elif operator.outputs and operator.implicit:
        refuse("outputs", f"has no effect beside a {IMPLICIT} kernel, which torch.compile traces")
    elif operator.outputs and (schema.is_variadic or operator.manual_registration):
        refuse("outputs", "does not suit an operator that has '...', or that is registered by hand")
    if operator.autocast and schema.written:
        refuse("autocast", "would make the operator write to copies", "put it on a variant that mutates nothing")
    elif operator.autocast and not any(argument.is_tensor for argument in schema.arguments):
        refuse("autocast", "has no tensor to cast")
    elif operator.autocast and any(key.startswith("Autocast") for key in kernels):
        refuse("autocast", "gives the operator its Autocast kernels, and it has one already", "keep one of the two")
    if not operator.autograd_checks and not schema.written:
        refuse("autograd_checks", "has no effect on an operator that mutates nothing")
