"""What ATen's output takes from beyond its YAML: the selected operators, the shim lists and native-AOT declarations."""

from __future__ import annotations

from collections.abc import Container

from ..base import digest
from ..base.diagnostics import Diagnostic, Place, Problems, UsageError, fail, nearest
from ..build.inputs import Inputs
from ..model.names import family_of
from ..model.operator import Family
from ..products import native_aot
from ..products.options import AotHook, EmitOptions
from ..profiles.profile import COMPOSITES, Profile


def _check_keys(options: EmitOptions, profile: Profile) -> None:
    wrong = []
    for flag, names in (("backend-whitelist", options.only_keys), ("static-dispatch-backend", options.static_dispatch)):
        for name in (name for name in names if name not in profile.keys):
            wrong.append(Diagnostic(f"unknown dispatch key '{name}' in --{flag}", None, nearest(name, profile.keys)))
    for key in (profile.keys[name] for name in options.static_dispatch if name in profile.keys):
        message = f"static dispatch to {key.name} needs its kernels, and they are not generated"
        if not key.built_in:
            wrong.append(Diagnostic(message, None, "choose a key that ATen has a Register file for, such as CPU"))
        elif key.flag and key.flag not in options.devices:
            wrong.append(Diagnostic(message, None, f"add --{key.flag}"))
        elif options.only_keys and key.name not in (*options.only_keys, *COMPOSITES):
            wrong.append(Diagnostic(message, None, f"add {key.name} to --backend-whitelist"))
    if wrong:
        raise UsageError(*wrong)


class AtenExtras:
    def __init__(self, inputs: Inputs, profile: Profile) -> None:
        settings, checkout = inputs.settings, inputs.checkout
        _check_keys(settings.emit, profile)
        self.options = settings.emit
        self._turn_off = "--native-aot-ops-dir=" if settings.emit.drop_in else "--no-native-aot"
        self._hooks: dict[AotHook, Place] = {}
        if settings.selection:
            from ..read.selection import read_selection

            selected = read_selection(settings.selection, inputs.files[settings.selection])
            self.options = self.options._replace(selected=selected)
        if checkout and checkout.shim_lists:
            from ..read.shim_lists import read_shim_lists

            shims = read_shim_lists(checkout.shim_lists, inputs.files[checkout.shim_lists])
            self.options = self.options._replace(shims=shims)
        if checkout and profile.switches.native_aot:
            for path in checkout.native_aot:
                self._add_hook(path, inputs.files[path], profile)
            self.options = self.options._replace(aot_hooks=tuple(sorted(self._hooks)))
        elif settings.native_aot_folder:
            raise UsageError(Diagnostic(f"torch {profile.version} has no native-AOT kernels", None, "drop the flag"))

    def _add_hook(self, path: str, data: bytes, profile: Profile) -> None:
        from ..read.aot_declarations import read_declaration

        hook, place = read_declaration(path, data, self._turn_off)
        if not profile.switches.native_aot_unstructured:
            hook = hook._replace(structured=True)
        if hook.key not in (devices := [key.name for key in profile.keys.values() if key.structured]):
            raise fail(f"DISPATCH_KEY is '{hook.key}', which is no device's key", place, nearest(hook.key, devices))
        for other, first in self._hooks.items():
            if (other.operator, other.key) == (hook.operator, hook.key):
                raise fail(f"'{hook.operator}' has a second declaration for {hook.key}", place, f"see {first.path}")
        self._hooks[hook] = place

    def ingredients(self) -> list[digest.Ingredient]:
        """What was read, not the files' bytes: an edit to a comment or to an AOT kernel renders nothing."""
        options = self.options
        read = {"selected operators": options.selected, "shim lists": options.shims, "AOT hooks": options.aot_hooks}
        return [(label, digest.of_text(repr(value))) for label, value in read.items()]

    def check_families(self, families: Container[str]) -> None:
        for hook, place in self._hooks.items():
            if family_of(hook.operator) not in families:
                fix = f"correct it, or build without native-AOT kernels: {self._turn_off}"
                raise fail(f"there is no operator '{hook.operator}'", place, fix)

    def check_hooks(self, family: Family, problems: Problems) -> None:
        for hook, place in self._hooks.items():
            if family_of(hook.operator) != family.name or len(found := native_aot.hooked(hook, family)) == 1:
                continue
            if found:
                message = f"'{hook.operator}' names several structured operators"
                problems.error(message, place, f"choose from {', '.join(operator.label for operator in found)}")
            elif hook.structured:
                problems.error(f"'{hook.operator}' is not the functional variant of a structured operator", place)
            else:
                needed = "an unstructured functional operator that returns new tensors"
                problems.error(f"with STRUCTURED = False, '{hook.operator}' must be {needed}", place)
