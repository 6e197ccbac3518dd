"""opforge import"""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from ..base.diagnostics import Place, Problems, fail
from ..read.cpp_libraries.blocks import Source
from ..read.cpp_libraries.operators import ImportedOperator, import_operators
from ..syntax.text import decode
from .parser import Parser
from .report import print_diagnostics

#: YAML takes such a schema without quotes.
_PLAIN = re.compile(r"\w(?:(?!: | #)[ -~])*")


def main(arguments: Sequence[str]) -> int:
    parser = Parser("import")
    parser.add_argument("files", nargs="+", metavar="FILE", help="a C++ or CUDA source with TORCH_LIBRARY blocks")
    paths = dict.fromkeys(parser.read(arguments).files)
    problems = Problems()
    operators = import_operators([_read(path) for path in paths], problems)
    if not operators:
        problems.error(
            "these files define no operator that can be imported", None, "name the file with the m.def calls"
        )
        problems.raise_errors()
    # Standard output is the YAML alone, so the warnings get no annotations for GitHub there.
    print_diagnostics(list(problems), annotate=False)
    print("\n".join(map(_entry, operators)), end="", flush=True)
    return 0


def _read(path: str) -> Source:
    try:
        return Source(path, decode(path, Path(path).read_bytes(), errors="replace"))
    except OSError as error:
        raise fail(f"cannot read this file: {error.strerror}", Place(path)) from None


def _entry(operator: ImportedOperator) -> str:
    schema = operator.schema if _PLAIN.fullmatch(operator.schema) else json.dumps(operator.schema, ensure_ascii=False)
    lines = [f"- func: {schema}"]
    if operator.tags:
        lines.append(f"  tags: [{', '.join(operator.tags)}]")
    if any("CUDA" in key or "XPU" in key for key in operator.kernels):
        # Under m.impl nothing checked the devices, and such a kernel may well take a tensor on the CPU.
        lines.append("  device_check: NoCheck")
    if re.search(r"Tensor(?:\s*\[\])?\s*(?:\([^()]*)?!", operator.schema):
        # Nor did anything refuse to write to a tensor that requires grad.
        lines.append("  autograd_checks: False")
    # Without the field, an entry would ask for a composite kernel.
    lines.append("  dispatch:" if operator.kernels else "  dispatch: {}")
    lines += [f"    {key}: {kernel}" for key, kernel in operator.kernels.items()]
    return "".join(f"{line}\n" for line in lines)
