"""opforge explain"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..build.run import Build
from ..inspect.changes import forecast
from ..inspect.recompiles import recompiles
from .parser import Parser
from .report import conclude, counted, show_progress

_SHOWN = 25


def run(arguments: Sequence[str]) -> int:
    parser = Parser("explain", "inputs", "run", "check", "compile")
    parser.add_argument("--all", action="store_true", help=f"list every file, not only the first {_SHOWN}")
    values = parser.read(arguments)
    build = Build(parser.settings(values), show_progress)
    found = forecast(build)
    compiled = recompiles(build, found.write)

    def section(title: str, rows: list[tuple[str, str]]) -> Iterator[str]:
        shown = rows if values.all else rows[:_SHOWN]
        width = min(max([len(left) for left, _ in shown], default=0), 60)
        yield from [title] * bool(rows)
        yield from (f"  {left:{width}}  {right}".rstrip() for left, right in shown)
        yield from [f"  and {len(rows) - len(shown)} more (see --all)"] * (len(rows) > len(shown))

    changes = [(what, f"{place.path}:{place.line}" if place else "") for what, place in found.changes]
    lines = [
        *section(f"Changed, in {counted(len(found.families), 'family', 'families')}:", changes),
        *section(f"Would write {counted(len(found.write), 'file')}:", list(found.write.items())),
        *section(f"Would remove {counted(len(found.remove), 'file')}:", [(path, "") for path in found.remove]),
    ]
    if not found.write and not found.remove:
        lines.append(f"Nothing to regenerate: {build.settings.out} is up to date.")
    title = f"Would recompile {counted(len(compiled.sources), 'source')}:"
    if compiled.everything:
        lines.append(f"Would recompile everything ({counted(len(compiled.sources), 'source')}):")
        lines.append(f"  {compiled.everything}.")
        if "TensorBody.h" in compiled.everything:
            lines.append("  It takes in the schema of every operator that has a method. Editing a kernel costs less.")
    else:
        lines += [*section(title, list(compiled.sources.items()))] or ["Nothing to recompile."]
    facts = {
        "changes": [{"what": what, "place": place and place._asdict()} for what, place in found.changes],
        "families": found.families,
        "write": found.write,
        "remove": found.remove,
        "recompile": compiled.sources,
        "recompile_everything": compiled.everything,
    }
    conclude("\n".join(lines), build.summary().warnings, build.settings.json, **facts)
    return 0
