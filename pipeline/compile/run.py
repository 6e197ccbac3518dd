"""The compile step, for the command, the doit task, `watch` and `explain`."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..base.diagnostics import Diagnostic, Failure, Place, fail
from ..build.run import Build, Summary
from ..build.settings import RECORDS_SHARE
from ..cli.report import conclude, counted, summary_facts, summary_line
from ..store import manifest
from . import library, objects, undefined
from .choice import Choice
from .engine import CompilerErrors, Engine, locked
from .plan import Report, build_folder
from .toolchain import Compiler, find_compiler, find_torch

# See templates/compile/left_to_stock.h.
_WRAP = "-Wl,--wrap=_ZNR5torch7Library5_implEPKcONS_11CppFunctionENS_17_RegisterOrVerifyE"
_LEFT_TO_STOCK = 'extern "C" const char opforge_left_to_stock[] = " {} ";\n'


def compile_library(build: Build, generated: Summary | None = None) -> Report:
    """Builds the library, and prints the report: after that of generating, if that is not printed yet."""
    report = build_library(build)
    sys.stderr.write(report.output)
    out = Path(build.settings.out).resolve()

    def shown(paths: list[Path]) -> list[str]:
        return [str(path.relative_to(out)) if path.is_relative_to(out) else os.path.relpath(path) for path in paths]

    seconds = time.perf_counter() - build.started
    header = f", precompiled header {'restored' if report.precompiled_header == 'cached' else 'built'}"
    lines = [
        *([summary_line(generated)] if generated else ()),
        *(f"compiled {name}" for name in shown(report.compiled)),
        f"{counted(len(report.compiled), 'file')} compiled, {len(report.cached)} from the cache, "
        f"{len(report.up_to_date)} up to date{header if report.precompiled_header else ''}, {seconds:.2f} s",
        f"library: {report.library}",
    ]
    facts = (summary_facts(generated) if generated else {}) | {
        "compiled": shown(report.compiled),
        "cached": shown(report.cached),
        "up_to_date": shown(report.up_to_date),
        "precompiled_header": report.precompiled_header,
        "library": str(report.library),
        "seconds": seconds,
    }
    diagnostics = [*(generated.warnings if generated else ()), *report.diagnostics]
    conclude("\n".join(lines), diagnostics, build.settings.json, **facts)
    return report


@contextmanager
def _holding(build: Build) -> Iterator[int]:
    """Keeps other runs out of the output folder, with the outputs as this build's inputs give them."""
    try:
        build.lock()
        if manifest.warnings_if_fresh(build.settings, build.inputs.fingerprint) is None:
            build.emit()
            build.finish()
        with locked(build_folder(Path(build.settings.out).resolve())) as lock:
            yield lock
    except OSError as error:
        raise fail(f"cannot compile: {error.strerror}", Place(str(error.filename or build.settings.out))) from None
    finally:
        build.close()


def build_library(build: Build) -> Report:
    """Prints nothing. Raises Failure, and then leaves the previous library in place."""
    torch, compiler = find_torch(), find_compiler()
    choice = Choice(build, torch)
    report = Report(choice.library, diagnostics=list(choice.notes))
    with _holding(build) as lock:
        library.check_replaceable(report.library)
        engine = Engine(choice.plan(), torch, compiler, lock)
        try:
            engine.build(report)
            _link(choice, engine, compiler, report)
        except CompilerErrors as errors:
            explained = (choice.origins.explain(source, printed) for source, printed in errors.outputs.items())
            raise Failure(*report.diagnostics, *explained) from None
        except Failure as failure:
            raise Failure(*report.diagnostics, *failure.diagnostics) from None
        if report.compiled:
            objects.trim(engine.plan.cache, int(build.settings.cache_size * (1 - RECORDS_SHARE)))
    return report


def _link(choice: Choice, engine: Engine, compiler: Compiler, report: Report) -> None:
    sources = {engine.object_of(unit): unit.source for unit in engine.plan.units}
    inputs, difference = [*map(str, sorted(sources)), *choice.prebuilt], choice.difference
    if not inputs:
        raise fail("there is nothing to compile", fix="add an operator, or give --sources")
    misfits = {(key, label) for key in choice.keys for label in (difference.misfits if difference else ())}

    def attempt(verdict: undefined.Verdict) -> library.Outcome:
        if difference is None:
            return library.link(compiler, choice.torch, inputs, report.library)
        stand_ins = [f"-Wl,--defsym={symbol}=opforge_not_exported" for symbol in verdict.hidden]
        listed = " ".join(f"{key}:{label}" for key, label in sorted(verdict.left_to_stock | misfits))
        extra = [_WRAP, *stand_ins, "-xc++", "-", "-xnone"]
        return library.link(compiler, choice.torch, inputs + extra, report.library, _LEFT_TO_STOCK.format(listed))

    outcome = attempt(undefined.Verdict())
    if outcome.undefined:
        verdict = undefined.judge(outcome.undefined, sources, choice.origins, difference)
        if verdict.errors:
            raise Failure(*verdict.errors)
        outcome = attempt(verdict)
        operators = ", ".join(sorted(f"{label} ({key})" for key, label in verdict.left_to_stock))
        hidden = ", ".join(sorted(set(verdict.hidden.values())))
        report.note(f"the wheel does not export {hidden}, so the stock kernel stays for {operators}")
    if not outcome.linked:
        raise Failure(Diagnostic(f"the library did not link\n{library.demangled(outcome.output).rstrip()}"))
    report.output += outcome.output
