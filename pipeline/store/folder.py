"""Bringing an output folder up to date. The caller holds its lock.

New contents are first written under `.opforge/stage`, and only then renamed into place: a full disk changes no output,
and no reader sees half a file.
"""

from __future__ import annotations

import errno
import os
import stat
import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any, Protocol, TypeVar

from ..base import digest
from ..base.diagnostics import Diagnostic, Place, Problems, fail
from ..build.settings import Settings
from ..system.workers import forked_map, job_count
from . import manifest
from .manifest import BOOKKEEPING

_UNKNOWN = ("", 0)
#: Below this many files each, another process costs more than it saves.
_FILES_PER_JOB = 500


class Wanted(Protocol):
    path: str
    #: Equal keys mean equal contents.
    key: digest.Digest
    step: str

    def content(self) -> bytes: ...


_File = TypeVar("_File", bound=Wanted)


def _write(path: str, data: bytes) -> int:
    """Returns the file's stamp."""
    file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, 0o666)
    try:
        done = os.write(file, data)
        while done < len(data):
            done += os.write(file, data[done:])
        return manifest.stamp_of(os.fstat(file))
    finally:
        os.close(file)


def _holds(path: str, data: bytes) -> bool:
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    if stat.S_ISDIR(status.st_mode):
        raise fail("a folder stands where this output belongs", Place(path), "move it away")
    if not stat.S_ISREG(status.st_mode) or status.st_size != len(data) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb", buffering=0) as file:
        return file.readall() == data


def _remove_tree(path: str) -> None:
    """shutil takes longer to import than a small edit takes to write."""
    if not stat.S_ISDIR(os.lstat(path).st_mode):
        return os.unlink(path)
    for name in os.listdir(path):
        _remove_tree(f"{path}/{name}")
    return os.rmdir(path)


class Folder:
    def __init__(self, settings: Settings, notes: Problems) -> None:
        self.settings, self.out = settings, settings.out
        self._stage = os.path.join(self.out, BOOKKEEPING, "stage")
        #: For each step, the key and the stamp of each of our files.
        self.files: dict[str, dict[str, tuple[str, int]]] = {}
        self._finished: dict[str, tuple[str, Any]] = {}
        self._safe: dict[str, str | None] = {}
        self._owned_checksum = ""
        self._last_write = 0
        sealed, owned = manifest.read_sealed(self.out, "manifest"), manifest.read_sealed(self.out, "owned")
        known = manifest.parsed(sealed)
        if any(file is not None and not file[0] for file in (sealed, owned)):
            notes.warning(f"the manifest in {self.out} was damaged, so every output is being checked", None)
        with suppress(KeyError, TypeError, ValueError, AttributeError):
            for name, step in known["steps"].items():
                states = zip(step["keys"], step["stamps"], strict=True)
                self.files[name] = dict(zip(map(str, step["paths"]), states, strict=True))
            if owned and owned[0] and known["owned"] == owned[0]:
                self._finished = {name: (s["fingerprint"], s["warnings"]) for name, s in known["steps"].items()}
                self._owned_checksum = owned[0]
        if not self._owned_checksum:
            with suppress(KeyError, TypeError, AttributeError):
                for name, paths in manifest.parsed(owned)["steps"].items():
                    self.files[name] = dict.fromkeys(map(str, paths), _UNKNOWN) | self.files.get(name, {})

    def _on_disk(self, path: str) -> str | None:
        """None for a path that leaves its folder, by `..` or a symbolic link. Records and manifests are not trusted."""
        parent, _, name = path.rpartition("/")
        if parent not in self._safe:
            parts = parent.split("/") if parent else []
            plain = "\0" not in parent and all(part not in ("", ".", "..", BOOKKEEPING) for part in parts)
            # The folder that the user named may itself be a link.
            below = range(2 if parent.startswith("@") else 1, len(parts) + 1)
            steps = (manifest.locate("/".join(parts[:n]), self.settings) or "" for n in below)
            safe = plain and not any(map(os.path.islink, steps))
            self._safe[parent] = manifest.locate(parent, self.settings) if safe else None
        folder = self._safe[parent]
        if folder is None or name in ("", ".", "..", BOOKKEEPING) or "\0" in name or path[0] == "/":
            return None
        return f"{folder.rstrip('/')}/{name}"

    def outdated(self, wanted: Sequence[_File], touched: Collection[str] | None = None) -> list[_File]:
        """Those that may differ: their key is new, or someone touched the file.

        `touched` is `manifest.touched`, if that was found under this lock and nothing has been written since.
        """
        nothing: dict[str, tuple[str, int]] = {}
        if not any(self.files.values()):
            return list(wanted)
        if touched is None:
            now = zip(wanted, manifest.stamps([file.path for file in wanted], self.settings), strict=True)
            touched = [
                f.path for f, at in now if not at or self.files.get(f.step, nothing).get(f.path, _UNKNOWN)[1] != at
            ]
        files, touched = self.files, set(touched)
        return [f for f in wanted if files.get(f.step, nothing).get(f.path, _UNKNOWN)[0] != f.key or f.path in touched]

    def leftovers(self, wanted: Sequence[Wanted]) -> list[str]:
        """Our files, from this run's steps, that are no longer produced."""
        paths = {file.path for file in wanted}
        return [path for step in self.settings.steps for path in self.files.get(step, ()) if path not in paths]

    def differs(self, path: str, data: bytes) -> bool:
        return not _holds(self._target(path), data)

    def _target(self, path: str) -> str:
        if (target := self._on_disk(path)) is None:
            fix = "if a folder on the way is a symbolic link, replace it with a real one"
            raise fail(f"refusing to write '{path}', which leads outside the output folder", Place(self.out), fix)
        return target

    def write(self, outdated: Sequence[Wanted]) -> list[str]:
        """Returns the paths whose bytes changed."""
        targets = {file.path: self._target(file.path).rpartition("/") for file in outdated}
        folders = sorted({folder for folder, _, _ in targets.values()})
        stages = {folder: f"{self._stage}/{number}" for number, folder in enumerate(folders)}
        # A folder that does not exist yet is moved into place whole, which saves thousands of renames.
        new = [folder for folder in folders if not os.path.lexists(folder)]

        def stage(file: Wanted) -> tuple[bool, int]:
            """Whether the file differs, and the stamp of what is or will be in its place."""
            (folder, _, name), data = targets[file.path], file.content()
            if (
                folder not in new
                and (before := manifest.stamp(f"{folder}/{name}"))
                and _holds(f"{folder}/{name}", data)
            ):
                return False, before
            return True, _write(f"{stages[folder]}/{name}", data)

        self._clear_stage()
        try:
            for path in (self._stage, *stages.values()):
                os.mkdir(path)
            jobs = job_count(self.settings.jobs, len(outdated) // _FILES_PER_JOB)
            results = dict(forked_map(stage, outdated, jobs))
            changed = [file for file in outdated if results[file][0]]
            for file in outdated:
                self._own(file, (file.key, results[file][1]))
            self._save_owned()
            for folder in new:
                os.makedirs(os.path.dirname(folder) or ".", exist_ok=True)
                with suppress(OSError):
                    os.rename(stages[folder], folder)
                    del stages[folder]
                os.makedirs(folder, exist_ok=True)
            for file in changed:
                folder, _, name = targets[file.path]
                if folder in stages:
                    self._move(f"{stages[folder]}/{name}", f"{folder}/{name}")
                    self._own(file, (file.key, manifest.stamp(f"{folder}/{name}")))
            self._last_write = self._file_clock()
        finally:
            self._clear_stage()
        return [file.path for file in changed]

    def _own(self, file: Wanted, state: tuple[str, int]) -> None:
        files = self.files.setdefault(file.step, {})
        if file.path not in files:
            self._owned_checksum = ""
        self._finished.pop(file.step, None)
        files[file.path] = state

    def _move(self, source: str, target: str) -> None:
        try:
            os.replace(source, target)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            # Another folder of the drop-in's may be on another file system.
            with open(source, "rb") as file:
                _write(target + ".opforge-new", file.read())
            os.replace(target + ".opforge-new", target)

    def _clear_stage(self) -> None:
        if os.path.lexists(self._stage):
            _remove_tree(self._stage)

    def remove(self, paths: Iterable[str]) -> list[str]:
        """Removes our files, and the folders that this leaves empty. Returns those that existed."""
        removed = []
        for path in paths:
            if (target := self._on_disk(path)) is not None:
                if os.path.lexists(target) and not stat.S_ISDIR(os.lstat(target).st_mode):
                    os.unlink(target)
                    removed.append(path)
                with suppress(OSError):
                    for _ in range(path.count("/") - path.startswith("@")):
                        os.rmdir(target := os.path.dirname(target))
            for step, files in self.files.items():
                if files.pop(path, None):
                    self._finished.pop(step, None)
                    self._owned_checksum = ""
        return removed

    def _save_owned(self) -> None:
        if not self._owned_checksum:
            steps = {step: list(files) for step, files in self.files.items()}
            self._owned_checksum = manifest.write_sealed(self.out, "owned", {"steps": steps})

    def _file_clock(self) -> int:
        probe = os.path.join(self.out, BOOKKEEPING, "lock")
        with suppress(OSError):
            os.utime(probe)
            return os.lstat(probe).st_ctime_ns
        return 0

    def _outwait_clock(self) -> None:
        """File times advance in ticks, and an edit within the tick of our own write would not change the stamp."""
        for attempt in range(12 if self._last_write else 0):
            if self._file_clock() > self._last_write:
                return
            time.sleep(0.0005 * 2**attempt)

    def save(self, fingerprint: digest.Digest = "", warnings: Sequence[Diagnostic] = ()) -> None:
        """With a fingerprint, records that this run's steps are complete for it."""
        for step in self.settings.steps if fingerprint else ():
            self._finished[step] = (fingerprint, warnings)
            self.files.setdefault(step, {})
        self._save_owned()
        steps = {}
        for step, files in self.files.items():
            done, noted = self._finished.get(step, ("", ()))
            keys, stamps = zip(*files.values(), strict=True) if files else ((), ())
            steps[step] = {"fingerprint": done, "warnings": noted, "paths": list(files), "keys": keys, "stamps": stamps}
        manifest.write_sealed(self.out, "manifest", {"owned": self._owned_checksum, "steps": steps})
        self._outwait_clock()
