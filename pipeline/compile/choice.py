"""From a build's settings and outputs to a plan: which keys, which files, which flags and which prelude."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..base.diagnostics import Diagnostic, Failure, Place, UsageError, fail, nearest
from ..build import release
from ..build.inputs import read_file
from ..build.run import Build
from ..profiles.profile import EXPLICIT, NON_FUNCTIONAL, DispatchKey, load_profile
from ..system.workers import cores
from . import prelude, wheel
from .lean import BACKEND_PRELUDE, LeanAten, LeanBackends, backend_prelude, template
from .origins import Origins
from .overlay import GENERATED_KERNELS, Overlay
from .plan import PRELUDE, Plan, Unit, build_folder
from .remote import Remote
from .toolchain import Torch, split

if TYPE_CHECKING:
    from ..model.backend import Backend

FLAGS = ("-std=c++20", "-O2", "-fPIC", "-fno-semantic-interposition", "-fvisibility-inlines-hidden")
#: As the wheel's own Register files were compiled.
ATEN_FLAGS = ("-DNDEBUG", "-DCAFFE2_BUILD_MAIN_LIB", "-DAT_PER_OPERATOR_HEADERS")

_FRAMES = ("RegisterDispatchKey.cpp", "RegisterDispatchDefinitions.ini")
_CPP = (".cpp", ".cc", ".cxx", ".c++", ".C")
_BUILT = (".o", ".a", ".so")


class Choice:
    """Making one checks the settings, and writes nothing."""

    def __init__(self, build: Build, torch: Torch) -> None:
        self.build, self.settings, self.torch = build, build.settings, torch
        settings = build.settings
        self.out = Path(settings.out).resolve()
        if settings.overlay and not settings.generates_aten:
            raise UsageError(Diagnostic("--overlay compares an ATen with the wheel's", fix="give --aten alone"))
        self.remote = Remote.parse(settings.remote, settings.remote_read_only) if settings.remote else None
        self.launcher = _launcher(settings.launcher)
        self.sources = {Path(name).resolve(): _source_text(name) for name in settings.sources}
        self.origins = Origins(build, self.out)
        self.notes: list[Diagnostic] = []
        self.keys = self._keys()
        self.difference = wheel.compare(build, self.keys) if settings.generates_aten else None
        self._check_against_wheel()

    @property
    def library(self) -> Path:
        names = "_".join(target.name.strip(":").lower() for target in self.build.parse()) or "operators"
        default = self.out / ".opforge" / f"lib{names[:100]}{'_overlay' * self.settings.overlay}.so"
        return Path(self.settings.library).absolute() if self.settings.library else default

    @property
    def prebuilt(self) -> list[str]:
        return [str(path) for path, text in self.sources.items() if text is None]

    def _keys(self) -> list[str]:
        known = load_profile(self.build.inputs.version).keys
        present = {output.form.key for output in self.origins.index.plan if output.path.endswith(".cpp")} - {""}
        # A vendor's backend brings its own device library.
        obstacles = {name: "" if self.settings.backends else self._obstacle(known.get(name)) for name in present}
        for name in self.settings.keys:
            if name not in present and name not in known:
                fix = nearest(name, present, f"choose from {', '.join(sorted(present))}")
                raise UsageError(Diagnostic(f"unknown dispatch key '{name}' in --keys", fix=fix))
            if obstacles.get(name):
                raise fail(f"the {name} key cannot be built here: {obstacles[name]}")
            if name not in present:
                self.notes.append(Diagnostic(f"these inputs have no {name} kernel", severity="warning"))
        if self.settings.keys:
            return sorted(present.intersection(self.settings.keys))
        if skipped := sorted(name for name in present if obstacles[name]):
            message = f"this torch and toolchain cannot build {', '.join(skipped)}, which the library leaves out"
            self.notes.append(Diagnostic(message, severity="note"))
        return sorted(present.difference(skipped))

    def _obstacle(self, key: DispatchKey | None) -> str:
        device = (key.device or key.flag) if key else ""
        if device and not self.torch.has_library(f"torch_{device}"):
            return f"the installed torch has no {device.upper()} library"
        if device == "cuda" and not (_cuda_headers() / "cuda_runtime.h").exists():
            return "the CUDA toolkit was not found; install it, or set CUDA_HOME"
        return ""

    def _check_against_wheel(self) -> None:
        if self.difference is None:
            return
        if self.build.inputs.version != self.torch.release:
            message = f"this is ATen of torch {self.build.inputs.version}, and {self.torch.release} is installed"
            self.notes.append(Diagnostic(message, fix="install the matching torch if it fails", severity="warning"))
        impossible = self.difference.impossible
        if self.settings.overlay and impossible:
            raise Failure(*(d._replace(message=f"cannot overlay this: {d.message}") for d in impossible))
        self.notes += [diagnostic._replace(severity="warning") for diagnostic in impossible]
        if self.settings.overlay and not self.difference.changed and not self.difference.added:
            self.notes.append(
                Diagnostic("no operator or kernel of these keys differs from the wheel's", severity="note")
            )

    def plan(self) -> Plan:
        """Also writes the sources that live in the build folder."""
        texts = {path: text for path, text in self.sources.items() if text is not None}
        suited = {path for path, text in texts.items() if prelude.suits(text)}
        header = template("torch.h" if self.difference is None else "tensor.h")
        whole = {path for path in suited if prelude.includes_all_operators(texts[path])}
        if whole and self.difference is None:
            # In a source that did not ask for them, ATen's functions could win over the user's of the same name.
            header, suited = f"{header}#include <ATen/ATen.h>\n", whole
        units = [*self._generated(), *(Unit(path, PRELUDE if path in suited else "") for path in texts)]
        guards = any(vendor.device_guard for vendor in self._lean_backends())
        return Plan(
            self.out,
            Path(self.settings.cache).absolute(),
            tuple(units),
            {PRELUDE: header, BACKEND_PRELUDE: backend_prelude(guards)},
            FLAGS + (ATEN_FLAGS if self.difference is not None else ()),
            self.settings.jobs or cores(),
            self.remote,
            self.launcher,
        )

    def _generated(self) -> Iterator[Unit]:
        outputs = [output for output in self.origins.index.plan if output.path.endswith(".cpp")]
        if self.difference is None:
            chosen = [output for output in outputs if output.form.key in ("", *self.keys)]
            yield from self._without_aten({self.out / output.path: output.form.key for output in chosen})
            return
        folder, inputs = build_folder(self.out), self.build.inputs
        overlay = Overlay(self.origins, self.difference, folder / "overlay")
        sources = dict.fromkeys(overlay.operators(with_kernels=self.settings.overlay), "")
        if self.settings.overlay:
            sources |= {path: path.stem.removeprefix("Register") for path in overlay.registrations()}
        else:
            composite = EXPLICIT in self.keys or NON_FUNCTIONAL in self.keys
            for output in sorted(outputs, key=lambda output: output.path):
                wanted = output.form.key in self.keys or (composite and output.form.name == GENERATED_KERNELS)
                if wanted and output.records:
                    sources[self.out / output.path] = output.form.key
        lean = LeanAten(self.out, folder / "lean", inputs.text(inputs.frames[_FRAMES[0]]), self.difference)
        keys = load_profile(inputs.version).keys if self._has_stock_frames() else {}
        plain = {name for name, key in keys.items() if key.built_in and not key.device and not key.flag}
        units = [lean.unit(path) if key in plain else self._unit(path, key) for path, key in sources.items()]
        yield from (lean.shared(), *units)

    def _without_aten(self, sources: dict[Path, str]) -> list[Unit]:
        supports = [vendor.support_header for vendor in self._lean_backends()]
        lean = LeanBackends(self.out, build_folder(self.out) / "lean", supports)
        units = [lean.unit(path) or self._unit(path, key) for path, key in sources.items()]
        return [lean.shared(), *units] if any(unit.stand_in for unit in units) else units

    def _lean_backends(self) -> list[Backend]:
        """One Register file would not repay the shared one. Code of the user's in it may need any of its includes."""
        if not self.settings.backends or self.difference is not None or self.build.inputs.overrides:
            return []
        from ..targets.backend import BackendTarget

        backends = [target for target in self.build.parse() if isinstance(target, BackendTarget)]
        return [one.vendor for one in backends if one.vendor and one.shards > 1 and not one.vendor.extra_headers]

    def _has_stock_frames(self) -> bool:
        """Code of the user's in a Register file may need any of its includes."""
        inputs, stock = self.build.inputs, Path(release.installed_aten(), "templates")
        same = all(inputs.files[inputs.frames[name]] == read_file(str(stock / name)) for name in _FRAMES)
        return same and not inputs.overrides

    def _unit(self, source: Path, key: str = "") -> Unit:
        traits = load_profile(self.build.inputs.version).keys.get(key)
        flags = ("-isystem", str(_cuda_headers())) if traits and traits.device == "cuda" else ()
        return Unit(source, PRELUDE if prelude.suits(source.read_text("utf-8", "replace")) else "", flags)


def _cuda_headers() -> Path:
    return Path(os.environ.get("CUDA_HOME") or "/usr/local/cuda").absolute() / "include"


def _source_text(name: str) -> str | None:
    """None for a file that goes straight to the linker."""
    if name.endswith(_CPP):
        return read_file(name).decode(errors="replace")
    if not os.path.isfile(name):
        raise fail("there is no such file", Place(name))
    if not name.endswith(_BUILT):
        fix = "give C++ files (.cpp, .cc, .cxx); compile anything else yourself, and give its .o, .a or .so"
        raise UsageError(Diagnostic(f"{name} is not a C++ source", fix=fix))
    return None


def _launcher(text: str) -> tuple[str, ...]:
    words = split(text, "the launcher")
    if not words or Path(words[0]).name == "ccache":
        return ()
    if not (program := shutil.which(words[0])):
        raise fail(f"the launcher '{words[0]}' was not found", fix="install it, or remove the setting")
    return (os.path.abspath(program), *words[1:])
