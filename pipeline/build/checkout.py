"""The files around an ATen folder that also shape its output, in a checkout or a wheel: found and read."""

from __future__ import annotations

import os
from collections.abc import Callable

from . import release
from ..base.diagnostics import Place
from ..base.diagnostics import Problems
from ..base.diagnostics import fail
from ..products.options import SHIM_FOLDER
from ..products.options import shim_devices
from .settings import Settings

_SHIM_LISTS = os.path.join("aoti", "fallback_ops.py")


class Checkout:
    def __init__(self, settings: Settings, aten: str, read: Callable[[str], bytes], warnings: Problems) -> None:
        # Three levels up from aten/src/ATen or torchgen/packaged/ATen, both `torch` and `torchgen` stand side by side.
        above = os.path.join(aten, "..", "..", "..")
        self._root = os.path.normpath(above)
        if os.path.realpath(self._root) != os.path.realpath(above):
            self._root = os.path.realpath(above)
        #: The file that lists the operators with AOTInductor shims. Empty if no shims are written.
        self.shim_lists = self._find_shim_lists(settings, warnings) if settings.aoti else ""
        #: The shim headers that the run must agree with, by device. They need not exist.
        self.shim_headers: dict[str, str] = {}
        if self.shim_lists and "sources" in settings.steps and not settings.update_shims:
            folder = dict(settings.folders).get("aoti") or self._own_shim_folder()
            self.shim_headers = {d: os.path.join(folder, f"c_shim_{d}.h") for d in shim_devices(settings.emit)}
        #: The folder of native-AOT declarations, and those in it.
        self.native_aot_folder = settings.native_aot_folder or os.path.join(self._root, "torch", "_native", "ops")
        self.native_aot = [] if settings.no_native_aot else self._find_native_aot()
        headers = filter(os.path.exists, self.shim_headers.values())
        for path in filter(None, (settings.selection, self.shim_lists, *headers, *self.native_aot)):
            read(path)

    def _find_shim_lists(self, settings: Settings, warnings: Problems) -> str:
        # After ATen's own tree come the places where `python -m torchgen.gen` would have found its package.
        for package in (os.path.join(self._root, "torchgen"), "torchgen", release.installed("torchgen")):
            if package and os.path.isfile(path := os.path.join(package, _SHIM_LISTS)):
                return path
        message = f"the AOTInductor shims need torchgen/{_SHIM_LISTS}, which is neither beside ATen nor installed"
        if settings.update_shims or not settings.emit.drop_in:
            raise fail(message, None, "use the ATen folder of a whole checkout, or install torch")
        warnings.warning(message, None, "no c_shim_*.cpp is written")
        return ""

    def _own_shim_folder(self) -> str:
        root = os.path.dirname(os.path.dirname(os.path.dirname(self.shim_lists)))
        installed = os.path.join(root, "torch", "include", SHIM_FOLDER)
        in_source = os.path.join(root, SHIM_FOLDER)
        return installed if os.path.isdir(installed) and not os.path.isdir(in_source) else in_source

    def _find_native_aot(self) -> list[str]:
        try:
            names = sorted(os.listdir(self.native_aot_folder))
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise fail(f"cannot read this folder: {error.strerror}", Place(self.native_aot_folder)) from None
        return [path for name in names if os.path.exists(path := os.path.join(self.native_aot_folder, name, "aot.py"))]
