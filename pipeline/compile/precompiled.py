"""Precompiled headers, and the digests that stand for them in ccache's keys.

ccache never sees a precompiled header, whose bytes differ from build to build. It sees a digest of the header's inputs
instead. So objects can be looked up before the header exists, and a build of hits alone never makes it.
"""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from ..base import digest
from ..base.digest import Digest
from .build_folder import BuildFolder
from .toolchain import Compiler, digest_of_words, run_tool


class PrecompiledHeader(NamedTuple):
    """A prelude that the job precompiles. The names are relative to the build folder."""

    prelude: str
    #: The name of the file that the compiler makes of the prelude.
    output: str
    #: The digest of the files that the prelude includes and of the macros that it leaves defined.
    inputs_digest: Digest


class _Inputs(NamedTuple):
    """What the preprocessor reports about a prelude."""

    files: list[str]
    macros_digest: Digest


def precompiled_headers(
    folder: BuildFolder, compiler: Compiler, compiler_digest: Digest
) -> dict[str, PrecompiledHeader]:
    """Returns the headers that the job needs, by prelude. The preludes and the folder's links must be in place.

    A prelude that does not preprocess is left out, and its sources are compiled without it.
    """
    if folder.job.launcher:
        return {}  # A launcher's other machines cannot use a precompiled header.
    preludes = {translation_unit.prelude for translation_unit in folder.job.translation_units} - {""}
    suffix = "pch" if compiler.is_clang else "gch"
    headers = {}
    for prelude in sorted(preludes):
        inputs_digest = _prelude_digest(prelude, folder, compiler, compiler_digest)
        if inputs_digest is not None:
            headers[prelude] = PrecompiledHeader(prelude, f"{prelude}.{suffix}", inputs_digest)
    return headers


def _prelude_digest(prelude: str, folder: BuildFolder, compiler: Compiler, compiler_digest: Digest) -> Digest | None:
    """Returns the digest of the prelude's files and macros, or None if it does not preprocess.

    The preprocessor's report is saved beside the prelude. It is still true while the compiler, the flags and the files
    that it lists are unchanged, and the checksum that is saved with it covers those three.
    """
    saved_report = (folder.path / prelude).with_suffix(".json")
    command_digest = digest_of_words(compiler_digest, *folder.flags())
    try:
        files, macros_digest, checksum = json.loads(saved_report.read_bytes())
        inputs_digest = _digest_of_inputs(_Inputs(files, macros_digest), folder.path)
        if checksum == digest_of_words(command_digest, inputs_digest):
            return inputs_digest
    except (OSError, ValueError, TypeError):
        pass  # The report is missing or damaged, or lists a file that has gone.

    inputs = _preprocess(prelude, folder, compiler)
    if inputs is None:
        return None
    inputs_digest = _digest_of_inputs(inputs, folder.path)
    checksum = digest_of_words(command_digest, inputs_digest)
    folder.write(saved_report.name, json.dumps([inputs.files, inputs.macros_digest, checksum]))
    return inputs_digest


def _preprocess(prelude: str, folder: BuildFolder, compiler: Compiler) -> _Inputs | None:
    # The compiler prints both the macros (-dM) and a make rule with the included files (-MD) on its standard output.
    command = [*compiler.command, *folder.flags(), "-E", "-dM", "-MD", "-MF", "-", "-xc++", prelude]
    result = run_tool(command, cwd=folder.path)
    if result.returncode != 0:
        return None
    macros = []
    rule_lines = []
    for line in result.stdout.splitlines():
        if line.startswith("#define"):
            macros.append(line)
        else:
            rule_lines.append(line.removesuffix("\\"))
    return _Inputs(_prerequisites(" ".join(rule_lines)), digest_of_words(*sorted(macros)))


def _prerequisites(make_rule: str) -> list[str]:
    """Returns the files after a rule's target. A rule escapes a space or `#` with a backslash, and doubles a `$`."""
    words = re.findall(r"(?:\\ |\S)+", make_rule)
    return [re.sub(r"\\(?=[ #])|\$(?=\$)", "", word) for word in words[1:]]


def _digest_of_inputs(inputs: _Inputs, folder: Path) -> Digest:
    digests = [inputs.macros_digest]
    for name in inputs.files:
        with open(os.path.join(folder, name), "rb", buffering=0) as file:
            digests.append(digest.of_bytes(file.read()))
    return digest_of_words(*digests)
