"""What the tests of out-of-tree backends share."""

import re
import textwrap
from pathlib import Path

from support import interface_diff
from support.commands import generate, opforge
from support.files import write

HEAD = "backend: PrivateUse1\ncpp_namespace: toy\n"


def backend(body, head=HEAD):
    return write(Path("backend.yaml"), head + textwrap.dedent(body).lstrip("\n"))


def registered(out="out"):
    """The facts about each `namespace key operator`: the kernels it reaches, its checks and its guard."""
    interface_diff.read_once.cache_clear()
    return interface_diff.registrations(Path(out), [])


def generated(body, *arguments, head=HEAD):
    generate("--backend", backend(body, head), "--out", "out", *arguments)
    return registered()


def diagnostics(body, *arguments, head=HEAD, severity="error"):
    """Each as `line:column: message | fix`."""
    result = opforge("check", "--backend", backend(body, head), *arguments, "--json")
    found = result.json["diagnostics"]
    assert result.status == any(d["severity"] == "error" for d in found)
    return [f"{d['line']}:{d['column']}: {d['message']} | {d['fix']}" for d in found if d["severity"] == severity]


def wrapper(name, out="out"):
    """The definition of one wrapper."""
    text = "".join(path.read_text() for path in Path(out).glob("Register*.cpp"))
    return re.search(rf"^\S[^\n]* wrapper_{name}\(.*?^}}", text, re.M | re.S)[0]
