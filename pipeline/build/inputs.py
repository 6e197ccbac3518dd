"""Finds and reads every file that a run depends on, once, through the run's recorder."""

import os
from typing import NamedTuple

from ..base import digest
from ..base.diagnostics import Diagnostic, Place, Problems, fail
from ..products.input_files import InputFiles
from ..syntax.input_file import InputFile
from ..system.recorder import Recorder
from . import checkout, release
from .identity import generator
from .settings import Settings


class Inputs(NamedTuple):
    """What a run has read."""

    files: InputFiles
    #: The ATen folder, if the run needs one.
    aten: str | None
    #: The user's frames, by name.
    frames: dict[str, InputFile]
    #: For each device whose AOTInductor shims are checked: the path of its header, and the file if it exists.
    shim_headers: dict[str, tuple[str, InputFile | None]]
    #: The `X.Y` of the torch release whose rules apply.
    version: str
    warnings: list[Diagnostic]
    #: Equal fingerprints mean equal output and equal warnings.
    fingerprint: digest.Digest


def read_inputs(settings: Settings, recorder: Recorder) -> Inputs:
    """Raises Failure if a file is missing or cannot be read."""

    def read(path: str) -> InputFile:
        return InputFile(path, recorder.read(path))

    warnings = Problems()
    _warn_of_idle_options(settings, warnings)
    aten = _aten_folder(settings, recorder)
    operators = tags = shim_lists = None
    frames: dict[str, InputFile] = {}
    shim_headers: dict[str, tuple[str, InputFile | None]] = {}
    native_aot: list[str] = []
    if aten is not None:
        operators = read(_operators_path(aten))
        tags = read(os.path.join(aten, "native", "tags.yaml"))
    if aten is not None and (settings.generates_aten or settings.backends):
        shim_lists = checkout.find_shim_lists(aten, settings, recorder, warnings)
    if aten is not None and settings.generates_aten:
        native_aot = checkout.find_native_aot(aten, settings, recorder)
        frames = _read_templates(os.path.join(aten, "templates"), recorder, with_subfolders=False)
    autograd = checkout.AutogradFiles()
    if aten is not None and settings.reads_aten_formulas:
        autograd = checkout.find_autograd(aten, settings, recorder)
        frames |= {name: read(path) for name, path in autograd.frames.items()}
    for header in settings.headers:
        if not recorder.is_file(header):
            raise fail("there is no such file, and --headers names it", Place(header))
    if shim_lists is not None and settings.generates_aten:
        for device, path in checkout.find_shim_headers(shim_lists, settings, recorder).items():
            shim_headers[device] = (path, read(path) if recorder.is_file(path) else None)
    files = InputFiles(
        aten_operators=operators,
        tags=tags,
        overrides=_read_templates(settings.templates, recorder, with_subfolders=True) if settings.templates else {},
        libraries=tuple(map(read, settings.ops)),
        backends=tuple(map(read, settings.backends)),
        impl=tuple(map(read, settings.impl)),
        selection=read(settings.selection) if settings.selection else None,
        shim_lists=read(shim_lists) if shim_lists else None,
        native_aot=tuple(map(read, native_aot)),
        derivatives=tuple(map(read, settings.derivatives)),
        aten_derivatives=read(autograd.derivatives) if autograd.derivatives else None,
        autograd_tables={name: read(path) for name, path in autograd.tables.items()},
    )
    version = release.find_release(settings.torch_version, aten, recorder, warnings)
    fingerprint = digest.of_ingredients(
        [
            ("generator", generator().identity),
            ("settings", repr(settings.shaping_the_output())),
            *recorder.ingredients(),
        ]
    )
    return Inputs(files, aten, frames, shim_headers, version, warnings, fingerprint)


def _warn_of_idle_options(settings: Settings, warnings: Problems) -> None:
    """These are no errors, because a released command line must keep working."""
    if not settings.ops or settings.backends:
        return
    given = {"aoti": settings.aoti, "no-native-aot": settings.no_native_aot}
    given |= {device: device in settings.emit.devices for device in ("mps", "mtia")}
    for name, is_given in given.items():
        if is_given:
            warnings.warning(f"--{name} has no effect on a library", None, "leave it out")


def _operators_path(aten: str) -> str:
    return os.path.join(aten, "native", "native_functions.yaml")


def _aten_folder(settings: Settings, recorder: Recorder) -> str | None:
    """Returns the ATen folder, or None if the run needs none. A backend always needs one."""
    if settings.aten is None and not settings.backends:
        return None
    folder = release.installed_aten(recorder) if settings.aten in (None, "torch") else settings.aten
    assert folder is not None
    if not recorder.is_file(_operators_path(folder)):
        fix = "give the folder that holds native/ and templates/, such as aten/src/ATen"
        if os.path.isfile(folder):
            fix += "; a single file goes to --ops or --backend"
        raise fail("there is no native/native_functions.yaml here", Place(folder), fix)
    return folder


def _read_templates(folder: str, recorder: Recorder, *, with_subfolders: bool) -> dict[str, InputFile]:
    """Returns the files in a folder of frames or of template overrides, by their path in it."""
    try:
        names = recorder.list_folder(folder)
    except OSError as error:
        raise fail(f"cannot read this folder of templates: {error.strerror}", Place(folder)) from None
    templates = {}
    for name in names:
        path = os.path.join(folder, name)
        if recorder.is_file(path):
            templates[name] = InputFile(path, recorder.read(path))
        elif with_subfolders and recorder.is_folder(path):
            for inner_name, file in _read_templates(path, recorder, with_subfolders=True).items():
                templates[f"{name}/{inner_name}"] = file
    return templates
