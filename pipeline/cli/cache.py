"""opforge cache key | stats | verify | prune"""

from collections.abc import Sequence

from ..base.diagnostics import Problems
from ..base.wording import counted
from ..build.run import Run
from . import cache_maintenance
from .options import COMPILE_OPTIONS, INPUT_OPTIONS, RUN_OPTIONS
from .parser import Parser
from .report import print_result


def main(arguments: Sequence[str]) -> int:
    actions = {"key": _key, "stats": _stats, "verify": _verify, "prune": _prune}
    parser = Parser("cache", INPUT_OPTIONS, RUN_OPTIONS, COMPILE_OPTIONS)
    parser.add_argument("action", choices=actions)
    values = parser.read(arguments)
    return actions[values.action](parser.start_run(values, needs_inputs=values.action == "key"))


def _key(run: Run) -> int:
    ci_key, prefix = cache_maintenance.ci_key(run)
    # These lines suit $GITHUB_OUTPUT as they are.
    text = f"key={ci_key}\nrestore-prefix={prefix}"
    print_result(text, [], {"key": ci_key, "restore_prefix": prefix}, as_json=run.settings.json)
    return 0


def _stats(run: Run) -> int:
    settings = run.settings
    parts = cache_maintenance.statistics(settings.cache, run.notes)
    total = sum(part.bytes for part in parts.values())
    lines = [f"{settings.cache}: {_mebibytes(total)} of {_mebibytes(settings.cache_size)}"]
    fields: dict[str, object] = {"limit": settings.cache_size}
    for name, part in parts.items():
        lookups = part.hits + part.misses
        rate = f"hit rate {part.hits / lookups:.0%} ({part.hits} of {lookups})" if lookups else "not used yet"
        lines.append(f"  {name}: {counted(part.entries, 'entry', 'entries')}, {_mebibytes(part.bytes)}, {rate}")
        fields[name] = {"entries": part.entries, "bytes": part.bytes, "hits": part.hits, "misses": part.misses}
    print_result("\n".join(lines), run.notes, fields, as_json=settings.json)
    return 0


def _verify(run: Run) -> int:
    problems = Problems()
    stored, compared = cache_maintenance.verify(run, problems)
    text = f"{counted(stored, 'record')} read, {compared} rendered again and compared, {problems.errors} wrong"
    fields = {"records": stored, "compared": compared, "wrong": problems.errors}
    print_result(text, problems, fields, as_json=run.settings.json)
    return 1 if problems.errors else 0


def _prune(run: Run) -> int:
    settings = run.settings
    freed = cache_maintenance.prune(settings.cache, settings.cache_size, run.notes)
    text = f"{_mebibytes(freed)} freed, to keep within {_mebibytes(settings.cache_size)}"
    print_result(text, run.notes, {"freed": freed}, as_json=settings.json)
    return 0


def _mebibytes(size: int) -> str:
    return f"{size / 2**20:.1f} MiB"
