"""The manifest: which inputs an output folder's plan is for, and how each output looked when it last matched that plan.

It is all that a run with nothing to do has to read. Runs that write different parts of one folder, such as torchgen's
steps, have a scope each, and each scope has a manifest and a plan of its own. `.opforge/manifest-2-<scope>` is a sealed
file with this document:

    {"format": 2, "fingerprint": digest, "warnings": [...], "plan": stamp, "owned": stamp,
     "groups": [[owner, dispatch key or null], ...]}

Its attachment is the table of outputs (see output_table.py), whose rows name a group by its place in that list. An
output whose stamp is `NO_STAMP` is planned, but not written yet.
"""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from ..base import digest
from ..base.diagnostics import Diagnostic, Place
from ..system.stamps import NO_STAMP, Stamp, stamp_of
from .folder import OutputFolder
from .output_table import OutputTable
from .sealed import read_sealed, write_sealed

_FORMAT = 2
_NAME_PREFIX = "manifest-2-"


class Group(NamedTuple):
    """The outputs that one owner writes for one dispatch key, or for none."""

    owner: str
    key: str | None


class Manifest:
    """One scope's manifest. A missing or damaged file gives an empty one."""

    def __init__(self, folder: OutputFolder, scope: str) -> None:
        self.path = folder.bookkeeping(_NAME_PREFIX + scope)
        #: The stamp of its file when it was read or saved.
        self.stamp = stamp_of(self.path)
        sealed = read_sealed(self.path, _FORMAT)
        self.was_damaged = sealed.is_damaged
        #: The fingerprint of the inputs that the plan is for.
        self.fingerprint: digest.Digest | None = None
        #: The warnings about those inputs, which a run with nothing to do repeats.
        self.warnings: list[Diagnostic] = []
        #: The stamp of the plan's file. A plan that anything else has touched since is not trusted.
        self.plan_stamp: Stamp = NO_STAMP
        #: The stamp of the list of owned files when that was last found to hold just these outputs for this scope. It
        #: spares a run that adds and drops no output from reading the list.
        self.owned_stamp: Stamp = NO_STAMP
        self.table = OutputTable()
        self._groups: list[Group] = []
        self._paths_by_group: dict[Group, list[str]] | None = None
        if sealed.document:
            try:
                self._load(sealed.document, sealed.attachment)
            except (KeyError, TypeError, ValueError):
                self.was_damaged = True

    def _load(self, document: dict[str, Any], attachment: bytes) -> None:
        table = OutputTable.decode(attachment)
        groups = [Group(*group) for group in document["groups"]]
        warnings = [_decode_warning(warning) for warning in document["warnings"]]
        self.plan_stamp, self.owned_stamp = document["plan"], document["owned"]
        self.fingerprint = document["fingerprint"]
        self.table, self._groups, self.warnings = table, groups, warnings

    def save(self) -> None:
        document = {
            "fingerprint": self.fingerprint,
            "warnings": [_encode_warning(warning) for warning in self.warnings],
            "plan": self.plan_stamp,
            "owned": self.owned_stamp,
            "groups": self._groups,
        }
        write_sealed(self.path, _FORMAT, document, self.table.encode())
        self.stamp = stamp_of(self.path)

    def was_replaced(self) -> bool:
        """Whether another run has saved this scope's manifest since this one was read or saved."""
        return stamp_of(self.path) != self.stamp

    def lists(self, path: str) -> bool:
        return self.table.find(path) is not None

    def paths_by_group(self) -> Mapping[Group, list[str]]:
        """Returns the outputs of each group that has any."""
        if self._paths_by_group is None:
            lists: list[list[str]] = [[] for _ in self._groups]
            for path, number in zip(self.table.paths, self.table.groups, strict=True):
                lists[number].append(path)
            self._paths_by_group = {group: paths for group, paths in zip(self._groups, lists, strict=True) if paths}
        return self._paths_by_group

    def unwritten(self) -> list[str]:
        """Returns the outputs that are planned, and not written yet."""
        return [path for path, stamp in zip(self.table.paths, self.table.stamps, strict=True) if stamp == NO_STAMP]

    def clear(self) -> None:
        self.table, self._groups = OutputTable(), []
        self._note_other_outputs()

    def forget(self, paths: Iterable[str]) -> None:
        for path in paths:
            row = self.table.find(path)
            if row is not None:
                self.table.delete(row)
                self._note_other_outputs()

    def expect(self, outputs: Mapping[str, Group]) -> None:
        """Lists outputs that are planned and not written yet."""
        self._groups += sorted(set(outputs.values()).difference(self._groups), key=repr)
        numbers = {group: number for number, group in enumerate(self._groups)}
        table = self.table
        for path in sorted(outputs):
            row, group = table.find(path), numbers[outputs[path]]
            if row is not None and table.groups[row] == group:
                table.stamps[row] = NO_STAMP
                continue
            if row is not None:
                table.delete(row)
            table.insert(path, group)
            self._note_other_outputs()

    def note_written(self, stamps: Mapping[str, Stamp]) -> None:
        """Gives listed outputs the stamps that their files have now."""
        for path, stamp in stamps.items():
            row = self.table.find(path)
            assert row is not None
            self.table.stamps[row] = stamp

    def _note_other_outputs(self) -> None:
        """Drops what was known about the set of outputs, after a change to it."""
        self.owned_stamp = NO_STAMP
        self._paths_by_group = None


def scopes_in(folder: OutputFolder) -> list[str]:
    """Returns the scopes that have a manifest in the folder."""
    try:
        names = os.listdir(folder.bookkeeping())
    except OSError:
        return []
    return [name.removeprefix(_NAME_PREFIX) for name in names if name.startswith(_NAME_PREFIX)]


def discard_all(folder: OutputFolder) -> None:
    """Removes every manifest, so that the next run plans from nothing and compares every output."""
    for scope in scopes_in(folder):
        with suppress(FileNotFoundError):
            os.unlink(folder.bookkeeping(_NAME_PREFIX + scope))


def _encode_warning(warning: Diagnostic) -> list[object]:
    return [warning.message, warning.place, warning.fix, warning.severity, warning.related]


def _decode_warning(value: Any) -> Diagnostic:
    message, place, fix, severity, related = value
    others = tuple((Place(*other), note) for other, note in related)
    return Diagnostic(message, Place(*place) if place else None, fix, severity, others)
