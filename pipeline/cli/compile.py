"""opforge compile"""

import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from ..base.wording import counted
from ..build.run import Run, Summary
from ..compile.report import CompileReport
from ..compile.run import build_library, require_linux_to_compile
from .options import CHECK_OPTIONS, COMPILE_OPTIONS, INPUT_OPTIONS, RUN_OPTIONS
from .parser import Parser
from .report import print_result, summary_fields, summary_line

#: The summary's word for each state of `CompileReport.precompiled_header`.
_HEADER_STATES = {"cached": "restored", "compiled": "built"}


def main(arguments: Sequence[str]) -> int:
    parser = Parser("compile", INPUT_OPTIONS, RUN_OPTIONS, CHECK_OPTIONS, COMPILE_OPTIONS)
    values = parser.read(arguments)
    require_linux_to_compile()
    run = parser.start_run(values)
    compile_and_report(run, run.generate())
    return 0


def compile_and_report(run: Run, generated: Summary | None = None) -> CompileReport:
    """Builds the library and prints the report. `generated` is the summary of generating, unless that is printed."""
    report = build_library(run)
    print_compile_report(run, report, generated)
    return report


def print_compile_report(run: Run, report: CompileReport, generated: Summary | None = None) -> None:
    sys.stderr.write(report.output)
    out = Path(run.settings.out).resolve()
    seconds = time.perf_counter() - run.started
    compiled = _shown(report.compiled, out)
    lines = [f"compiled {name}" for name in compiled]
    lines += [_totals_line(report, seconds), f"library: {report.library}"]
    fields: dict[str, object] = {
        "compiled": compiled,
        "cached": _shown(report.cached, out),
        "up_to_date": _shown(report.up_to_date, out),
        "kept": _shown(report.kept, out),
        "precompiled_header": report.precompiled_header,
        "library": str(report.library),
        "seconds": seconds,
    }
    if report.python_module is not None:
        lines.insert(-1, f"Python module: {report.python_module}")
        fields["python_module"] = str(report.python_module)
    diagnostics = report.diagnostics
    if generated is not None:
        lines.insert(0, summary_line(generated))
        fields = summary_fields(generated) | fields
        diagnostics = generated.warnings + diagnostics
    print_result("\n".join(lines), diagnostics, fields, as_json=run.settings.json)


def _totals_line(report: CompileReport, seconds: float) -> str:
    parts = [
        f"{counted(len(report.compiled), 'file')} compiled",
        f"{len(report.cached)} from the cache",
        f"{len(report.up_to_date)} up to date",
    ]
    if report.kept:
        parts.append(f"{len(report.kept)} kept though headers changed")
    if report.precompiled_header:
        parts.append(f"precompiled header {_HEADER_STATES[report.precompiled_header]}")
    parts.append(f"{seconds:.2f} s")
    return ", ".join(parts)


def _shown(sources: list[Path], out: Path) -> list[str]:
    """Returns generated sources by their path in the output folder, and the user's from the current folder."""
    return [os.path.relpath(source, out if source.is_relative_to(out) else os.curdir) for source in sources]
