"""The manifest: which inputs an output folder's plan is for, and how each output looked when it last matched that plan.

It is all that a run with nothing to do has to read. Runs that write different parts of one folder, such as torchgen's
steps, have a scope each, and each scope has a manifest and a plan of its own. `.opforge/manifest-2-<scope>` is a sealed
file with this document:

    {"format": 2, "fingerprint": digest, "warnings": [...], "plan": stamp,
     "groups": [{"owner": name, "key": dispatch key or null, "paths": text, "stamps": text}]}

A group's paths have tabs between them, and its stamps are 64-bit integers in this machine's byte order, written in
hexadecimal. As JSON lists they would take a twentieth of an edit to read and write. An output whose stamp is
`NO_STAMP` is planned, but not written yet.
"""

import os
from array import array
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ..base import digest
from ..base.diagnostics import Diagnostic, Place
from ..system.stamps import NO_STAMP, Stamp, stamp_of
from .folder import OutputFolder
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
        self.groups: dict[Group, dict[str, Stamp]] = {}
        if sealed.document:
            try:
                self._load(sealed.document)
            except (KeyError, TypeError, ValueError, AttributeError):
                self.was_damaged = True

    def _load(self, document: dict[str, Any]) -> None:
        groups = {}
        for group in document["groups"]:
            paths, stamps = group["paths"].split("\t"), array("q", bytes.fromhex(group["stamps"]))
            groups[Group(group["owner"], group["key"])] = dict(zip(paths, stamps, strict=True))
        warnings = [_decode_warning(warning) for warning in document["warnings"]]
        self.fingerprint, self.plan_stamp = document["fingerprint"], document["plan"]
        self.groups, self.warnings = groups, warnings

    def save(self) -> None:
        groups = [
            {
                "owner": group.owner,
                "key": group.key,
                "paths": "\t".join(stamps),
                "stamps": array("q", list(stamps.values())).tobytes().hex(),
            }
            for group, stamps in self.groups.items()
            if stamps
        ]
        document = {
            "fingerprint": self.fingerprint,
            "warnings": [_encode_warning(warning) for warning in self.warnings],
            "plan": self.plan_stamp,
            "groups": groups,
        }
        write_sealed(self.path, _FORMAT, document)
        self.stamp = stamp_of(self.path)

    def was_replaced(self) -> bool:
        """Whether another run has saved this scope's manifest since this one was read or saved."""
        return stamp_of(self.path) != self.stamp

    def paths(self) -> Iterator[str]:
        for stamps in self.groups.values():
            yield from stamps

    def forget(self, paths: Collection[str]) -> None:
        for stamps in self.groups.values():
            for path in stamps.keys() & paths:
                del stamps[path]

    def expect(self, outputs: Iterable[tuple[Group, str]]) -> None:
        """Lists outputs that are planned and not written yet."""
        for group, path in outputs:
            self.groups.setdefault(group, {})[path] = NO_STAMP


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
