"""What the next run would write and remove, and why.

The reasons come from comparing the ingredients of today's keys with the last run's, so they cannot drift from the keys.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

from ..base import digest
from ..base.diagnostics import Place, Problems
from ..base.forms import USERS
from ..build.run import Build
from ..link.plan import Planned
from ..store import history, manifest
from ..store.folder import Folder
from ..targets.target import COMMON, FamilySource


class Change(NamedTuple):
    what: str
    place: Place | None = None


class Forecast(NamedTuple):
    changes: list[Change]
    #: The families whose key differs from the last run's.
    families: list[str]
    #: Paths in the output folder, each with its reason.
    write: dict[str, str]
    remove: list[str]


def _entry_changes(source: FamilySource, old: list[Any]) -> Iterator[Change]:
    """`old` holds the last run's ingredients, without the salt."""
    before, now = [tuple(pair) for pair in old], list(source.ingredients())[1:]
    added = [(entry, pair) for entry, pair in zip(source.entries, now, strict=True) if pair not in before]
    gone = [name for name, content in before if (name, content) not in now]
    for entry, (name, _) in added:
        yield Change(f"{name} was {'edited' if name in gone else 'added'}", entry.place)
    yield from (Change(f"{name} was removed") for name in gone if name not in [pair[0] for _, pair in added])
    if not added and not gone and before != now:
        yield Change(f"the entries of {source.name} were reordered or repeated", source.entries[0].place)


class _Comparison:
    def __init__(self, build: Build) -> None:
        self.index, self.last = build.index(), history.load(build.settings.out)
        self.changes: list[Change] = []
        self.families: list[str] = []
        #: Of the changes that bear on every file.
        self.general: list[str] = []
        #: For each changed family: why, its last key and its present one.
        self._moved: list[tuple[str, str, str]] = []
        if not self.last:
            self._add_general(f"there is no record of an earlier run in {build.settings.out}")
            self.families = [source.name for source in self.index.sources.values() if source.entries]
        else:
            self._compare_targets(build)
        now = history.frame_digests(self.index.inputs)
        self.frames = {name for name, old in self.last.get("frames", {}).items() if now.get(name) != old}
        self.changes += [
            Change(f"the frame {name} was edited", Place(self.index.inputs.frames[name]))
            for name in sorted(self.frames & now.keys())
        ]
        self.causes = self._causes()

    def _add_general(self, what: str) -> None:
        if what not in self.general:
            self.general.append(what)
            self.changes.append(Change(what))

    def _compare_targets(self, build: Build) -> None:
        remaining = dict(self.last["targets"])
        for target in build.parse():
            sources = [source for source in self.index.sources.values() if source.target is target]
            if (old := remaining.pop(target.name, None)) is None:
                self._add_general(f"{target.name.rstrip(':')} is a new input")
                self.families += [source.name for source in sources if source.entries]
                continue
            before, now = dict(old["shared"]), dict(target.shared)
            for label in [label for label in before | now if before.get(label) != now.get(label)]:
                detail = f" from {before[label]} to {now[label]}" if label == "torch version" else ""
                self._add_general(f"the {label} changed{detail}")
            families = dict(old["families"])
            for source in sources:
                self._compare(source, families.pop(source.name, []))
            for name, ingredients in families.items():
                self._compare(FamilySource(target, name, (), ""), ingredients)
        for name in remaining:
            self._add_general(f"{name.rstrip(':')} is no longer an input")

    def _compare(self, source: FamilySource, old: list[Any]) -> None:
        if source.name == COMMON or (old_key := digest.of_ingredients(old)) == source.key:
            return
        self.families += [source.name] * bool(source.entries)
        if found := list(_entry_changes(source, old[1:])):
            self.changes += found
            self._moved.append((found[0].what + " (and more)" * (len(found) > 1), old_key, source.key))

    def _causes(self) -> dict[str, list[str]]:
        """By output, the changes that alter a family's piece of it. The cache may still hold its old record."""
        with closing(self.index.database) as database:
            records = database.heads([old for _, old, _ in self._moved]) | self.index.records
        causes: dict[str, list[str]] = {}
        for why, *keys in self._moved:
            old, new = (set(zip(r.paths, r.shares, strict=True)) if (r := records.get(k)) else set() for k in keys)
            for path in {path for path, _ in old ^ new}:
                causes.setdefault(path, []).append(why)
        return causes

    def reason(self, output: Planned) -> str:
        frames = [text.removeprefix(USERS) for text in output.form.frames.values() if text.startswith(USERS)]
        reasons = [f"the frame {name} was edited" for name in frames if name in self.frames]
        reasons += self.causes.get(output.path, []) + self.general
        reasons = reasons or [why for why, _, _ in self._moved] or ["the last run did not finish"]
        return ", ".join(reasons[:3]) + (f" and {len(reasons) - 3} more" if len(reasons) > 3 else "")


def forecast(build: Build) -> Forecast:
    """Touches nothing in the output folder."""
    index, comparison, wanted = build.index(), _Comparison(build), build.wanted()
    folder, out = Folder(build.settings, Problems()), build.settings.out
    known = {path: state[0] for files in folder.files.values() for path, state in files.items()}
    outdated = folder.outdated(wanted)
    index.load(outdated)
    write = {}
    for output in outdated:
        path = output.path
        exists = os.path.lexists(manifest.locate(path, build.settings) or "")
        if exists and not folder.differs(path, output.content()):
            continue
        tampered = "it was edited after it was generated" if exists else "it was deleted"
        write[path] = tampered if known.get(path) == output.key else comparison.reason(output)
    remove = [path for path in folder.leftovers(wanted) if os.path.lexists(os.path.join(out, path))]
    return Forecast(comparison.changes, comparison.families, dict(sorted(write.items())), sorted(remove))
