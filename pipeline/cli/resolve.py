"""Makes a run's settings from the options that were given, then the configuration file, then the defaults."""

import os
from collections.abc import Mapping
from typing import Any

from ..base.diagnostics import Diagnostic, UsageError
from ..build.settings import CompileOptions, Settings
from ..products.options import EmitOptions
from ..system.recorder import Recorder
from .configuration import find_configuration
from .formula_options import check_formula_options
from .options import DEVICE_FLAGS, checked_values
from .receipt import DEFAULT_OUT

#: The options that say what is generated.
INPUTS = ("aten", "ops", "backend")
#: These options describe the configured inputs, and mean nothing for others.
_ABOUT_INPUTS = ("sources", "impl", "library", "templates", "shards", "derivatives", "headers", "stable-abi")
#: These are errors beside a library or a backend. They still hold for another folder of ATen.
_ABOUT_ATEN = ("autograd", "overlay")


def resolve(
    given: Mapping[str, object], recorder: Recorder, *, what: str = "option", needs_inputs: bool = True
) -> Settings:
    """Raises UsageError. `what` is the word for an option where `given` comes from."""
    values = checked_values(given, what)
    configuration = find_configuration(recorder)
    values = _still_applying(configuration.values, values) | values
    if needs_inputs and not any(values.get(name) for name in INPUTS):
        fix = "give --aten, --ops or --backend, or set one of them in opforge.toml"
        raise UsageError(Diagnostic("there is no input", None, fix))
    if values.get("impl") and not values.get("ops") and not values.get("backend"):
        raise UsageError(Diagnostic("--impl checks the kernels of a backend or a library, not ATen's"))
    if needs_inputs:
        check_formula_options(values)
    values.setdefault("out", configuration.beside(DEFAULT_OUT))
    values.setdefault("cache", configuration.cache_folder())
    values["project-folder"] = configuration.beside(".")
    return _settings_from(values)


def _still_applying(configured: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Returns the configured options, without those about its inputs if other inputs were given."""
    given_inputs, configured_inputs = _real_inputs(given), _real_inputs(configured)
    if not given_inputs or not configured_inputs or given_inputs == configured_inputs:
        return configured
    lapsed = {*INPUTS, *_ABOUT_INPUTS}
    if "ops" in given or "backend" in given:
        lapsed.update(_ABOUT_ATEN)
    return {name: value for name, value in configured.items() if name not in lapsed}


def _real_inputs(values: dict[str, Any]) -> dict[str, set[str]]:
    """Returns the files that each input option names, however their paths are spelt and ordered."""
    paths = {name: [values[name]] if name == "aten" else values[name] for name in INPUTS if name in values}
    return {name: set(map(os.path.realpath, of_option)) for name, of_option in paths.items()}


def _each_file_once(paths: tuple[str, ...]) -> tuple[str, ...]:
    """A file that is named twice counts once, under its first spelling."""
    spellings: dict[str, str] = {}
    for path in paths:
        spellings.setdefault(os.path.realpath(path), path)
    return tuple(spellings.values())


def _settings_from(values: dict[str, Any]) -> Settings:
    """Hands each value to the field of its name."""
    fields = {name.replace("-", "_"): value for name, value in values.items()}
    fields["ops"] = _each_file_once(fields.get("ops", ()))
    fields["backends"] = _each_file_once(fields.pop("backend", ()))
    fields["derivatives"] = _each_file_once(fields.get("derivatives", ()))
    fields["header_names"] = tuple(dict.fromkeys(map(os.path.basename, fields.get("headers", ()))))
    fields["devices"] = tuple(name for name in DEVICE_FLAGS if fields.pop(name, False))
    emit = {name: fields.pop(name) for name in EmitOptions._fields if name in fields}
    compiling = {name: fields.pop(name) for name in CompileOptions._fields if name in fields}
    return Settings(emit=EmitOptions(**emit), compile=CompileOptions(**compiling), **fields)
