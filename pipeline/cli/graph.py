"""opforge graph"""

import sys
from collections.abc import Sequence

from ..build.run import reporting_write_errors
from ..inspect.graph import Task, task_graph
from ..inspect.picture import svg
from .options import INPUT_OPTIONS, RUN_OPTIONS
from .parser import Parser
from .report import JsonFields, print_result

#: The picture goes to this file where it would otherwise fill a terminal.
_DEFAULT_FILE = "opforge-graph.svg"


def main(arguments: Sequence[str]) -> int:
    parser = Parser("graph", INPUT_OPTIONS, RUN_OPTIONS)
    output_help = f"where to write the SVG (default: standard output, or {_DEFAULT_FILE} if that is a terminal)"
    parser.add_argument("--output", "-o", metavar="FILE", help=output_help)
    values = parser.read(arguments)
    run = parser.start_run(values)
    graph = task_graph(run)

    path = values.output
    if not path and sys.stdout.isatty() and not run.settings.json:
        path = _DEFAULT_FILE
    text = svg(graph)
    if path:
        _save(text, path)
        text = f"wrote {path}"
    tasks = [_task_fields(task) for task in graph.before + graph.emit + graph.after]
    print_result(text, run.notes, {"tasks": tasks}, as_json=run.settings.json)
    return 0


def _save(picture: str, path: str) -> None:
    with reporting_write_errors(path), open(path, "w", encoding="utf-8", newline="\n") as file:
        file.write(picture + "\n")


def _task_fields(task: Task) -> JsonFields:
    return {"name": task.name, "detail": task.detail, "state": task.state, "seconds": task.seconds}
