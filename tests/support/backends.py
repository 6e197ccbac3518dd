"""Writing a backend's file in the working folder, and reading what opforge makes of it."""

import re
import textwrap
from pathlib import Path

from support import interface_diff
from support.commands import generate, opforge
from support.files import write

HEAD = "backend: PrivateUse1\ncpp_namespace: toy\n"


def backend(body, head=HEAD):
    """Writes backend.yaml, and returns its path."""
    return write(Path("backend.yaml"), head + textwrap.dedent(body).lstrip("\n"))


def registrations():
    """Maps each `namespace key operator` under out/ to its facts: the kernels it reaches, its checks and its guard."""
    interface_diff.read_once.cache_clear()
    return interface_diff.registrations(Path("out"), [])


def generate_backend(body, *arguments, head=HEAD):
    """Generates this backend into out/, and returns its registrations."""
    generate("--backend", backend(body, head), "--out", "out", *arguments)
    return registrations()


def diagnostics(body, *arguments, severity="error"):
    """Checks this backend, and returns each diagnostic of that severity as `line:column: message | fix`."""
    result = opforge("check", "--backend", backend(body), *arguments, "--json")
    reported = result.json["diagnostics"]
    has_errors = any(diagnostic["severity"] == "error" for diagnostic in reported)
    assert result.status == (1 if has_errors else 0)
    return [
        "{line}:{column}: {message} | {fix}".format(**diagnostic)
        for diagnostic in reported
        if diagnostic["severity"] == severity
    ]


def wrapper(name):
    """Returns the C++ definition of one wrapper under out/."""
    text = "".join(path.read_text() for path in Path("out").glob("Register*.cpp"))
    return re.search(rf"^\S[^\n]* wrapper_{name}\(.*?^}}", text, re.M | re.S)[0]
