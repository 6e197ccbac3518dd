"""Makes an ATen with several times torch's operators, out of renamed copies of torch's own families."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from opforge.build import release
from opforge.model.names import family_of

from .measuring import BIN

YAML = "aten/native/native_functions.yaml"
_ENTRY_START = "- func: "
#: What precedes the name of an operator or of a kernel. A ufunc's inner loops keep their names.
_BEFORE_NAME = re.compile(r"^- func: |^  structured_delegate: |^    (?!Generic|ScalarOnly)[A-Z][\w, ]*: ", re.MULTILINE)
_AUTOGEN = re.compile(r"^  autogen: .*", re.MULTILINE)
_COMMENT = re.compile(r"^ *#.*\n", re.MULTILINE)


def multiplied_operators(factor: int) -> str:
    """Returns the text of a native_functions.yaml with about `factor` times the entries of the installed one."""
    text = Path(release.installed_aten(), "native/native_functions.yaml").read_text(encoding="utf-8")
    entries = [f"{_ENTRY_START}{rest}\n" for rest in _COMMENT.sub("", text).split(_ENTRY_START)[1:]]
    copyable = _copyable(entries)
    wanted = (factor - 1) * len(entries)
    copies: list[str] = []
    while len(copies) < wanted:
        prefix = f"c{len(copies)}x"
        # A family is copied whole or not at all.
        families = {_family(entry) for entry in copyable[: wanted - len(copies)]}
        copies += [_renamed(entry, prefix) for entry in copyable if _family(entry) in families]
    return text + "\n" + "".join(copies)


def _copyable(entries: list[str]) -> list[str]:
    """Returns the entries without the families that are valid only under torch's own names."""
    copies = [_renamed(entry, "c0x") for entry in entries]
    family_by_line = []
    for copy in copies:
        family_by_line += [_family(copy)] * copy.count("\n")
    refused = {family_by_line[line - 1] for line in _lines_with_errors("".join(copies))}
    return [entry for entry, copy in zip(entries, copies, strict=True) if _family(copy) not in refused]


def _lines_with_errors(text: str) -> list[int]:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(release.installed_aten(), Path(folder, "aten"))
        Path(folder, YAML).write_text(text, encoding="utf-8")
        command = [BIN / "opforge", "check", "--aten", "aten", "--cache", "cache", "--json"]
        report = json.loads(subprocess.run(command, cwd=folder, capture_output=True).stdout)
    return [diagnostic["line"] for diagnostic in report["diagnostics"]]


def _renamed(entry: str, prefix: str) -> str:
    entry = _BEFORE_NAME.sub(rf"\g<0>{prefix}", entry)
    return _AUTOGEN.sub(lambda line: re.sub(r"[:,] ", rf"\g<0>{prefix}", line[0]), entry)


def _family(entry: str) -> str:
    name, _, _ = entry.removeprefix(_ENTRY_START).partition("(")
    return family_of(name)
