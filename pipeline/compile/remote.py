"""A cache shared by a team: the `remote` setting as ccache's remote storage.

Credentials come from the environment and go to ccache through the environment, so they reach no file or message.
"""

from __future__ import annotations

import os
import re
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
#: ccache raises one of these when the remote cache has sent an entry.
READ_COUNTERS = ("remote_storage_read_hit", "remote_storage_hit", "secondary_storage_hit")

#: A supported address starts with a network scheme and a host, or with a local scheme and an absolute path.
_SUPPORTED_START = re.compile(r"(http|redis)://[^/:]|(file|redis\+unix):/")
_UNIX_SOCKET = re.compile(r"redis\+unix:(?://[^/]*)?(?P<path>/.*)")
#: By default ccache allows 0.1 s to connect, which is too little for a distant server, and 10 s for an answer.
_TIMEOUT_SECONDS = 3
#: The first ccache that has remote storage, and the first that knows each attribute. An older one would ignore it.
_FIRST_VERSION = (4, 4)
_FIRST_VERSIONS = {
    **dict.fromkeys(["connect-timeout", "operation-timeout", "read-only", "shards", "share-hits"], _FIRST_VERSION),
    **dict.fromkeys(["layout", "umask", "update-mtime"], _FIRST_VERSION),
    "keep-alive": (4, 5),
    "header": (4, 11),
    **dict.fromkeys(["data-timeout", "request-timeout", "idle-timeout", "helper"], (4, 13)),
}


class RemoteCache(NamedTuple):
    """The address of a remote cache, and whether this run may write to it."""

    #: The URL holds no credential, and so may be shown.
    url: str
    #: The user's options for ccache, each as `name` or `name=value`.
    attributes: tuple[str, ...]
    read_only: bool

    @staticmethod
    def parse(address: str, *, read_only: bool) -> RemoteCache:
        """Raises UsageError for a bad address. No message repeats the address, which may hold a password.

        ccache puts `|` before an attribute, and from 4.13 a space and mostly an `@`. Both are taken.
        """
        url, *words = re.split(r"[|\s]+", address.strip())
        attributes = tuple(word.removeprefix("@") for word in words if word)
        if re.match(r"[a-z+]+://.*@", url) or any(word.startswith("bearer-token") for word in attributes):
            fix = "put it in OPFORGE_REMOTE_USER and OPFORGE_REMOTE_PASSWORD, or in OPFORGE_REMOTE_TOKEN"
            raise UsageError(Diagnostic("the remote's address holds a credential", fix=fix))
        if url.startswith(("https:", "rediss:")):
            fix = "use http:// or redis:// through a local proxy"
            raise UsageError(Diagnostic("ccache cannot reach a remote over TLS", fix=fix))
        if not _SUPPORTED_START.match(url):
            fix = "write http://HOST:PORT/PATH or redis://HOST:PORT"
            raise UsageError(Diagnostic("the remote's address is not understood", fix=fix))
        if any(_name_of(attribute) not in _FIRST_VERSIONS for attribute in attributes):
            fix = f"choose from {', '.join(sorted(_FIRST_VERSIONS))}"
            raise UsageError(Diagnostic("the remote's address has an attribute that ccache does not know", fix=fix))
        return RemoteCache(url, attributes, read_only)

    def obstacle(self, ccache_version: tuple[int, ...]) -> str | None:
        """Returns why that ccache cannot use this cache as it is described, or None if it can."""
        needs = {"remote storage": _FIRST_VERSION}
        if self.url.startswith("redis+unix:"):
            needs["redis+unix"] = (4, 7)
        needs |= {f"'{name}'": _FIRST_VERSIONS[name] for name in map(_name_of, self.attributes)}
        for what, (major, minor) in needs.items():
            if ccache_version < (major, minor):
                return f"{what} needs ccache {major}.{minor}, and {'.'.join(map(str, ccache_version))} is installed"
        return None

    def ccache_variables(self) -> dict[str, str]:
        """Returns the environment variables that make ccache use this cache. They hold the credentials."""
        storage = "|".join([self._url_with_login(), *self._all_attributes()])
        # ccache called it secondary storage before 4.7.
        variables = {"CCACHE_REMOTE_STORAGE": storage, "CCACHE_SECONDARY_STORAGE": storage}
        if not self.read_only:
            variables["CCACHE_RESHARE"] = "1"  # This uploads what was only in the local cache.
        return variables

    def _url_with_login(self) -> str:
        user, password = _credential("OPFORGE_REMOTE_USER"), _credential("OPFORGE_REMOTE_PASSWORD")
        if not password or self.url.startswith("file:"):
            return self.url
        # Redis takes a password alone, and ccache then wants it in the user's place.
        login = password if self.url.startswith("redis") and not user else f"{user}:{password}"
        if socket := _UNIX_SOCKET.fullmatch(self.url):
            return f"redis+unix://{login}@localhost{socket['path']}"
        return self.url.replace("://", f"://{login}@", 1)

    def _all_attributes(self) -> list[str]:
        """Of two attributes with one name, the later wins."""
        attributes = []
        if not self.url.startswith("file:"):
            attributes += [f"{name}-timeout={_TIMEOUT_SECONDS * 1000}" for name in ("connect", "operation")]
        if self.url.startswith("http:"):
            attributes.append("layout=flat")  # The server need not make folders.
            if token := _credential("OPFORGE_REMOTE_TOKEN"):
                attributes.append(f"bearer-token={token}")
        attributes += self.attributes
        if self.read_only:
            attributes.append("read-only=true")
        return attributes


def _name_of(attribute: str) -> str:
    return attribute.partition("=")[0]


def _credential(variable: str) -> str:
    """Returns the value of an environment variable, percent-encoded, or "" if it is not set."""
    return quote(os.fsencode(os.environ.get(variable, "")), safe="")
