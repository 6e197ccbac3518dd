"""The conventions that PyTorch keeps for the entries of its own operators. They do not bind custom operators."""

import re

from ..base.diagnostics import Problems
from ..model.operator import DEFAULT_KERNEL_NAMESPACE, Kernel, Operator, default_kernel_name
from ..profiles.profile import EXPLICIT, IMPLICIT, Profile

_WORD_STARTS_WITH_RAND = re.compile(r"(?:^|[_.])rand")


def check_house_rules(
    operator: Operator, kernels: dict[str, Kernel], profile: Profile, problems: Problems, *, has_table: bool
) -> None:
    if operator.device_check and profile.operators.need_no_device_check.includes(operator.label):
        message = "a _foreach operator serves tensors on several devices"
        problems.error(message, operator.place_of("device_check"), "add 'device_check: NoCheck'")
    if "nondeterministic_seeded" not in operator.tags and _looks_random(operator, profile):
        message = f"'{operator.label}' looks random (by 'rand', 'dropout' or a Generator), and lacks the tag for that"
        problems.error(message, operator.place, "add 'tags: nondeterministic_seeded'")
    if list(kernels) == [IMPLICIT]:
        if has_table:
            _check_table_is_needed(operator, kernels[IMPLICIT], problems)
        elif _is_factory(operator, profile):
            message = f"the factory '{operator.label}' needs a dispatch table, so that it is not decomposed"
            fix = f"add 'dispatch: {{{EXPLICIT}: {default_kernel_name(operator.schema)}}}'"
            problems.error(message, operator.place, fix)


def _looks_random(operator: Operator, profile: Profile) -> bool:
    label = operator.label
    if "Generator" in [argument.type.base for argument in operator.schema.inputs]:
        return True
    names = " ".join([label] + [argument.name for argument in operator.schema.arguments])
    drops_out = "dropout" in names and "backward" not in label
    if drops_out or _WORD_STARTS_WITH_RAND.search(label):
        return not profile.operators.unseeded.includes(label)
    return False


def _check_table_is_needed(operator: Operator, kernel: Kernel, problems: Problems) -> None:
    """Reports a table whose only kernel is one that an entry without a table gets too."""
    if kernel.namespace != DEFAULT_KERNEL_NAMESPACE or kernel.symint or operator.delegate:
        return
    default_name = default_kernel_name(operator.schema)
    if kernel.name == default_name:
        fix = "delete the table"
    else:
        fix = f"call the kernel '{default_name}', and delete the table"
    problems.error(f"a dispatch table with only {IMPLICIT} is unnecessary", operator.place_of("dispatch"), fix)


def _is_factory(operator: Operator, profile: Profile) -> bool:
    schema = operator.schema
    if schema.options and not any(argument.is_tensor for argument in schema.inputs):
        return True
    return profile.operators.tensor_factories.includes(operator.label)
