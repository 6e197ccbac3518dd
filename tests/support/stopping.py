"""Stopping a run with a real signal, just before one of its writes."""

import itertools
import os
import signal
import sqlite3
import sys

from support.commands import opforge

#: The kinds of write: the audit events that change a file or a folder, and a statement to a database.
WRITES = ("open", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.utime", "sql")
#: The exit code of a child that raised an exception.
CRASHED = 99
#: The exit code of a child that failed for another reason than a write.
REFUSED = 98


def in_child(prepare, *arguments):
    """Runs a command in a forked process, and returns its exit code, or minus the signal that ended it."""
    process = os.fork()
    if process:
        return os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
    status = CRASHED
    try:
        prepare()
        result = opforge(*arguments)
        status = result.status
        if status == 1 and "error: cannot write" not in result.err:
            status = REFUSED
    finally:
        os._exit(status)


def stop_at(number, sent, kinds=WRITES):
    """Makes this process send itself a signal once it has made `number` writes of these kinds and starts another."""
    writes = itertools.count()

    def count_write(*_):
        if next(writes) == number:
            os.kill(os.getpid(), sent)

    def audit(event, arguments):
        is_read = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if event in kinds and not is_read:
            count_write()

    def connect(*arguments, real=sqlite3.connect, **options):
        connection = real(*arguments, **options)
        connection.set_trace_callback(count_write)
        return connection

    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Python would swallow a KeyboardInterrupt inside SQLite's callback.
    if "sql" in kinds and sent == signal.SIGKILL:
        sqlite3.connect = connect
    sys.addaudithook(audit)
