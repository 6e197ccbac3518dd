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

#: ccache raises one of these counters when the remote cache does not do as it was asked.
FAILURE_COUNTERS = (
    "remote_storage_error",
    "remote_storage_timeout",
    "secondary_storage_error",
    "secondary_storage_timeout",
)

#: The shape of any address of ccache's: `scheme://login@host/path|attribute|attribute`.
_ADDRESS = re.compile(r"(?P<scheme>[a-z+]+):(?://(?P<login>[^|]*@)?)?[^\s|@]+(?P<attributes>(?:\|[^\s|]+)*)")
#: A supported address starts with a network scheme and a host, or with a local scheme and an absolute path.
_SUPPORTED_START = re.compile(r"(http|redis)://[^/:]|(file|redis\+unix):/")
_NETWORK_SCHEMES = ("http", "redis")
#: By default ccache allows 0.1 s to connect, which is too little for a distant server, and 10 s for an answer.
_TIMEOUT_SECONDS = 3


class RemoteCache(NamedTuple):
    """The address of a remote cache, and whether this run may write to it."""

    #: The URL holds no credential, and so may be shown.
    url: str
    #: The user's options for ccache, each after a `|`.
    attributes: str
    read_only: bool

    @staticmethod
    def parse(address: str, *, read_only: bool) -> RemoteCache:
        """Raises UsageError for a bad address. No message repeats the address, which may hold a password."""
        match = _ADDRESS.fullmatch(address)
        if match and (match["login"] or "bearer-token" in match["attributes"]):
            fix = "put it in OPFORGE_REMOTE_USER and OPFORGE_REMOTE_PASSWORD, or in OPFORGE_REMOTE_TOKEN"
            raise UsageError(Diagnostic("the remote's address holds a credential", fix=fix))
        if match and match["scheme"] in ("https", "rediss"):
            fix = "use http:// or redis:// through a local proxy"
            raise UsageError(Diagnostic("ccache cannot reach a remote over TLS", fix=fix))
        if not match or not _SUPPORTED_START.match(address):
            fix = "write http://HOST:PORT/PATH or redis://HOST:PORT"
            raise UsageError(Diagnostic("the remote's address is not understood", fix=fix))
        url = address.partition("|")[0]
        return RemoteCache(url, match["attributes"], read_only)

    def ccache_variables(self) -> dict[str, str]:
        """Returns the environment variables that make ccache use this cache. They hold the credentials."""
        storage = self._storage_setting()
        # ccache called it secondary storage before 4.7.
        variables = {"CCACHE_REMOTE_STORAGE": storage, "CCACHE_SECONDARY_STORAGE": storage}
        if not self.read_only:
            variables["CCACHE_RESHARE"] = "1"  # This uploads what was only in the local cache.
        return variables

    def is_working(self, ccache: str, compiler: tuple[str, ...], environment: dict[str, str], scratch: Path) -> bool:
        """Looks up an empty source, so that a dead remote costs one timeout, and not one for each source."""
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            Path(folder, "probe.cpp").touch()
            counters_file = Path(folder, "counters")
            counters_file.touch()
            # With an empty local cache, ccache has to ask the remote.
            empty_cache = {"CCACHE_DIR": "cache", "CCACHE_STATSLOG": counters_file.name, "CCACHE_TEMPDIR": "."}
            try:
                probe = subprocess.run(
                    [ccache, *compiler, "-MD", "-c", "probe.cpp"],
                    cwd=folder,
                    env=environment | self._replace(read_only=True).ccache_variables() | empty_cache,
                    capture_output=True,
                    timeout=2 * _TIMEOUT_SECONDS,
                )
            except subprocess.TimeoutExpired:
                return False
            return probe.returncode == 0 and set(FAILURE_COUNTERS).isdisjoint(counters_file.read_text().split())

    def _storage_setting(self) -> str:
        """Returns ccache's `remote_storage` setting: a URL, and then attributes, of which the later ones win."""
        scheme, _, location = self.url.partition("://")
        setting = self.url
        if scheme in _NETWORK_SCHEMES:
            milliseconds = _TIMEOUT_SECONDS * 1000
            setting = f"{scheme}://{_login(scheme)}{location}"
            setting += f"|connect-timeout={milliseconds}|operation-timeout={milliseconds}"
        if scheme == "http":
            setting += "|layout=flat"  # The server need not make folders.
            token = _credential("OPFORGE_REMOTE_TOKEN")
            if token:
                setting += f"|bearer-token={token}"
        setting += self.attributes
        if self.read_only:
            setting += "|read-only=true"
        return setting


def _login(scheme: str) -> str:
    """Returns the part of a URL before the host, which is empty unless a password is set."""
    user = _credential("OPFORGE_REMOTE_USER")
    password = _credential("OPFORGE_REMOTE_PASSWORD")
    if not password:
        return ""
    if scheme == "redis" and not user:
        return f"{password}@"  # Redis takes a password alone, and ccache then wants it in the user's place.
    return f"{user}:{password}@"


def _credential(variable: str) -> str:
    """Returns the value of an environment variable, percent-encoded, or "" if it is not set."""
    return quote(os.fsencode(os.environ.get(variable, "")), safe="")
