"""Every file that a run depends on, read once.

Hashing and parsing use the same bytes, so a file that is saved during a run is simply a change for the next.
"""

from __future__ import annotations

import os
import re

from ..base import digest
from . import identity
from . import release
from .checkout import Checkout
from ..base.diagnostics import Place
from ..base.diagnostics import Problems
from ..base.diagnostics import fail
from ..base.limits import MAX_FILE_BYTES
from .settings import Settings
from ..syntax.text import decode


def read_file(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            data = b"" if size > MAX_FILE_BYTES else file.read() if size else file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise fail(f"cannot read this file: {error.strerror}", Place(path)) from None
    if max(size, len(data)) > MAX_FILE_BYTES:
        raise fail(f"the file is larger than the limit of {MAX_FILE_BYTES >> 20} MiB", Place(path))
    return data


class Inputs:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.files: dict[str, bytes] = {}
        self.warnings = Problems()
        #: ATen's folder and its two files; empty where a run needs none.
        self.aten = self.operators = self.tags = ""
        #: The user's frames, and their overrides of our templates: paths by name.
        self.frames: dict[str, str] = {}
        self.overrides: dict[str, str] = {}
        if settings.aten or settings.backends:
            self._read_aten(settings.aten if settings.aten not in ("", "torch") else release.installed_aten())
        self.checkout: Checkout | None = None
        if settings.generates_aten:
            self.checkout = Checkout(settings, self.aten, self.read, self.warnings)
            self.frames = self._read_folder(os.path.join(self.aten, "templates"), deep=False)
        if settings.templates:
            self.overrides = self._read_folder(settings.templates, deep=True)
        for path in (*settings.ops, *settings.backends, *settings.impl, *filter(os.path.exists, settings.extra_inputs)):
            self.read(path)
        self.version = self._version()
        asked = (settings.aten, settings.ops, settings.backends, settings.impl, settings.aoti, settings.folders)
        #: Equal fingerprints mean equal output and equal warnings.
        self.fingerprint = digest.of_ingredients(
            [
                ("generator", identity.identity()),
                ("checked headers", repr(self.checkout and self.checkout.shim_headers)),
                ("options", repr((self.version, settings.emit, asked, self.warnings))),
                *((path, digest.of_bytes(data)) for path, data in self.files.items()),
            ]
        )

    def read(self, path: str) -> bytes:
        if path not in self.files:
            self.files[path] = read_file(path)
        return self.files[path]

    def text(self, path: str) -> str:
        return decode(path, self.files[path])

    def _read_aten(self, folder: str) -> None:
        self.aten = folder
        self.operators, self.tags = (os.path.join(folder, "native", n) for n in ("native_functions.yaml", "tags.yaml"))
        if not os.path.exists(self.operators):
            fix = "give the folder that holds native/ and templates/, such as aten/src/ATen"
            if os.path.isfile(folder):
                fix += "; a single file goes to --ops or --backend"
            raise fail("there is no native/native_functions.yaml here", Place(folder), fix)
        self.read(self.operators)
        self.read(self.tags)

    def _read_folder(self, folder: str, deep: bool, prefix: str = "") -> dict[str, str]:
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            raise fail(f"cannot read this folder of templates: {error.strerror}", Place(folder)) from None
        found = {}
        for name in names:
            path = os.path.join(folder, name)
            if name.startswith(".") or name.endswith("~"):
                continue
            if os.path.isfile(path):
                self.read(path)
                found[prefix + name] = path
            elif deep and os.path.isdir(path):
                found |= self._read_folder(path, deep, f"{prefix}{name}/")
        return found

    def _version(self) -> str:
        if self.settings.torch_version:
            return release.choose(self.settings.torch_version, None, self.warnings)
        aten = os.path.abspath(self.aten)
        if aten.endswith(os.path.join("aten", "src", "ATen")):
            path = os.path.normpath(os.path.join(self.aten, "..", "..", "..", "version.txt"))
            if os.path.isfile(path):
                return release.choose(decode(path, self.read(path)), Place(path), self.warnings)
        # ATen inside another environment's wheel has its own torch beside it.
        packaged = aten.endswith(os.path.join("torchgen", "packaged", "ATen"))
        for folder in (packaged and os.path.normpath(aten + "/../../../torch"), release.installed("torch")):
            if folder and os.path.isfile(path := os.path.join(folder, "version.py")):
                text = read_file(path).decode(errors="replace")
                if found := re.search(r"""^__version__\b.*?["'](.*?)["']""", text, re.M):
                    return release.choose(found[1], Place(path, text.count("\n", 0, found.start()) + 1), self.warnings)
        return release.choose("", None, self.warnings)
