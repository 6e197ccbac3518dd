"""opforge coverage"""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..base.diagnostics import Diagnostic, UsageError
from ..build.run import Run
from ..inspect.coverage import STATES, Row, coverage
from ..system.recorder import Recorder
from ..targets.backend import BackendTarget
from .options import INPUT_OPTIONS, RUN_OPTIONS
from .parser import Parser
from .report import print_result, show_progress


def main(arguments: Sequence[str]) -> int:
    parser = Parser("coverage", INPUT_OPTIONS, RUN_OPTIONS)
    recorder = Recorder()
    # Coverage is of most use while kernels are still to be written, so it does not look for them.
    settings = parser.settings(parser.read(arguments), recorder)._replace(impl=())
    if not settings.backends:
        raise UsageError(Diagnostic("coverage is about a backend, and there is none", None, "give --backend FILE"))
    run = Run(settings, recorder, show_progress)
    run.check()

    lines: list[str] = []
    backends = {}
    for target in run.stages.units().targets:
        if isinstance(target, BackendTarget):
            rows = sorted(coverage(target))
            lines += _table(target.name, rows)
            backends[target.name] = {row.operator: {"state": row.state, "detail": row.detail} for row in rows}
    print_result("\n".join(lines), run.summary().warnings, {"backends": backends}, as_json=settings.json)
    return 0


def _table(backend: str, rows: list[Row]) -> Iterator[str]:
    """Yields a line for each operator, and then one that counts the operators in each state."""
    width = max((len(row.operator) for row in rows), default=0)
    for row in rows:
        yield f"{row.operator:{width}}  {row.state:9}  {row.detail}".rstrip()
    counts = Counter(row.state for row in rows)
    totals = ", ".join(f"{counts[state]} {state}" for state in STATES)
    yield f"{backend}: {totals}"
