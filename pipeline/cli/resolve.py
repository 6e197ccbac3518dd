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
from .options import checked_values
from .receipt import DEFAULT_OUT

#: The options that say what is generated.
INPUTS = ("aten", "ops", "backend")
#: These options describe the configured inputs, and mean nothing for others.
_ABOUT_INPUTS = ("sources", "impl", "library", "templates", "shards", "derivatives", "headers", "stable-abi")
_DEVICES = ("mps", "xpu", "mtia")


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
    given_inputs = {name: given[name] for name in INPUTS if name in given}
    configured_inputs = {name: configured[name] for name in INPUTS if name in configured}
    if not given_inputs or not configured_inputs or given_inputs == configured_inputs:
        return configured
    return {name: value for name, value in configured.items() if name not in INPUTS + _ABOUT_INPUTS}


def _settings_from(values: dict[str, Any]) -> Settings:
    """Hands each value to the field of its name."""
    fields = {name.replace("-", "_"): value for name, value in values.items()}
    # A file that is named twice counts once.
    fields["ops"] = tuple(dict.fromkeys(fields.get("ops", ())))
    fields["backends"] = tuple(dict.fromkeys(fields.pop("backend", ())))
    fields["derivatives"] = tuple(dict.fromkeys(fields.get("derivatives", ())))
    fields["header_names"] = tuple(dict.fromkeys(map(os.path.basename, fields.get("headers", ()))))
    fields["devices"] = tuple(name for name in _DEVICES if fields.pop(name, False))
    emit = {name: fields.pop(name) for name in EmitOptions._fields if name in fields}
    compiling = {name: fields.pop(name) for name in CompileOptions._fields if name in fields}
    return Settings(emit=EmitOptions(**emit), compile=CompileOptions(**compiling), **fields)
