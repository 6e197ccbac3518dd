"""Work in forked processes.

A process pool would take 40 ms to import and start, copy the inputs to its workers, and leave them waiting for ever if
the parent were killed. A forked worker inherits everything, and ends when no work is left. Where a system
cannot fork, the parent does all the work.
"""

import marshal
import math
import os
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import chain
from typing import Any, Generic, Self, TypeVar, cast

from .files import read_if_present

Item = TypeVar("Item")
Result = TypeVar("Result")

#: `parallel_map` divides its items into this many portions at most, so that one byte can number them.
_MOST_PORTIONS = 256
_CGROUP = "/sys/fs/cgroup"
#: The files that hold a CPU quota and its period, in the second and the first version of cgroups.
_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


def cores() -> int:
    """Returns the number of cores that this process may use, within the CPU quota of its container."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        # A quota of `max` or -1 means that there is none.
        with suppress(ValueError):
            quota, period = map(int, b" ".join(read_if_present(f"{_CGROUP}/{name}") or b"" for name in names).split())
            if quota > 0:
                return min(count, math.ceil(quota / period))
    return count


def job_count(asked: int | None, useful: int) -> int:
    """Returns how many processes to use, given the user's `--jobs` and the most that would save time."""
    return max(1, min(asked or cores(), useful))


class _LeftToParent(BaseException):
    """Unwinds the work on one item in a worker. It is no `Exception`, so nothing on the way takes it for a fault."""


def leave_to_parent() -> None:
    """In a worker, abandons the item at hand, which the parent then does itself. In the parent it does nothing."""
    if Worker.is_this_process:
        raise _LeftToParent


class Worker(Generic[Result]):
    """Computes a list of results in a child process. They must be values that `marshal` can carry."""

    is_this_process = False

    def __init__(self, results: Iterable[Result]) -> None:
        """`results` is lazy, and only the child consumes it."""
        reading, writing = os.pipe()
        self._pipe = open(reading, "rb")  # noqa: SIM115
        try:
            self._process: int | None = os.fork() if hasattr(os, "fork") else None
        except OSError:
            # The caller does the work itself, as it does after a child's failure.
            self._process = None
        if self._process == 0:
            self._serve(results, writing)
        os.close(writing)

    def _serve(self, results: Iterable[Result], writing: int) -> None:
        try:
            Worker.is_this_process = True
            self._pipe.close()
            # The parent is busy with its own share, so a child that wrote as it went would stall on a full pipe.
            messages = [marshal.dumps(cast(Any, result)) for result in results]
            with open(writing, "wb") as pipe:
                for message in messages:
                    pipe.write(len(message).to_bytes(8))
                    pipe.write(message)
        finally:
            os._exit(0)

    def next_result(self) -> Result | None:
        """Waits for the next result. Returns None if the child could not start, raised an exception or died."""
        size = int.from_bytes(self._pipe.read(8))
        try:
            return cast(Result, marshal.loads(self._pipe.read(size)))
        except (EOFError, ValueError):
            return None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._pipe.close()
        if self._process:
            os.kill(self._process, signal.SIGKILL)
            os.waitpid(self._process, 0)


def parallel_map(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int, first: Callable[[], object] | None = None
) -> Iterator[tuple[Item, Result]]:
    """Yields each item with its result, in no fixed order.

    Each process takes the next few items whenever it is free, so none waits for a slower one. This process calls
    `first` before it joins in, and then starts with the first items.

    Where a child calls `leave_to_parent`, raises an exception or dies, this process does the item again. So
    diagnostics and exceptions only ever come from here.
    """
    count = min(len(items), _MOST_PORTIONS)
    portions = [range(len(items) * number // count, len(items) * (number + 1) // count) for number in range(count)]
    # Reading one byte of a pipe is atomic, so the pipe hands each portion's number to just one process.
    tickets, filling = os.pipe()
    os.write(filling, bytes(range(1, count)))
    os.close(filling)

    def work_on_tickets() -> Iterator[tuple[int, Result]]:
        while ticket := os.read(tickets, 1):
            for position in portions[ticket[0]]:
                with suppress(_LeftToParent):
                    yield position, work(items[position])

    with ExitStack() as stack:
        stack.callback(os.close, tickets)
        workers = [stack.enter_context(Worker(work_on_tickets())) for _ in range(jobs - 1)]
        if first is not None:
            first()
        first_portion = ((position, work(items[position])) for portion in portions[:1] for position in portion)
        results_of_workers = [iter(worker.next_result, None) for worker in workers]
        done = set()
        for position, result in chain(first_portion, work_on_tickets(), *results_of_workers):
            done.add(position)
            yield items[position], result
    for position, item in enumerate(items):
        if position not in done:
            yield item, work(item)
