"""Work in forked processes.

A process pool would take 40 ms to import and start, copy the inputs to its workers, and leave them waiting for ever if
the parent were killed. These inherit everything, and end when their one share is done.
"""

from __future__ import annotations

import marshal
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Generic, TypeVar, cast

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def job_count(asked: int, useful: int) -> int:
    """`asked` is 0 for one per core."""
    return max(1, min(asked or cores(), useful))


class Forked(Generic[_Result]):
    """Calls `work` in a child process. `marshal` must be able to carry its result. Always `close` it."""

    def __init__(self, work: Callable[[], _Result]) -> None:
        self._process = 0
        reading, writing = os.pipe()
        with suppress(OSError):
            self._process = os.fork()
            if not self._process:
                try:
                    os.close(reading)
                    with open(writing, "wb") as pipe:
                        pipe.write(marshal.dumps(cast(Any, work())))
                finally:
                    os._exit(0)
        os.close(writing)
        self._pipe = open(reading, "rb")  # noqa: SIM115

    def result(self) -> _Result | None:
        """Waits for it. None if the child could not start, raised or died."""
        with suppress(EOFError, ValueError):
            return cast(_Result, marshal.loads(self._pipe.read()))
        return None

    def close(self) -> None:
        self._pipe.close()
        if process := self._process:
            self._process = 0
            os.kill(process, signal.SIGKILL)
            os.waitpid(process, 0)


def forked_map(work: Callable[[_Item], _Result], items: Sequence[_Item], jobs: int) -> Iterator[tuple[_Item, _Result]]:
    """Each item with its result, in no fixed order.

    Where a child returns None, raises or dies, this process does the item again. So diagnostics and exceptions only
    ever come from here.
    """
    shares = [items[number::jobs] for number in range(jobs)]
    children: list[Forked[list[_Result]]] = []
    try:
        children.extend(Forked(partial(list, map(work, share))) for share in shares[1:])
        for number, share in enumerate(shares):
            results = children[number - 1].result() if number else None
            for at, item in enumerate(share):
                yield item, work(item) if results is None or results[at] is None else results[at]
    finally:
        for child in children:
            child.close()
