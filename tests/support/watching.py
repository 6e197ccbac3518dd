"""Running `opforge watch` as a process of its own."""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

from support.files import write

#: How many seconds `watch` may take to report one run, which may compile, or to stop.
WATCH_TIME_LIMIT = 120
WATCHED_OPS = "- func: toy::f(Tensor x) -> Tensor\n  dispatch: {CPU: first}\n"
#: Windows' codes for a file that another process has open, and for a folder that still holds such a file.
_IN_USE = (5, 32, 145)
#: A shell starts a background job with SIGINT ignored, and every process under that job inherits the setting.
_WITH_CTRL_C = """
import signal
from opforge.cli import run
signal.signal(signal.SIGINT, signal.default_int_handler)
run()
"""


@contextmanager
def watching(*arguments):
    """Starts `opforge watch`, and yields a function that waits for its next JSON report. Ctrl-C must then stop it."""
    process = subprocess.Popen(
        [sys.executable, "-c", _WITH_CTRL_C, "watch", *arguments, "--json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )
    lines = queue.Queue()

    def read_lines():
        # Only this thread closes the pipe: closing it from another would wait for this thread's read.
        with process.stdout:
            for line in process.stdout:
                lines.put(line)
        lines.put(None)

    def next_report():
        line = lines.get(timeout=WATCH_TIME_LIMIT)
        assert line is not None, "watch ended by itself"
        return json.loads(line)

    threading.Thread(target=read_lines, daemon=True).start()
    try:
        yield next_report
        # Windows cannot send Ctrl-C to just one process.
        if os.name == "posix":
            process.send_signal(signal.SIGINT)
            assert process.wait(WATCH_TIME_LIMIT) == 0
    finally:
        process.kill()
        process.wait(WATCH_TIME_LIMIT)


def when_not_in_use(operation, *paths):
    """Renames or removes paths that `watch` may be looking at. Windows refuses that during even a `stat`."""
    deadline = time.monotonic() + WATCH_TIME_LIMIT
    while True:
        try:
            return operation(*paths)
        except OSError as error:
            if getattr(error, "winerror", None) not in _IN_USE or time.monotonic() > deadline:
                raise
        time.sleep(0.01)


def wait_until_gone(folder):
    """On Windows, a removed folder stays until `watch` lets go of it, and no new one can take its name before that."""
    deadline = time.monotonic() + WATCH_TIME_LIMIT
    while folder.name in os.listdir(folder.parent):
        assert time.monotonic() < deadline, "watch still holds the removed folder"
        time.sleep(0.01)


def save_by_rename(path, text):
    """Saves as most editors do, by writing another file and renaming it."""
    when_not_in_use(os.replace, write(path.with_name(".draft"), text), path)
