"""opforge coverage"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ..base.diagnostics import Diagnostic, UsageError
from ..build.run import Build
from ..targets.backend import BackendTarget
from ..targets.backend_coverage import STATES, coverage
from .parser import read_settings
from .report import conclude, show_progress


def run(arguments: Sequence[str]) -> int:
    # Coverage is of most use while kernels are still to be written, so it does not look for them.
    settings = read_settings("coverage", arguments, "inputs", "run")._replace(impl=())
    if not settings.backends:
        raise UsageError(Diagnostic("coverage is about a backend, and there is none", None, "give --backend FILE"))
    build = Build(settings, show_progress)
    build.index()
    lines, backends = [], {}
    for target in build.parse():
        if isinstance(target, BackendTarget):
            rows = sorted(coverage(target))
            counts = Counter(row.state for row in rows)
            width = max([len(row.operator) for row in rows], default=0)
            lines += [f"{row.operator:{width}}  {row.state:9}  {row.detail}".rstrip() for row in rows]
            lines.append(f"{target.name}: {', '.join([f'{counts[state]} {state}' for state in STATES])}")
            backends[target.name] = {row.operator: {"state": row.state, "detail": row.detail} for row in rows}
    conclude("\n".join(lines), build.summary().warnings, settings.json, backends=backends)
    return 0
