"""The files through which a build system follows a run: CMake lists of the outputs, a depfile and a stamp."""

from __future__ import annotations

import argparse
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial

from ..base import digest
from ..base.diagnostics import Diagnostic, Place, UsageError, fail
from ..build import identity, release
from ..build.run import Build
from ..store import manifest
from .configuration import find_config

#: Files that the manifest does not own, and how to make each. They are never removed.
Makers = Mapping[str, Callable[[], bytes]]
_PREFIXES = ("", "core_", "cpu_vec_", "ops_", "cuda_")
#: File times come from a clock that may lag the real one by this much.
_TICK_NS = 10_000_000


def add_options(add: Callable[..., object]) -> None:
    add("--output-dependencies", "-o", metavar="FILE", help="write CMake lists of the outputs, in and beside FILE")
    add("--dry-run", action="store_true", help="check the inputs and write the lists, but no output")
    add("--stamp", metavar="FILE", help="touch this file after a successful run")
    add("--depfile", metavar="FILE", help="write a Makefile rule that makes the stamp depend on every input")


def _refusal(what: str, text: str, fix: str) -> UsageError:
    return UsageError(Diagnostic(f"{what} cannot hold {text!r}", None, fix))


def _cmake_folder(out: str) -> str:
    """The output folder as given, for use between double quotes."""
    # No escape carries these through a list and into a generator unchanged.
    odd = re.search(r"[;\\\x00-\x1f]|\$<", out)
    if odd or out.count("[") != out.count("]"):
        raise _refusal("a path in a CMake list", odd[0] if odd else "[", f"choose an output folder other than {out}")
    parts = [re.sub(r'["$]', r"\\\g<0>", part) + "/" for part in out.split("/") if part not in ("", ".")]
    return "/" * out.startswith("/") + "".join(parts)


def _lists(build: Build, path: str, xpu: bool) -> Makers:
    folder, name = os.path.split(path)
    variable, out = os.path.splitext(name)[0], _cmake_folder(build.settings.out)
    if not re.fullmatch(r"[\w.+-]+", variable, re.A):
        raise _refusal("a CMake variable's name", variable, "name the list with letters, digits and underscores")
    prefixes = (*_PREFIXES, "xpu_") if xpu else _PREFIXES

    def content(prefix: str) -> bytes:
        # A device without a list of its own is in the first.
        outputs = [o for o in build.index().plan if o.step in build.settings.steps and o.form.listing != "-"]
        paths = [o.path for o in outputs if (o.form.listing if o.form.listing in prefixes else "") == prefix]
        lines = [f'    "{out}{path}"' for path in sorted(paths)]
        return os.fsencode("\n".join(["set(", prefix + variable, *lines, ")"]))

    return {os.path.join(folder, prefix + name): partial(content, prefix) for prefix in prefixes}


def _prerequisites(build: Build) -> Iterator[str]:
    """A folder stands for the files that may be added to it."""
    inputs = build.inputs
    yield from filter(None, (*inputs.files, find_config()[0]))
    yield from map(os.path.dirname, (*inputs.frames.values(), *inputs.overrides.values()))
    folder = inputs.checkout.native_aot_folder if inputs.checkout and not build.settings.no_native_aot else ""
    if os.path.isdir(folder):
        yield from (folder, *(item.path for item in os.scandir(folder) if item.is_dir() and item.name != "__pycache__"))
    if (torch := release.installed("torch")) and os.path.isfile(path := os.path.join(torch, "version.py")):
        yield path
    for package in identity.package_folders():
        for folder, _, names in os.walk(package):
            yield from (os.path.join(folder, name) for name in names if not folder.endswith("__pycache__"))


def _for_make(path: str) -> str:
    if odd := re.search(r"[\\\x00-\x1f]", path):
        raise _refusal("a path in a depfile", odd[0], f"rename {path}")
    return re.sub(r"[ #]", r"\\\g<0>", path).replace("$", "$$")


def _depfile(build: Build, stamp: str) -> bytes:
    paths = sorted(set(map(os.path.abspath, _prerequisites(build))))
    return os.fsencode(" \\\n  ".join([f"{_for_make(stamp)}:", *map(_for_make, paths)]) + "\n")


def _content(path: str) -> bytes | None:
    with suppress(OSError), open(path, "rb") as file:
        return file.read()
    return None


def _put(path: str, data: bytes, mtime_ns: int = 0) -> None:
    """Leaves an equal file untouched, and never shows half of one."""
    target = os.path.realpath(path)
    temporary = f"{target}.{os.getpid()}.new"
    if os.path.exists(target) and not os.path.isfile(target):
        raise fail("cannot write here: this is not a plain file", Place(path))
    try:
        if _content(target) != data:
            os.makedirs(os.path.dirname(target), exist_ok=True)
            with open(temporary, "wb") as file:
                file.write(data)
            os.replace(temporary, target)
        if mtime_ns:
            os.utime(target, ns=(mtime_ns, mtime_ns))
    except OSError as error:
        with suppress(OSError):
            os.unlink(temporary)
        raise fail(f"cannot write here: {error.strerror}", Place(path)) from None


def _refresh(build: Build, makers: Makers, remember: bool) -> None:
    """Making them needs the whole plan, so their digests are kept for the runs that have nothing else to do."""
    out, name = build.settings.out, "-".join(["beside", *build.settings.steps])

    def state() -> dict[str, object]:
        files = {path: digest.of_bytes(_content(path) or b"") for path in makers}
        return {"format": manifest.FORMAT, "made from": [build.inputs.fingerprint, out], "files": files}

    if build.is_fresh() and manifest.parsed(manifest.read_sealed(out, name)) == state():
        return
    contents = {path: make() for path, make in makers.items()}
    for path, data in contents.items():
        _put(path, data)
    if remember:
        digests = {path: digest.of_bytes(data) for path, data in contents.items()}
        try:
            build.lock()
            # Only a shortcut: without it the next run makes the files again.
            with suppress(OSError):
                manifest.write_sealed(out, name, state() | {"files": digests})
        finally:
            build.close()


def run_with(build: Build, values: argparse.Namespace, xpu: bool, others: Makers | None = None) -> None:
    """Generates, unless the run is dry, and then writes `others` and what the options of `add_options` ask for."""
    # The stamp is dated before the inputs are read, so one that is saved during the run is newer.
    started = time.time_ns() - _TICK_NS
    if values.depfile and not values.stamp:
        raise UsageError(Diagnostic("--depfile needs --stamp", None, "the stamp is the target of the depfile's rule"))
    makers = dict(_lists(build, values.output_dependencies, xpu) if values.output_dependencies else {})
    if not values.dry_run:
        makers |= others or {}
        build.generate()
    elif not build.is_fresh():
        build.index()
    if makers:
        _refresh(build, makers, remember=not values.dry_run)
    if values.depfile and not values.dry_run:
        _put(values.depfile, _depfile(build, values.stamp))
    if values.stamp and not values.dry_run:
        _put(values.stamp, _content(values.stamp) or b"", started)
