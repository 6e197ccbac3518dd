"""Decides which dispatch keys a library holds, and what their sources need from the machine."""

from collections.abc import Collection

from ..base.diagnostics import Diagnostic, UsageError, fail, nearest
from ..build.settings import Settings
from ..profiles.profile import DispatchKey, Profile
from .cuda import cuda_home
from .toolchain import Torch


def choose_keys(
    generated_keys: Collection[str], settings: Settings, profile: Profile, torch: Torch, notes: list[Diagnostic]
) -> list[str]:
    """Returns the keys that `--keys` names, or else all of `generated_keys` that can be built here."""
    obstacles = {}
    if not settings.backends:  # A backend brings its own device library.
        for name in generated_keys:
            if obstacle := obstacle_to(profile.keys.get(name), torch):
                obstacles[name] = obstacle

    asked = settings.compile.keys
    if not asked:
        return sorted(name for name in generated_keys if name not in obstacles)

    for name in asked:
        if name not in generated_keys and name not in profile.keys:
            fix = nearest(name, generated_keys, f"choose from {', '.join(sorted(generated_keys))}")
            raise UsageError(Diagnostic(f"unknown dispatch key '{name}' in --keys", fix=fix))
        if name in obstacles:
            raise fail(f"the {name} key cannot be built here: {obstacles[name]}")
        if name not in generated_keys:
            notes.append(Diagnostic(f"these inputs have no {name} kernel", severity="warning"))
    return sorted(name for name in generated_keys if name in asked)


def obstacle_to(key: DispatchKey | None, torch: Torch) -> str | None:
    """Returns why a key cannot be built here, or None if it can."""
    if key is None:
        return None
    device = key.device if key.device else key.flag
    if device and not torch.has_library(f"torch_{device}"):
        return f"the installed torch has no {device.upper()} library"
    if device == "cuda" and not (cuda_home() / "include/cuda_runtime.h").exists():
        return "the CUDA toolkit was not found; install it, or set CUDA_HOME"
    return None
