"""Running code that may crash or hang, as torch's kernels do on some inputs, in a child process."""

import mmap
import os
import pickle
import signal
import tempfile
import traceback
from typing import NamedTuple

SECONDS_PER_ITEM = 20


class Death(NamedTuple):
    """Stands for the result of an item on which the child ended."""

    reason: str


def isolated_map(function, make_items):
    """Returns `function(item)` for each of `make_items()`, or a `Death` where that crashed or raised.

    An earlier item may have damaged the heap, so an item counts as fatal only if it is a new child's first.
    `make_items` must give the same items in each child. If a child dies there, the list ends with its `Death`.
    """
    results = []
    # The child sets this byte while it is in `function`.
    in_function = mmap.mmap(-1, 1)
    while True:
        in_function[0] = 0
        found = _run_child(function, make_items, len(results), in_function)
        if not found or not isinstance(found[-1], Death):
            return results + found
        results += found[:-1] or found
        if len(found) == 1 and not in_function[0]:
            return results


def _run_child(function, make_items, first, in_function):
    with tempfile.TemporaryFile() as file:
        child = os.fork()
        if not child:
            _work(function, make_items, first, file, in_function)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        found = []
        while file.tell() < size:
            found.append(pickle.load(file))
    return found if status == 0 else [*found, Death(f"status {status}")]


def _work(function, make_items, first, file, in_function):
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    try:
        signal.alarm(SECONDS_PER_ITEM)
        for number, item in enumerate(make_items()):
            signal.alarm(SECONDS_PER_ITEM)
            if number >= first:
                in_function[0] = 1
                os.write(file.fileno(), pickle.dumps(function(item)))
                in_function[0] = 0
    except Exception:
        os.write(file.fileno(), pickle.dumps(Death(traceback.format_exc()[:1000])))
    finally:
        os._exit(0)
