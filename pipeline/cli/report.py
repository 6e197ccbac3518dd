"""What a command prints when it ends: text for people, or one JSON object for programs.

The JSON fields are promised to users, so each is written out here and in the commands, never taken from a class.
"""

import json
import os
import sys
from collections.abc import Mapping, Sequence

from ..base.diagnostics import Diagnostic, Failure, Place
from ..base.wording import counted
from ..build.run import Summary

JsonFields = Mapping[str, object]

#: The summary names this many dispatch keys at most, and otherwise counts them.
_MOST_KEYS_NAMED = 4


def print_result(text: str, diagnostics: Sequence[Diagnostic], fields: JsonFields, *, as_json: bool) -> None:
    """Prints the diagnostics on standard error, and then the text or the fields on standard output."""
    print_diagnostics(diagnostics, annotate=not as_json)
    if as_json:
        ok = all(diagnostic.severity != "error" for diagnostic in diagnostics)
        text = json.dumps({"ok": ok, **fields, "diagnostics": [_diagnostic_fields(item) for item in diagnostics]})
    if text:
        print(text, flush=True)


def print_failure(failure: Failure, *, as_json: bool) -> None:
    print_result("", failure.diagnostics, {}, as_json=as_json)


def print_diagnostics(diagnostics: Sequence[Diagnostic], *, annotate: bool = True) -> None:
    """With `annotate`, a run under GitHub Actions also prints each as an annotation on standard output."""
    if not diagnostics:
        return
    from .diagnostic_text import DiagnosticFormatter, github_annotation

    formatter = DiagnosticFormatter()
    for diagnostic in diagnostics:
        sys.stderr.write(formatter.format(diagnostic))
        if annotate and os.environ.get("GITHUB_ACTIONS") == "true":
            sys.stdout.write(github_annotation(diagnostic))


def place_fields(place: Place | None) -> dict[str, object]:
    if place is None:
        return {"path": None, "line": None, "column": None, "width": None}
    return {"path": place.path, "line": place.line, "column": place.column, "width": place.width}


def _diagnostic_fields(diagnostic: Diagnostic) -> JsonFields:
    return {
        "severity": diagnostic.severity,
        "message": diagnostic.message,
        **place_fields(diagnostic.place),
        "fix": diagnostic.fix,
        "related": [{"message": note, **place_fields(place)} for place, note in diagnostic.related],
    }


def summary_line(summary: Summary) -> str:
    keys = ", ".join(summary.keys) if len(summary.keys) <= _MOST_KEYS_NAMED else str(len(summary.keys))
    return (
        f"{counted(summary.rendered, 'family', 'families')} rendered, {counted(len(summary.written), 'file')} written, "
        f"{len(summary.removed)} removed, keys affected: {keys or 'none'}, {summary.seconds:.2f} s"
    )


def summary_fields(summary: Summary) -> dict[str, object]:
    return {
        "rendered": summary.rendered,
        "written": summary.written,
        "removed": summary.removed,
        "keys": summary.keys,
        "seconds": summary.seconds,
    }


def print_summary(summary: Summary, *, as_json: bool) -> None:
    print_result(summary_line(summary), summary.warnings, summary_fields(summary), as_json=as_json)


def show_progress(done: int, total: int) -> None:
    """Shows how far a long rendering is, in one line that overwrites itself. It does so only on a terminal."""
    if total >= 50 and sys.stderr.isatty():
        line = f"rendering families: {done} of {total}" if done < total else ""
        sys.stderr.write(f"\r\033[K{line}")
        sys.stderr.flush()
