"""What we know of an output folder: which files are ours, what each was made from, and how it looked when we left it.

Two files under `.opforge/`, each a checksum line and then JSON:

    owned     {"format": 1, "steps": {step: [path, ...]}}
    manifest  {"format": 1, "owned": checksum, "steps": {step: {"fingerprint", "warnings", "paths", "keys", "stamps"}}}

`owned` gains a path before the file is written, so a killed run leaves no file that the next does not know. Either
file is enough to tell what is ours. If they disagree, nothing is fresh.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from ..base import digest
from ..base.diagnostics import Diagnostic
from ..build.settings import Settings

BOOKKEEPING = ".opforge"
FORMAT = 1
_STAMPED = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")


def stamp_of(status: os.stat_result) -> int:
    """Changes whenever the file does, as no program can set a ctime."""
    return hash(_STAMPED(status))


def stamp(path: str) -> int:
    """0 if there is no file."""
    try:
        return stamp_of(os.lstat(path))
    except (OSError, ValueError):
        return 0


def locate(path: str, settings: Settings) -> str | None:
    """Where an output is on disk. None if it names a folder that this run does not have."""
    if not path.startswith("@"):
        return os.path.join(settings.out, path)
    name, _, rest = path[1:].partition("/")
    folder = dict(settings.folders).get(name)
    return os.path.join(folder, rest) if folder else None


def stamps(paths: Iterable[str], settings: Settings) -> list[int]:
    """`stamp` of each output. This is most of a run with nothing to do, hence the folder's descriptor."""
    folder, found = os.open(settings.out, os.O_RDONLY), []
    try:
        for path in paths:
            try:
                where = os.path.abspath(locate(path, settings) or "\0") if path[:1] == "@" else path
                found.append(hash(_STAMPED(os.lstat(where, dir_fd=folder))))
            except (OSError, ValueError):
                found.append(0)
        return found
    finally:
        os.close(folder)


def read_sealed(out: str, name: str) -> tuple[str, bytes] | None:
    """The checksum and the content. None if there is no such file; two empty values if it is damaged."""
    try:
        with open(os.path.join(out, BOOKKEEPING, name), "rb") as file:
            checksum, content = file.readline().strip(), file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return "", b""
    return (checksum.decode(), content) if checksum == digest.of_bytes(content).encode() else ("", b"")


def parsed(sealed: tuple[str, bytes] | None) -> dict[str, Any]:
    """Empty for a missing or damaged file, or another format."""
    try:
        document = json.loads(sealed[1]) if sealed else {}
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) and document.get("format") == FORMAT else {}


def write_sealed(out: str, name: str, document: dict[str, Any]) -> str:
    """Returns the checksum. The caller holds the folder's lock."""
    content = json.dumps({"format": FORMAT, **document}, separators=(",", ":"), check_circular=False).encode()
    checksum, path = digest.of_bytes(content), os.path.join(out, BOOKKEEPING, name)
    if os.path.lexists(path + ".new"):
        os.unlink(path + ".new")
    with open(path + ".new", "xb") as file:
        file.write(f"{checksum}\n".encode() + content)
    os.replace(path + ".new", path)
    return checksum


def touched(settings: Settings) -> list[str]:
    """The outputs that are not as the manifest has them. Raises LookupError without a sound manifest."""
    found = []
    for step in parsed(read_sealed(settings.out, "manifest"))["steps"].values():
        states = zip(step["paths"], step["stamps"], stamps(step["paths"], settings), strict=True)
        found += [path for path, then, now in states if not now or now != then]
    return found


def warnings_if_fresh(settings: Settings, fingerprint: digest.Digest) -> list[Diagnostic] | None:
    """The last run's warnings if the folder is just as these inputs would leave it, and None otherwise."""
    sealed = read_sealed(settings.out, "manifest")
    if not sealed or fingerprint.encode() not in sealed[1]:
        return None
    manifest, owned = parsed(sealed), read_sealed(settings.out, "owned")
    try:
        steps = [manifest["steps"][name] for name in settings.steps]
        if not owned or manifest["owned"] != owned[0] or any(step["fingerprint"] != fingerprint for step in steps):
            return None
        if any(stamps(step["paths"], settings) != step["stamps"] for step in steps):
            return None
        return [Diagnostic.from_json(warning) for step in steps[:1] for warning in step["warnings"]]
    except (KeyError, TypeError, ValueError, OSError):
        return None
