"""opforge cache key | stats | verify | prune"""

from __future__ import annotations

from collections.abc import Sequence

from ..base.diagnostics import Problems
from ..build.run import Build
from ..build.settings import Settings
from . import cache_maintenance
from .parser import Parser
from .report import conclude, counted


def _megabytes(size: int) -> str:
    return f"{size / 2**20:.1f} MiB"


def _key(settings: Settings) -> int:
    key, prefix = cache_maintenance.ci_key(Build(settings).inputs)
    # These lines suit $GITHUB_OUTPUT as they are.
    conclude(f"key={key}\nrestore-prefix={prefix}", [], settings.json, key=key, restore_prefix=prefix)
    return 0


def _stats(settings: Settings) -> int:
    notes = Problems()
    parts = cache_maintenance.statistics(settings.cache, notes)
    lines = [
        f"{settings.cache}: {_megabytes(sum(p['bytes'] for p in parts.values()))} of {_megabytes(settings.cache_size)}"
    ]
    for name, part in parts.items():
        asked = part["hits"] + part["misses"]
        rate = f"hit rate {part['hits'] / asked:.0%} ({part['hits']} of {asked})" if asked else "not used yet"
        lines.append(f"  {name}: {counted(part['entries'], 'entry', 'entries')}, {_megabytes(part['bytes'])}, {rate}")
    conclude("\n".join(lines), notes, settings.json, limit=settings.cache_size, **parts)
    return 0


def _verify(settings: Settings) -> int:
    problems = Problems()
    stored, compared = cache_maintenance.verify(settings, problems)
    line = f"{counted(stored, 'record')} read, {compared} rendered again and compared, {problems.errors} wrong"
    conclude(line, problems, settings.json, records=stored, compared=compared, wrong=problems.errors)
    return 1 if problems.errors else 0


def _prune(settings: Settings) -> int:
    notes = Problems()
    freed = cache_maintenance.prune(settings.cache, settings.cache_size, notes)
    conclude(
        f"{_megabytes(freed)} freed, to keep within {_megabytes(settings.cache_size)}",
        notes,
        settings.json,
        freed=freed,
    )
    return 0


def run(arguments: Sequence[str]) -> int:
    actions = {"key": _key, "stats": _stats, "verify": _verify, "prune": _prune}
    parser = Parser("cache", "inputs", "run", "compile")
    parser.add_argument("action", choices=actions)
    values = parser.read(arguments)
    return actions[values.action](parser.settings(values, needs_inputs=values.action == "key"))
