"""Remote caches and launchers, against real servers on loopback."""

import base64
import re
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.marks import needs
from support.paths import ROOT
from support.tiny_build import SOURCES, Tiny, names, warnings

from opforge.base.diagnostics import UsageError
from opforge.compile import remote
from opforge.compile.remote import RemoteCache

pytestmark = [pytest.mark.compiles, needs("g++", "ccache")]

USER, PASSWORD = "the-builder", "s3cr@t/|%41$HOME"
NGINX = """
daemon off; master_process off; pid {root}/pid; error_log {root}/errors;
events {{}}
http {{
  access_log off;
  client_body_temp_path {root}/t; proxy_temp_path {root}/t; fastcgi_temp_path {root}/t;
  uwsgi_temp_path {root}/t; scgi_temp_path {root}/t;
  {server}
}}
"""


def documented_server(root, port):
    """Returns the `server` block of the docs, with this test's port and files."""
    (block,) = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/remote-cache.md").read_text(), re.S)
    ours = {"8080": f"127.0.0.1:{port}", "/var/cache/opforge": f"{root}/store", "/etc/nginx/writers": f"{root}/users"}
    return re.sub("|".join(ours), lambda match: ours[match[0]], block)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(command, port, log=subprocess.DEVNULL):
    with subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.02)
            assert server.poll() is None, f"{command[0]} did not start"
            yield
        finally:
            server.terminate()


@pytest.fixture(params=[pytest.param(name, marks=needs(name)) for name in ("nginx", "redis-server")])
def url(request, tmp_path, monkeypatch):
    root, port = tmp_path / "server", free_port()
    (root / "store").mkdir(parents=True)
    monkeypatch.setenv("OPFORGE_REMOTE_PASSWORD", PASSWORD)
    if request.param == "nginx":
        monkeypatch.setenv("OPFORGE_REMOTE_USER", USER)
        (root / "users").write_text(f"{USER}:{{PLAIN}}{PASSWORD}\n")
        (root / "conf").write_text(NGINX.format(root=root, server=documented_server(root, port)))
        scheme, command = "http", ["nginx", "-e", root / "errors", "-c", root / "conf"]
    else:
        scheme = "redis"
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--requirepass", PASSWORD]
    with serving(command, port):
        yield f"{scheme}://127.0.0.1:{port}" + ("/opforge" if scheme == "http" else "")


def test_a_second_checkout_with_an_empty_cache_compiles_nothing(url, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("CCACHE_LOGFILE", str(tmp_path / "first/log"))
    first, second = Tiny(tmp_path / "first"), Tiny(tmp_path / "else/where")
    first.build()  # What was built before the remote was set is shared too.
    reports = [
        first.build(remote=RemoteCache.parse(url, read_only=False)),
        second.build(remote=RemoteCache.parse(url, read_only=True)),
    ]
    assert (names(reports[1].cached), reports[1].precompiled_header, second.answer()) == (SOURCES, "", 101)
    assert [report.diagnostics for report in reports] == [[], []]

    written = [path.read_bytes() for root in (first.root, second.root) for path in root.rglob("*") if path.is_file()]
    everything = b"".join(written) + repr((reports, capfd.readouterr())).encode()
    for secret in (b"s3cr", USER.encode(), base64.b64encode(USER.encode())[:12]):
        assert secret not in everything


def test_a_read_only_job_stores_nothing(url, tmp_path):
    for name in ("first", "second"):
        report = Tiny(tmp_path / name).build(remote=RemoteCache.parse(url, read_only=True))
        assert (names(report.compiled), report.diagnostics) == (SOURCES, [])


def test_a_wrong_password_costs_one_warning(url, tmp_path, monkeypatch):
    monkeypatch.setenv("OPFORGE_REMOTE_PASSWORD", "mistaken")
    (warning,) = warnings(Tiny(tmp_path / "first").build(remote=RemoteCache.parse(url, read_only=False)))
    assert url in warning and "mistaken" not in warning


@contextmanager
def answering(body, seconds=0):
    """An HTTP server that accepts every upload, and answers every download with `body`, the first after `seconds`."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers["Authorization"])
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            time.sleep(seconds if len(seen) == 1 else 0)
            self.send_response(200 if body or self.command == "PUT" else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        do_PUT = do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server.server_address[1], seen
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("scheme", "fault"),
    [("http", "down"), ("redis", "down"), ("http", "silent"), ("redis", "silent"), ("http", "rubbish")],
)
def test_a_bad_remote_costs_one_warning(tmp_path, monkeypatch, scheme, fault):
    monkeypatch.setattr(remote, "_TIMEOUT_SECONDS", 1)
    tiny = Tiny(tmp_path)
    with ExitStack() as stack:
        if fault == "rubbish":
            port = stack.enter_context(answering(b"<html>Please log in</html>" * 9))[0]
        else:
            held = stack.enter_context(socket.socket())
            held.bind(("127.0.0.1", 0))
            port = held.getsockname()[1]
            if fault == "silent":
                held.listen()
        report = tiny.build(remote=RemoteCache.parse(f"{scheme}://127.0.0.1:{port}", read_only=False))
    (warning,) = warnings(report)
    assert f"remote cache {scheme}://127.0.0.1:{port}" in warning
    assert (names(report.compiled), tiny.answer()) == (SOURCES, 101)
    report = Tiny(tmp_path / "second", tiny.cache).build()
    assert (names(report.cached), report.diagnostics) == (SOURCES, [])


def test_a_token_is_sent_as_a_bearer(tmp_path, monkeypatch):
    monkeypatch.setenv("OPFORGE_REMOTE_TOKEN", "a|b=c")
    with answering(b"") as (port, seen):
        Tiny(tmp_path).build(remote=RemoteCache.parse(f"http://127.0.0.1:{port}", read_only=True))
    assert set(seen) == {"Bearer a|b=c"}


def test_a_longer_timeout_is_honoured(tmp_path, monkeypatch):
    monkeypatch.setattr(remote, "_TIMEOUT_SECONDS", 1)
    with answering(b"", seconds=2.5) as (port, seen):
        cache = RemoteCache.parse(f"http://127.0.0.1:{port}|operation-timeout=20000", read_only=False)
        assert Tiny(tmp_path).build(remote=cache).diagnostics == []
    assert len(seen) > len(SOURCES)


@pytest.mark.parametrize("attribute", ["|layout=flat", " @layout=flat"])
def test_a_shared_folder_takes_attributes_in_either_syntax(tmp_path, attribute):
    cache = RemoteCache.parse(f"file:{tmp_path}/shared{attribute}", read_only=False)
    Tiny(tmp_path / "first").build(remote=cache)
    assert names(Tiny(tmp_path / "second").build(remote=cache).cached) == SOURCES
    assert all(path.is_file() for path in (tmp_path / "shared").iterdir())


@needs("redis-server")
def test_redis_on_a_unix_socket_gets_the_password(tmp_path, monkeypatch):
    monkeypatch.setenv("OPFORGE_REMOTE_PASSWORD", PASSWORD)
    port = free_port()
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--unixsocket", f"{folder}/socket"]
        with serving([*command, "--save", "", "--requirepass", PASSWORD], port):
            cache = RemoteCache.parse(f"redis+unix:{folder}/socket", read_only=False)
            assert Tiny(tmp_path / "first").build(remote=cache).diagnostics == []
            assert names(Tiny(tmp_path / "second").build(remote=cache).cached) == SOURCES


@pytest.mark.parametrize(
    ("version", "attribute", "said"),
    [("4.3", "", "remote storage needs ccache 4.4"), ("4.7", " data-timeout=5s", "'data-timeout' needs ccache 4.13")],
)
def test_a_ccache_that_would_ignore_the_remote_costs_a_warning(tmp_path, monkeypatch, version, attribute, said):
    old = tmp_path / "old-ccache"
    old.write_text(f'#!/bin/sh\n[ "$1" = --version ] && exec echo ccache version {version}\nexec ccache "$@"\n')
    old.chmod(0o755)
    monkeypatch.setattr("opforge.compile.object_cache.find_ccache", lambda: str(old))
    cache = RemoteCache.parse(f"file:{tmp_path}/shared{attribute}", read_only=False)
    (warning,) = warnings(Tiny(tmp_path / "first").build(remote=cache))
    assert said in warning


@pytest.mark.parametrize(
    "text",
    [
        "http://me:hush@localhost",
        "http://localhost|bearer-token=hush",
        "http://localhost @bearer-token=hush",
        "http://localhost|hush=1",
        "https://localhost",
        "hush",
        "http://",
    ],
)
def test_a_bad_address_is_refused_without_being_repeated(text):
    with pytest.raises(UsageError) as raised:
        RemoteCache.parse(text, read_only=False)
    assert "hush" not in repr(raised.value.diagnostics)


@needs("distcc", "distccd")
def test_a_build_through_distccd_gives_a_library_that_loads(tmp_path, monkeypatch):
    port = free_port()
    monkeypatch.setenv("DISTCC_HOSTS", f"127.0.0.1:{port}")
    monkeypatch.setenv("DISTCC_DIR", str(tmp_path))
    monkeypatch.setenv("DISTCC_FALLBACK", "0")
    log = tmp_path / "log"
    command = ["distccd", "--daemon", "--no-detach", "--port", str(port), "--listen=127.0.0.1", "--allow=127.0.0.1"]
    tiny = Tiny(tmp_path / "project")
    with log.open("w") as file, serving([*command, "--log-stderr"], port, file):
        report = tiny.build(launcher=("distcc",))
    assert (names(report.compiled), report.precompiled_header, tiny.answer()) == (SOURCES, "", 101)
    assert log.read_text().count("COMPILE_OK") == 3
    assert names(Tiny(tmp_path / "second", tiny.cache).build(launcher=("distcc",)).cached) == SOURCES
