"""The command line."""

import gc
import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

from .receipt import has_nothing_to_do

_INTERRUPTED = 130
_BROKEN_PIPE = 141


def main(arguments: Sequence[str]) -> int:
    """Runs a command and returns its status: 0 for success, 1 for bad input or a failed compile, 2 for bad usage."""
    started = time.perf_counter()
    try:
        if arguments and arguments[0] == "generate" and has_nothing_to_do(arguments[1:]):
            seconds = time.perf_counter() - started
            print(f"0 families rendered, 0 files written, 0 removed, keys affected: none, {seconds:.2f} s")
            return 0
        from .dispatch import run_command

        return run_command(arguments)
    except KeyboardInterrupt:
        print("opforge: interrupted", file=sys.stderr)
        return _INTERRUPTED
    except MemoryError:
        print("opforge: error: out of memory", file=sys.stderr)
        return 1


def run() -> None:
    """The entry point of the `opforge` program."""
    # A run makes many objects and few cycles, so the collector's passes would free nothing. `watch` collects by hand.
    gc.disable()
    # Python has no stream for a descriptor that was closed when it started.
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    # File names need not be text in this locale.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
        sys.stderr.flush()
    except BrokenPipeError:
        status = _BROKEN_PIPE
    except OSError as error:
        status = 1
        with suppress(OSError):
            print(f"opforge: error: {_describe(error)}", file=sys.stderr, flush=True)
    # Tearing the interpreter down would add a tenth to a short run.
    os._exit(status)


def _describe(error: OSError) -> str:
    """Words a fault in the program's surroundings, which no command has reported at a place."""
    try:
        os.getcwd()
    except FileNotFoundError:
        return "the working folder no longer exists"
    if error.filename is None:
        return f"cannot go on, or cannot print the result: {error.strerror}"
    return f"{error.filename}: {error.strerror}"
