"""Compiling through opforge-launcher, with the plain compiler as the oracle."""

import sys
from pathlib import Path
from typing import NamedTuple

from support.commands import run

LAUNCHER = Path(sys.executable).with_name("opforge-launcher")


class Launch(NamedTuple):
    is_kept: bool
    #: What the launcher and the compiler printed.
    said: str
    #: The object's bytes, or None if the source did not compile.
    content: bytes | None


def launch(source, *compiler, **environment):
    """Compiles `source` through the launcher. If its object is kept, that must be what the plain compiler gives."""
    output = Path(f"{source}.o")
    arguments = ("-MD", "-MT", output, "-MF", f"{output}.d", "-o", output, "-c", source)
    result = run(LAUNCHER, *compiler, *arguments, OPFORGE_EXPLAIN="1", **environment)
    launched = Launch(
        "opforge-launcher: keeping" in result.err, result.err, None if result.status else output.read_bytes()
    )
    if launched.is_kept and not environment:
        plain = run(*compiler, "-o", "plain.o", "-c", source)
        assert plain.status == 0, f"{source} was kept, and no longer compiles:\n{plain.err}"
        assert Path("plain.o").read_bytes() == launched.content, f"{source} was kept, and differs"
    return launched
