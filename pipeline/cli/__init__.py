"""The command line. Each command is a module with `run(arguments) -> status`, imported only when it is called."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence

from ..base.diagnostics import Diagnostic, Failure, UsageError, nearest

COMMANDS = {
    "generate": "write the C++ for the inputs, touching only what changed",
    "compile": "generate, then build a shared library",
    "check": "validate the inputs and write no output",
    "show": "show an operator: its schema, variants, kernels and generated code",
    "explain": "say what the next run would regenerate and recompile, and why",
    "coverage": "say how a backend serves each operator",
    "graph": "draw the task graph, with what the last run did",
    "watch": "generate or compile whenever an input is saved",
    "init": "start a library or a backend",
    "clean": "remove the files that opforge wrote",
    "cache": "look after the cache: key, stats, verify, prune",
    "torchgen": "stand in for python -m torchgen.gen",
    "backend-stubs": "stand in for python -m torchgen.gen_backend_stubs",
}


def _usage() -> str:
    commands = "".join(f"  {name:15}{purpose}\n" for name, purpose in COMMANDS.items())
    options = "  --version      print the version\n  --cmake-dir    print the folder of the CMake module\n"
    return f"usage: opforge COMMAND [OPTIONS]\n\n{commands}\n{options}\nopforge COMMAND --help lists its options."


def _dispatch(arguments: Sequence[str]) -> int:
    first = arguments[0] if arguments else ""
    if first in COMMANDS:
        module = __import__(f"{__name__}.{first.replace('-', '_')}", fromlist=["run"])
        return int(module.run(arguments[1:]))
    if first == "--version":
        from importlib.metadata import version

        print("opforge", version("opforge"))
    elif first == "--cmake-dir":
        print(os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "cmake"))
    elif first in ("-h", "--help", "help"):
        print(_usage())
    elif not first:
        print(_usage(), file=sys.stderr)
        return 2
    else:
        fix = nearest(first, [*COMMANDS, "--version", "--cmake-dir", "--help"], "see opforge --help")
        raise UsageError(Diagnostic(f"unknown command '{first}'", None, fix))
    return 0


def main(arguments: Sequence[str]) -> int:
    """Returns the exit status: 0 success, 1 bad input or a failed compile, 2 bad usage."""
    try:
        return _dispatch(arguments)
    except Failure as failure:
        from .report import conclude

        conclude("", failure.diagnostics, "--json" in arguments)
        return failure.status
    except KeyboardInterrupt:
        print("opforge: interrupted", file=sys.stderr)
        return 130
    except MemoryError:
        print("opforge: error: out of memory", file=sys.stderr)
        return 1


def run() -> None:
    # A run makes many objects and few cycles, so the collector's passes would free nothing. `watch` collects by hand.
    gc.disable()
    # File names need not be text in this locale.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
        sys.stderr.flush()
    except BrokenPipeError:
        status = 141
    # Tearing the interpreter down would add a tenth to a short run.
    os._exit(status)
