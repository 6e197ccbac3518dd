"""What each task does, and the line that it prints. Under `doit -n` this runs in any of doit's workers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from doit.exceptions import TaskFailed
from doit.task import Task

from ..base.diagnostics import Failure
from ..base.wording import counted
from ..build.run import Run, Summary
from ..cli.report import print_failure, print_summary
from ..store.history import SHARED, save_last_run
from .note import Note, Outcome, note_of
from .session import Session, collector_paused

if TYPE_CHECKING:
    from ..build.draft import Draft
    from ..compile.report import CompileReport

#: Does the work of one task, and may raise Failure.
Step = Callable[[Session, Note], Outcome]


def perform(session: Session, step: Step, task: Task) -> dict[str, str] | TaskFailed | None:
    """The action of every task. doit saves what it returns, and `result_dep` in a user's task compares that."""
    note = note_of(task)
    if note.is_unwanted:
        return None
    with session.lock, collector_paused():
        try:
            session.catch_up()
            session.run.started = note.started
            note.outcome = step(session, note)
            return {"inputs": session.run.inputs.fingerprint}
        except Failure as failure:
            if not note.leaves_link_errors and failure.diagnostics not in session.printed_errors:
                session.printed_errors.add(failure.diagnostics)
                print_failure(failure, as_json=session.wants_json())
            return TaskFailed("opforge has reported an error")


def _say(run: Run, note: Note, line: str) -> None:
    if not note.is_quiet and not run.settings.json:
        print(f"{note.prefix}{note.name}: {line}", flush=True)


# The first three stages.


def parse(session: Session, note: Note) -> Outcome:
    return _run_stage(session.run, note, lambda: session.run.stages.parse(), _describe_parsed)


def group(session: Session, note: Note) -> Outcome:
    return _run_stage(session.run, note, lambda: session.run.stages.group(), _describe_grouped)


def index(session: Session, note: Note) -> Outcome:
    return _run_stage(session.run, note, lambda: session.run.stages.index(), _describe_indexed)


def _run_stage(
    run: Run, note: Note, stage: Callable[[], Sequence[Draft[Any]]], describe: Callable[[list[Draft[Any]]], str]
) -> Outcome:
    families = []
    if not run.is_planned():
        with run.timed(note.name):
            families = [draft for draft in stage() if draft.value is not None]
    _say(run, note, describe(families) if families else "nothing to do, since every family is rendered already")
    return Outcome(run.timings[note.name])


def _describe_parsed(families: list[Draft[Any]]) -> str:
    entries = sum(len(draft.unit.entries) for draft in families)
    return f"{counted(entries, 'entry', 'entries')} of {_counted_families(families)} parsed"


def _describe_grouped(families: list[Draft[Any]]) -> str:
    return f"the variants of {_counted_families(families)} grouped"


def _describe_indexed(families: list[Draft[Any]]) -> str:
    return f"the kernels of {_counted_families(families)} indexed"


def _counted_families(families: list[Draft[Any]]) -> str:
    return counted(len(families), "family", "families")


# Writing.


def emit(session: Session, note: Note, key: str | None) -> Outcome:
    run = session.run
    written_before, was_planned = set(run.summary().written), run.is_planned()
    with run.timed(note.name):
        run.emit([key])
        late_keys = session.keys_written_with([key]) - {key}
        if late_keys:
            run.emit(late_keys)
    if not was_planned:
        # The history describes the plan, which is saved now, and `generate` may never follow.
        with run.locked():
            save_last_run(run.folder, run.history())
    summary = run.summary()
    written = [path for path in summary.written if path not in written_before]
    _say(run, note, f"{counted(len(written), 'file')} written")
    return Outcome(run.timings[note.name], generated=summary._replace(written=written))


def generate(session: Session, note: Note) -> Outcome:
    """Writes whatever has fallen behind since the `emit` tasks ran, and removes what is no longer produced."""
    run = session.run
    if not note.is_fresh or not run.is_planned():
        run.emit()
        run.finish()
    earlier = [outcome.generated for outcome in note.earlier.values() if outcome.generated]
    summary = _merged_summary(run.summary(), earlier)
    if summary.written != run.summary().written:
        _save_history_of_all_workers(run, note, summary)
    if not note.is_quiet:
        print_summary(summary, as_json=run.settings.json)
    return Outcome(generated=summary)


def _merged_summary(last: Summary, earlier: Iterable[Summary]) -> Summary:
    """Adds to a run's summary what other workers did, or the same one before an input changed."""
    summaries = [last, *earlier]
    return last._replace(
        # Each worker that needs the families renders all of them.
        rendered=max(summary.rendered for summary in summaries),
        written=sorted({path for summary in summaries for path in summary.written}),
        keys=sorted({key for summary in summaries for key in summary.keys}),
        warnings=list(dict.fromkeys(warning for summary in summaries for warning in summary.warnings)),
    )


def _save_history_of_all_workers(run: Run, note: Note, summary: Summary) -> None:
    """`Run.finish` saves only what its own process did, and `opforge graph` shows every task."""
    timings = {name: outcome.seconds for name, outcome in note.earlier.items()}
    keys, paths = run.state.keys(), set(summary.written)
    written = {key or SHARED: len(paths.intersection(run.state.paths(key))) for key in keys}
    with run.locked():
        history = run.history()
        history = history._replace(timings=history.timings | timings, rendered=summary.rendered, written=written)
        save_last_run(run.folder, history)


# Compiling.


def compile_key(session: Session, note: Note, key: str | None) -> Outcome:
    from ..compile.run import compile_objects

    run = session.run
    report = compile_objects(run, key)
    line = f"{counted(len(report.compiled), 'file')} compiled, {len(report.cached)} from the cache"
    _say(run, note, f"{line}, {len(report.up_to_date)} up to date")
    return Outcome(compiled=report)


def link(session: Session, note: Note) -> Outcome:
    from ..cli.compile import print_compile_report
    from ..compile.run import build_library

    run = session.run
    report = build_library(run)
    for outcome in note.earlier.values():
        if outcome.compiled is not None:
            _add_earlier_report(report, outcome.compiled)
    # The JSON object of `compile` holds the fields of `generate`, as the command's does.
    generating = note.earlier.get("generate") if run.settings.json else None
    print_compile_report(run, report, generating.generated if generating else None)
    return Outcome(compiled=report)


def _add_earlier_report(report: CompileReport, earlier: CompileReport) -> None:
    """What a key's task has built is up to date by the time of linking, and has to count as built."""
    compiled = {*report.compiled, *earlier.compiled}
    cached = {*report.cached, *earlier.cached} - compiled
    report.compiled, report.cached = sorted(compiled), sorted(cached)
    report.up_to_date = [source for source in report.up_to_date if source not in compiled and source not in cached]
    if report.precompiled_header != "compiled" and earlier.precompiled_header:
        report.precompiled_header = earlier.precompiled_header
    report.diagnostics += [diagnostic for diagnostic in earlier.diagnostics if diagnostic not in report.diagnostics]
    report.kept = sorted({*report.kept, *earlier.kept})
    report.output += earlier.output
