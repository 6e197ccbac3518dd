"""opforge-launcher: runs a compiler, unless the object that it would make is there already.

A build starts it for every source, so the path on which an object is kept imports as little as it can.
"""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from ..base import digest
from ..system.depfiles import write_depfile
from ..system.environment import COMPILER_VARIABLES
from .command_line import CompileCommand, NotUnderstood, parse
from .flags import is_verifying
from .notes import SUFFIX, Note, read_note, review, write_note

_USAGE = """\
usage: opforge-launcher [ccache|sccache] COMPILER ARGUMENT...

Runs the compiler, unless generated headers have changed only in declarations that the source cannot name.
With CMake: -DCMAKE_CXX_COMPILER_LAUNCHER=opforge-launcher

  OPFORGE_EXPLAIN=1     say of each source why it is compiled, or that it is kept
  OPFORGE_VERIFY=1      compile anyway, and report each object that would have been kept and differs
  OPFORGE_KEEP_DEBUG=1  also keep objects that have debug information, whose line numbers then go stale
"""


def run() -> None:
    status = main(sys.argv[1:])
    sys.stdout.flush()
    os._exit(status)  # This spares the interpreter's shutdown.


def main(arguments: Sequence[str]) -> int:
    if not arguments or arguments[0] in ("-h", "--help"):
        print(_USAGE, end="", file=sys.stdout if arguments else sys.stderr)
        return 0 if arguments else 2
    if sys.platform != "linux":
        print("opforge-launcher: error: it needs Linux; run the compiler without it", file=sys.stderr)
        return 2
    try:
        return _launch(arguments)
    except OSError as error:
        print(f"opforge-launcher: error: {error.filename or arguments[0]}: {error.strerror}", file=sys.stderr)
        return 1


def _launch(arguments: Sequence[str]) -> int:
    try:
        command = parse(arguments)
    except NotUnderstood as reason:
        _explain(f"compiling, because {reason}")
        os.execvp(arguments[0], list(arguments))
    variables = [os.environ.get(name, "") for name in ("PATH", *COMPILER_VARIABLES)]
    command_digest = digest.of_text("\0".join([os.getcwd(), *variables, *arguments]))
    note = read_note(command.output)
    verdict = review(note) if note and note.command == command_digest else "it was not last compiled by this command"
    if isinstance(verdict, Note):
        _explain(f"keeping {command.source}")
        if not is_verifying():
            _keep(command, verdict)
            return 0
    else:
        _explain(f"compiling {command.source}, because {verdict}")

    from .noting import compile_and_note

    with suppress(FileNotFoundError):
        os.unlink(command.output + SUFFIX)
    return compile_and_note(arguments, command, command_digest, verifies=isinstance(verdict, Note))


def _keep(command: CompileCommand, note: Note) -> None:
    """Leaves the object and its depfile as a build expects them after a compile."""
    if command.depfile:
        write_depfile(command.depfile, command.target, note.inputs[:-1], phony_rules=command.has_phony_rules)
    os.utime(command.output)
    write_note(command.output, note)


def _explain(sentence: str) -> None:
    if os.environ.get("OPFORGE_EXPLAIN") == "1":
        print(f"opforge-launcher: {sentence}", file=sys.stderr, flush=True)
