"""Calls a command, and turns its failure into a report and a status.

Each command is a module with `main(arguments) -> status`, which is imported only when it is called.
"""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from ..base.diagnostics import Diagnostic, Failure, UsageError, nearest
from .commands import COMMANDS, WITHOUT_SHARED_OPTIONS


def run_command(arguments: Sequence[str]) -> int:
    try:
        return _dispatch(arguments)
    except Failure as failure:
        from .report import print_failure

        print_failure(failure, as_json=_wants_json(arguments))
        return failure.status


def _wants_json(arguments: Sequence[str]) -> bool:
    """A command may fail before it has its settings, so this looks at its arguments and at the configuration itself."""
    from ..system.recorder import Recorder
    from .configuration import find_configuration

    if "--json" in arguments:
        return True
    if arguments[0] not in COMMANDS.keys() - WITHOUT_SHARED_OPTIONS:
        return False
    try:
        return bool(find_configuration(Recorder()).values.get("json"))
    except Failure:
        return False


def _usage() -> str:
    commands = "".join(f"  {name:15}{purpose}\n" for name, purpose in COMMANDS.items())
    options = "  --version      print the version\n  --cmake-dir    print the folder of the CMake module\n"
    return f"usage: opforge COMMAND [OPTIONS]\n\n{commands}\n{options}\nopforge COMMAND --help lists its options."


def _dispatch(arguments: Sequence[str]) -> int:
    if not arguments or not arguments[0]:
        print(_usage(), file=sys.stderr)
        return UsageError.status
    command = arguments[0]
    if command in COMMANDS:
        module = import_module(f"{__package__}.{command.replace('-', '_')}")
        return int(module.main(arguments[1:]))
    if command == "--version":
        from importlib.metadata import version

        print("opforge", version("opforge"))
    elif command == "--cmake-dir":
        from ..system.packages import code_folder
        from ..system.paths import with_slashes

        print(with_slashes(os.path.abspath(os.path.join(code_folder(), "cmake"))))
    elif command in ("-h", "--help", "help"):
        print(_usage())
    else:
        fix = nearest(command, [*COMMANDS, "--version", "--cmake-dir", "--help"], "see opforge --help")
        raise UsageError(Diagnostic(f"unknown command '{command}'", None, fix))
    return 0
