"""opforge explain"""

from collections.abc import Sequence

from ..base.wording import counted
from ..inspect.changes import Change
from ..inspect.forecast import Forecast, forecast
from ..inspect.recompiles import TENSOR_BODY, CoreChange, Recompiles, recompiles
from .options import CHECK_OPTIONS, COMPILE_OPTIONS, INPUT_OPTIONS, RUN_OPTIONS
from .parser import Parser
from .report import JsonFields, place_fields, print_result

#: Without `--all`, a section lists this many rows at most.
_MOST_ROWS = 25
#: A longer path pushes only its own reason to the right.
_WIDEST_COLUMN = 60

#: What a row is about, and a remark on it.
_Row = tuple[str, str]


def main(arguments: Sequence[str]) -> int:
    parser = Parser("explain", INPUT_OPTIONS, RUN_OPTIONS, CHECK_OPTIONS, COMPILE_OPTIONS)
    parser.add_argument("--all", action="store_true", help=f"list every file, not only the first {_MOST_ROWS}")
    parser.add_argument("--build", metavar="DIR", help="the folder of a build that uses opforge-launcher")
    values = parser.read(arguments)
    run = parser.start_run(values)
    generating = forecast(run)
    compiling = recompiles(run, generating, values.build)

    most_rows = None if values.all else _MOST_ROWS
    lines = _generate_lines(generating, run.settings.out, most_rows) + _compile_lines(compiling, most_rows)
    print_result("\n".join(lines), run.summary().warnings, _fields(generating, compiling), as_json=run.settings.json)
    return 0


# Text.


def _generate_lines(generating: Forecast, out: str, most_rows: int | None) -> list[str]:
    changes, families, write, remove = generating
    sections = {
        f"Changed, in {counted(len(families), 'family', 'families')}:": [_change_row(change) for change in changes],
        f"Would write {counted(len(write), 'file')}:": list(write.items()),
        f"Would remove {counted(len(remove), 'file')}:": [(path, "") for path in remove],
    }
    lines = []
    for title, rows in sections.items():
        if rows:
            lines += _section(title, rows, most_rows)
    if not write and not remove:
        lines.append(f"Nothing to regenerate: {out} is up to date.")
    return lines


def _change_row(change: Change) -> _Row:
    if change.place is None:
        return change.what, ""
    return change.what, f"{change.place.path}:{change.place.line}"


def _compile_lines(compiling: Recompiles, most_rows: int | None) -> list[str]:
    count = counted(len(compiling.sources), "source")
    core_change = compiling.core_change
    if core_change is not None:
        lines = [f"Would recompile everything ({count}):", f"  {_why_everything(core_change)}."]
        if core_change.core_header == TENSOR_BODY:
            lines.append("  opforge compile and opforge-launcher keep the objects that name nothing that changes.")
        return lines
    lines = ["Nothing to recompile."]
    if compiling.sources:
        lines = _section(f"Would recompile {count}:", list(compiling.sources.items()), most_rows)
    if compiling.kept:
        title = (
            f"Would keep {counted(len(compiling.kept), 'object')}, whose headers change only in what they do not name:"
        )
        lines += _section(title, [(source, "") for source in compiling.kept], most_rows)
    return lines


def _why_everything(change: CoreChange) -> str:
    subject = change.core_header
    if change.changed_header != change.core_header:
        subject += f" includes {change.changed_header}, which"
    _, _, file_name = change.core_header.rpartition("/")
    return f"{subject} changes, and every source includes {file_name}"


def _section(title: str, rows: list[_Row], most_rows: int | None) -> list[str]:
    shown = rows[:most_rows]
    width = min(max(len(subject) for subject, _ in shown), _WIDEST_COLUMN)
    lines = [title]
    for subject, remark in shown:
        lines.append(f"  {subject:{width}}  {remark}".rstrip())
    if len(rows) > len(shown):
        lines.append(f"  and {len(rows) - len(shown)} more (see --all)")
    return lines


# JSON.


def _fields(generating: Forecast, compiling: Recompiles) -> JsonFields:
    return {
        "changes": [_change_fields(change) for change in generating.changes],
        "families": generating.families,
        "write": generating.write,
        "remove": generating.remove,
        "recompile": compiling.sources,
        "keep": compiling.kept,
        "recompile_everything": "" if compiling.core_change is None else _why_everything(compiling.core_change),
    }


def _change_fields(change: Change) -> JsonFields:
    return {"what": change.what, "place": None if change.place is None else place_fields(change.place)}
