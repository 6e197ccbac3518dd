"""Finds the files around an ATen folder that also shape its output, in a checkout or in a wheel."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from ..base.diagnostics import Place, Problems, fail
from ..base.locations import AUTOGRAD_FRAME_PREFIX, AUTOGRAD_TABLE_FILES, SHIM_FOLDER, SideFolder, Step
from ..products.options import shim_devices
from ..system.recorder import Recorder
from .settings import Settings

_SHIM_LISTS = os.path.join("aoti", "fallback_ops.py")
_AUTOGRAD_FRAMES = (
    "ADInplaceOrViewType.cpp",
    "Functions.cpp",
    "Functions.h",
    "TraceType.cpp",
    "VariableType.cpp",
    "VariableType.h",
    "ViewFuncs.cpp",
    "ViewFuncs.h",
    "variable_factories.h",
)


class AutogradFiles(NamedTuple):
    """The paths of what a run reads from PyTorch's autograd generator. The tables and the frames go by their names."""

    derivatives: str | None = None
    tables: Mapping[str, str] = {}
    frames: Mapping[str, str] = {}


def root_above(aten: str) -> str:
    """Returns the folder in which `torch` and `torchgen` stand, three levels up from either place that ATen can be."""
    above = os.path.join(aten, "..", "..", "..")
    # The short spelling reads better in messages, but it leads elsewhere if a folder on the way is a link.
    if os.path.realpath(os.path.normpath(above)) == os.path.realpath(above):
        return os.path.normpath(above)
    return os.path.realpath(above)


def find_shim_lists(aten: str, settings: Settings, recorder: Recorder, warnings: Problems) -> str | None:
    """Returns the path of the file that lists the operators with AOTInductor shims, or None if no shims are written."""
    if not settings.aoti:
        return None
    if settings.shim_lists is not None:
        return settings.shim_lists
    # After ATen's own tree come the places where `python -m torchgen.gen` would have found its package.
    for package in (os.path.join(root_above(aten), "torchgen"), "torchgen", recorder.find_package("torchgen")):
        if package is not None and recorder.is_file(os.path.join(package, _SHIM_LISTS)):
            return os.path.join(package, _SHIM_LISTS)
    message = f"the AOTInductor shims need torchgen/{_SHIM_LISTS}, which is neither beside ATen nor installed"
    if settings.emit.style.shim_lists_flag:
        fix = f"name that file with {settings.emit.style.shim_lists_flag}"
    else:
        fix = "use the ATen folder of a whole checkout, or install torch"
    if Step.SOURCES in settings.steps and settings.needs_shims:
        raise fail(message, None, fix)
    if Step.SOURCES in settings.steps:
        warnings.warning(f"{message}, so no c_shim_*.cpp is written", None, fix)
    return None


def find_shim_headers(shim_lists: str, settings: Settings, recorder: Recorder) -> dict[str, str]:
    """Returns the path of each device's shim header that the run must agree with. They need not exist."""
    if Step.SOURCES not in settings.steps or settings.update_shims:
        return {}
    folder = settings.side_folders.get(SideFolder.AOTI)
    if folder is None:
        root = os.path.dirname(os.path.dirname(os.path.dirname(shim_lists)))
        in_checkout = os.path.join(root, SHIM_FOLDER)
        in_wheel = os.path.join(root, "torch", "include", SHIM_FOLDER)
        folder = in_wheel if not recorder.is_folder(in_checkout) and recorder.is_folder(in_wheel) else in_checkout
    return {device: os.path.join(folder, f"c_shim_{device}.h") for device in shim_devices(settings.emit)}


def find_autograd(aten: str, settings: Settings, recorder: Recorder) -> AutogradFiles:
    """Each file is the checkout's if that has it, and otherwise the installed wheel's.

    An overlay of an ATen folder that has no formulas anywhere beside it gets none.
    """
    beside = [
        os.path.join(root_above(aten), "tools", "autograd"),
        os.path.join(os.path.dirname(os.path.normpath(aten)), "autograd"),
    ]
    has_own_formulas = any(recorder.is_file(os.path.join(folder, "derivatives.yaml")) for folder in beside)
    if not (has_own_formulas or settings.derivatives or settings.emit.autograd):
        return AutogradFiles()

    def find(name: str) -> str:
        for folder in beside:
            if recorder.is_file(os.path.join(folder, name)):
                return os.path.join(folder, name)
        if package := recorder.find_package("torchgen"):
            return os.path.join(package, "packaged", "autograd", name)
        fix = "use the ATen folder of a whole checkout, or install torch"
        raise fail(f"autograd needs tools/autograd/{name}, which is neither beside ATen nor installed", None, fix)

    frames = _AUTOGRAD_FRAMES if settings.emit.autograd else ()
    return AutogradFiles(
        derivatives=find("derivatives.yaml"),
        tables={name: find(name) for name in AUTOGRAD_TABLE_FILES},
        frames={AUTOGRAD_FRAME_PREFIX + name: find(os.path.join("templates", name)) for name in frames},
    )


def find_native_aot(aten: str, settings: Settings, recorder: Recorder) -> list[str]:
    """Returns the paths of the native-AOT declarations: one `aot.py` in the folder of each such kernel."""
    folder = settings.native_aot_folder or os.path.join(root_above(aten), "torch", "_native", "ops")
    if settings.no_native_aot or not recorder.is_folder(folder):
        return []
    declarations = []
    try:
        for name in recorder.list_folder(folder):
            kernel_folder = os.path.join(folder, name)
            if recorder.is_folder(kernel_folder) and recorder.list_folder(kernel_folder, _is_declaration):
                declarations.append(os.path.join(kernel_folder, "aot.py"))
    except OSError as error:
        raise fail(f"cannot read this folder: {error.strerror}", Place(error.filename)) from None
    return declarations


def _is_declaration(name: str) -> bool:
    return name == "aot.py"
