"""Running opforge and other programs."""

import contextlib
import io
import json
import os
import subprocess
import sys
from typing import NamedTuple

from opforge import cli

#: How many seconds a program may run before its test fails. The longest compiles take a few minutes.
TIME_LIMIT = 1800


class Result(NamedTuple):
    """A finished command's exit status, standard output and standard error."""

    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def opforge(*arguments):
    """Runs an opforge command in this process."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = cli.main([str(argument) for argument in arguments])
    return Result(status, out.getvalue(), err.getvalue())


def generate(*arguments):
    """Runs `opforge generate`, which must succeed, and returns its JSON summary."""
    result = opforge("generate", *arguments, "--json")
    assert result.status == 0, result.err
    return result.json


def errors(*arguments):
    """Runs `opforge check`, which must refuse the input, and returns the errors in its JSON report."""
    result = opforge("check", *arguments, "--json")
    assert result.status == 1, result.err
    return [diagnostic for diagnostic in result.json["diagnostics"] if diagnostic["severity"] == "error"]


def run(*command, cwd=None, stdin_text=None, **environment):
    """Runs a program, with the other keyword arguments added to its environment."""
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=os.environ | environment,
        input=stdin_text,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=TIME_LIMIT,
    )
    return Result(done.returncode, done.stdout, done.stderr)


def output_of(*command, **options):
    """Runs a program, which must succeed, and returns its standard output. The options are those of `run`."""
    result = run(*command, **options)
    assert result.status == 0, result.out + result.err
    return result.out


def spawn(module, *arguments, **options):
    """Runs `python -m module` in a process of its own. The options are those of `run`."""
    return run(sys.executable, "-m", module, *arguments, **options)
