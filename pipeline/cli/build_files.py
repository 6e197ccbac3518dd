"""The files through which a build system follows a run: CMake lists of the outputs, a depfile and a stamp."""

import argparse
import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from ..base import digest
from ..base.diagnostics import Diagnostic, Place, UsageError, fail
from ..build.run import Run
from ..store.sealed import read_sealed, write_sealed
from ..system.files import read_if_present, write_if_changed
from ..system.stamps import TICK_NS

#: Files beside the outputs, each with the function that returns its bytes. opforge never removes them.
Companions = Mapping[str, Callable[[], bytes]]

_MEMO_FORMAT = 1


def add_options(add: Callable[..., object]) -> None:
    add("--output-dependencies", "-o", metavar="FILE", help="write CMake lists of the outputs, in and beside FILE")
    add("--dry-run", action="store_true", help="check the inputs and write the lists, but no output")
    add("--stamp", metavar="FILE", help="touch this file after a successful run")
    add("--depfile", metavar="FILE", help="write a Makefile rule that makes the stamp depend on every input")


def any_asked_for(values: argparse.Namespace) -> bool:
    """Whether any of the options of `add_options` was given."""
    return bool(values.output_dependencies or values.dry_run or values.stamp or values.depfile)


def generate_for_build_system(
    run: Run, values: argparse.Namespace, *, has_xpu_list: bool, companions: Companions | None = None
) -> None:
    """Generates, unless the run is dry, and then writes `companions` and what the options of `add_options` ask for."""
    # The stamp is dated before the inputs are read, so that an input which is saved during the run is newer.
    started = time.time_ns() - TICK_NS
    if values.depfile and not values.stamp:
        raise UsageError(Diagnostic("--depfile needs --stamp", None, "the stamp is the target of the depfile's rule"))
    lists: Companions = {}
    if values.output_dependencies:
        from .cmake_lists import cmake_lists

        lists = cmake_lists(run, values.output_dependencies, has_xpu_list=has_xpu_list)
    if values.dry_run:
        if not run.is_planned():
            run.check()
        _update_companions(run, lists, may_write_memo=False)
        return
    run.generate()
    _update_companions(run, {**lists, **(companions or {})}, may_write_memo=True)
    if values.depfile:
        from .depfile import depfile

        _write(values.depfile, depfile(run.recorder, values.stamp))
    if values.stamp:
        _write(values.stamp, read_if_present(values.stamp) or b"", mtime_ns=started)


def _update_companions(run: Run, companions: Companions, *, may_write_memo: bool) -> None:
    """Making the companions needs the plan, so a memo of their digests spares that to a run with nothing to do."""
    if not companions:
        return
    memo_path = run.folder.bookkeeping(f"companions-{run.settings.scope}")
    made_from = [run.inputs.fingerprint, run.settings.out]
    memo = read_sealed(memo_path, _MEMO_FORMAT).document
    present = {path: digest.of_bytes(read_if_present(path) or b"") for path in companions}
    if run.is_planned() and memo.get("made from") == made_from and memo.get("files") == present:
        return
    contents = {path: make() for path, make in companions.items()}
    for path, data in contents.items():
        _write(path, data)
    if may_write_memo:
        digests = {path: digest.of_bytes(data) for path, data in contents.items()}
        # Without the memo, the next run only makes the companions again.
        with run.locked(), suppress(OSError):
            write_sealed(memo_path, _MEMO_FORMAT, {"made from": made_from, "files": digests})


def _write(path: str, data: bytes, mtime_ns: int | None = None) -> None:
    """Writes a file of the user's choosing. If it is a symbolic link, the link stays and its target is written."""
    target = os.path.realpath(path)
    if os.path.exists(target) and not os.path.isfile(target):
        raise fail("cannot write here: this is not a plain file", Place(path))
    try:
        write_if_changed(target, data)
        if mtime_ns is not None:
            os.utime(target, ns=(mtime_ns, mtime_ns))
    except OSError as error:
        raise fail(f"cannot write here: {error.strerror}", Place(path)) from None
