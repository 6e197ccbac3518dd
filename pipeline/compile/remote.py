"""A cache shared by a team: the `remote` setting as ccache's remote storage.

Credentials come from the environment and go to ccache through the environment, so they reach no file or message.
"""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from ..base.diagnostics import Diagnostic, UsageError

_URL = re.compile(r"(?P<scheme>[a-z+]+):(?://(?P<login>[^|]*@)?)?(?P<rest>[^\s|@]+)(?P<attributes>(?:\|[^\s|]+)*)")
_PATIENCE = 3  # Seconds. ccache allows 0.1 to connect, which is too few for a distant server, and 10 for an answer.

#: ccache's counters for a remote that did not do as it was asked.
FAILURES = ("remote_storage_error", "remote_storage_timeout", "secondary_storage_error", "secondary_storage_timeout")


class Remote(NamedTuple):
    #: Holds no credential, and so may be shown.
    url: str
    attributes: str
    read_only: bool

    @staticmethod
    def parse(text: str, read_only: bool) -> Remote:
        found = _URL.fullmatch(text)
        if found and (found["login"] or "bearer-token" in found["attributes"]):
            raise _refuse(
                "the remote's address holds a credential",
                "put it in OPFORGE_REMOTE_USER and OPFORGE_REMOTE_PASSWORD, or in OPFORGE_REMOTE_TOKEN",
            )
        if found and found["scheme"] in ("https", "rediss"):
            raise _refuse("ccache cannot reach a remote over TLS", "use http:// or redis:// through a local proxy")
        if not found or not re.match(r"(http|redis)://[^/:]|(file|redis\+unix):/", text):
            raise _refuse("the remote's address is not understood", "write http://HOST:PORT/PATH or redis://HOST:PORT")
        return Remote(text.partition("|")[0], found["attributes"], read_only)

    def environment(self, *, read_only: bool = False) -> dict[str, str]:
        scheme, _, rest = self.url.partition("://")
        user, password, token = (
            quote(os.fsencode(os.environ.get(f"OPFORGE_REMOTE_{name}", "")), safe="")
            for name in ("USER", "PASSWORD", "TOKEN")
        )
        storage = self.url
        if password and scheme in ("http", "redis"):
            # Redis takes a password alone, and ccache then wants it in the user's place.
            storage = f"{scheme}://{f'{user}:' if user or scheme == 'http' else ''}{password}@{rest}"
        if scheme in ("http", "redis"):
            storage += f"|connect-timeout={_PATIENCE * 1000}|operation-timeout={_PATIENCE * 1000}"
        if scheme == "http":
            storage += "|layout=flat"  # The server need not make folders.
            storage += f"|bearer-token={token}" if token else ""
        storage += self.attributes
        read_only |= self.read_only
        storage += "|read-only=true" if read_only else ""
        # ccache called it secondary storage before 4.7. Resharing uploads what was only in the local cache.
        variables = {"CCACHE_REMOTE_STORAGE": storage, "CCACHE_SECONDARY_STORAGE": storage}
        return variables if read_only else variables | {"CCACHE_RESHARE": "1"}

    def answers(self, ccache: str, compiler: tuple[str, ...], environment: dict[str, str], folder: Path) -> bool:
        """Looks up an empty file, so that a dead remote costs one timeout, and not one for each file."""
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            Path(scratch, "probe.cpp").touch()
            counters = Path(scratch, "counters")
            counters.touch()
            own = {"CCACHE_DIR": "cache", "CCACHE_STATSLOG": "counters", "CCACHE_TEMPDIR": "."}
            try:
                probe = subprocess.run(
                    [ccache, *compiler, "-MD", "-c", "probe.cpp"],
                    cwd=scratch,
                    env=environment | self.environment(read_only=True) | own,
                    capture_output=True,
                    timeout=2 * _PATIENCE,
                )
            except subprocess.TimeoutExpired:
                return False
            return probe.returncode == 0 and set(FAILURES).isdisjoint(counters.read_text().split())


def _refuse(message: str, fix: str) -> UsageError:
    return UsageError(Diagnostic(message, fix=fix))
