"""Options from doit's variables, such as `out=build`. The user's tasks have variables too, so none is an error."""

import sys
from collections.abc import Collection, Mapping

from doit import get_var

from ..base.diagnostics import Diagnostic
from ..cli.options import OPTIONS, PATHS
from ..cli.resolve import INPUTS


def with_variables(options: Mapping[str, object], prefix: str) -> dict[str, object]:
    """Returns a build's options, overridden by the plain variables and then by those that start with its prefix."""
    given = {name.replace("_", "-"): value for name, value in options.items()}
    for variables in (_variables(""), _variables(prefix)):
        if variables.keys() & INPUTS:
            given = {name: value for name, value in given.items() if name not in INPUTS}
        given |= variables
    return given


def _variables(prefix: str) -> dict[str, object]:
    variables: dict[str, object] = {}
    for option in OPTIONS.values():
        value = get_var(prefix + option.name, get_var(prefix + option.name.replace("-", "_")))
        if value is not None:
            variables[option.name] = value.split(",") if option.kind is PATHS else value
    return variables


def misspelt_variables(prefixes: Collection[str]) -> list[Diagnostic]:
    """Returns a warning for each variable that is one slip of the keyboard away from an option."""
    # doit can be asked for a variable but not for their names, so those come from the program's arguments.
    names = [word.partition("=")[0] for word in sys.argv[1:] if "=" in word]
    options = [prefix + option for prefix in sorted({"", *prefixes}) for option in OPTIONS]
    known = {option.replace("_", "-") for option in options}
    warnings = []
    for name in names:
        if get_var(name) is None or name.replace("_", "-") in known:
            continue
        variants = _less_one_letter(name)
        for option in options:
            if variants & _less_one_letter(option):
                message = f"the variable '{name}' is not an option of opforge"
                warnings.append(Diagnostic(message, None, f"did you mean '{option}'?", "warning"))
                break
    return warnings


def _less_one_letter(name: str) -> set[str]:
    """Returns a name, whole and with each letter left out in turn.

    Two names have one of these in common if a letter was added, dropped, changed or moved.
    """
    plain = name.lower().replace("_", "-")
    return {plain[:position] + plain[position + 1 :] for position in range(len(plain) + 1)}
