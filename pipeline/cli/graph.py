"""opforge graph"""

from __future__ import annotations

import sys
from collections.abc import Sequence

from ..base.diagnostics import Place, fail
from ..build.run import Build
from ..inspect.graph import task_graph
from ..inspect.picture import svg
from .parser import Parser
from .report import conclude, show_progress

_USUAL = "opforge-graph.svg"


def run(arguments: Sequence[str]) -> int:
    parser = Parser("graph", "inputs", "run")
    where = f"where to write the SVG (default: standard output, or {_USUAL} if that is a terminal)"
    parser.add_argument("--output", "-o", metavar="FILE", help=where)
    values = parser.read(arguments)
    build = Build(parser.settings(values), show_progress)
    graph = task_graph(build)
    text = svg(graph)
    if path := values.output or (_USUAL if sys.stdout.isatty() and not build.settings.json else ""):
        try:
            with open(path, "w", encoding="utf-8") as file:
                file.write(text + "\n")
        except OSError as error:
            raise fail(f"cannot write here: {error.strerror}", Place(path)) from None
    tasks = [task._asdict() for task in graph.before + graph.emit + graph.after]
    conclude(f"wrote {path}" if path else text, build.notes, build.settings.json, tasks=tasks)
    return 0
