"""From the library that is asked for to a compile job: which sources, in which form, and with which flags."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..base.locations import AUTOGRAD_FRAME_PREFIX
from ..build import checkout, release
from ..build.run import Run
from ..link.plan import PlannedOutput
from ..model.autograd.scope import AUTOGRAD
from ..model.backend import Backend
from ..products.backend.forms import is_sharded
from ..products.backend.register import holds_wrappers
from ..products.context import SUPPORT_HEADER
from ..profiles.profile import EXPLICIT, NON_FUNCTIONAL, load_profile
from ..system.files import read_if_present, write_if_changed
from ..system.workers import cores
from . import overlay, unity
from .job import CompileJob, Headers, TranslationUnit
from .lean import REGISTER_FRAME, LeanFiles, LeanForm, frame_without_includes
from .spec import LibrarySpec, absolute_path
from .toolchain import Compiler, Torch, openmp_flags
from .wheel import WheelDifference

FLAGS = ("-std=c++20", "-O2", "-fPIC", "-fno-semantic-interposition", "-fvisibility-inlines-hidden")
#: The wheel's own Register files were compiled with these.
ATEN_FLAGS = ("-DNDEBUG", "-DCAFFE2_BUILD_MAIN_LIB", "-DAT_PER_OPERATOR_HEADERS")

_ATEN_SUPPORT = f"ATen/{SUPPORT_HEADER}"
_TENSOR_HEADERS = ("ATen/core/TensorBody.h", "ATen/MethodOperators.h")
_REGISTER_FRAMES = (REGISTER_FRAME, "RegisterDispatchDefinitions.ini")


class LibrarySources(NamedTuple):
    """A compile job, with what is known of its sources besides how to compile them."""

    job: CompileJob
    #: The dispatch key of each source. It is None for the user's sources and for the files that keys share.
    keys: dict[Path, str | None]


def prepare_sources(run: Run, spec: LibrarySpec, torch: Torch, compiler: Compiler) -> LibrarySources:
    """Returns the job, and writes those of its sources that live in the build folder, whose lock the caller holds."""
    generated = _GeneratedSources(run, spec)
    if spec.difference is None:
        generated.add_libraries_and_backends(_lean_backends(run, spec), torch)
    else:
        generated.add_aten(spec.difference)
    job = CompileJob(
        out=spec.code.out,
        cache=Path(run.settings.cache).absolute(),
        working_folder=spec.working_folder,
        translation_units=(*generated.translation_units, *map(TranslationUnit, spec.user_sources)),
        flags=FLAGS + openmp_flags(torch, compiler) + (() if spec.difference is None else ATEN_FLAGS),
        include_folders=spec.include_folders,
        header_folders=tuple(dict.fromkeys(absolute_path(header).parent for header in run.settings.headers)),
        processes=run.settings.jobs or cores(),
        remote=spec.remote,
        launcher=spec.launcher,
    )
    if spec.difference is not None and _needs_only_stock_methods(run, spec.difference, torch):
        without_formulas = [each for each in generated.translation_units if each not in generated.with_formulas]
        job = _with_stock_tensor(job, without_formulas, torch)
    sources = [source for translation_unit in job.translation_units for source in translation_unit.reported_sources]
    return LibrarySources(job, {source: generated.keys.get(source) for source in sources})


def _needs_only_stock_methods(run: Run, difference: WheelDifference, torch: Torch) -> bool:
    """Whether the wheel's Tensor will do for the generated sources. Their own code calls no new method."""
    inputs = run.inputs
    is_compatible = inputs.version == torch.release and not difference.alters_methods
    frames = [name for name in inputs.frames if not name.startswith(AUTOGRAD_FRAME_PREFIX)]
    return is_compatible and _are_stock_frames(run, frames)


def _are_stock_frames(run: Run, names: Iterable[str]) -> bool:
    """Whether the files made from these frames hold no code of the user's, which may need any include or method."""
    folder = Path(release.installed_aten(), "templates")
    is_stock = (run.inputs.frames[name].data == read_if_present(folder / name) for name in names)
    return not run.inputs.files.overrides and all(is_stock)


def _with_stock_tensor(job: CompileJob, generated: Collection[TranslationUnit], torch: Torch) -> CompileJob:
    for name in _TENSOR_HEADERS:
        write_if_changed(job.stock_tensor_folder / name, (torch.headers / name).read_bytes())
    units = [
        replace(unit, headers=Headers.STOCK_TENSOR) if unit in generated and unit.headers is Headers.GENERATED else unit
        for unit in job.translation_units
    ]
    return replace(job, translation_units=tuple(units))


def _lean_backends(run: Run, spec: LibrarySpec) -> dict[str, Backend]:
    """Returns the backends whose Register files get lean copies, by the name of their target.

    A single Register file would not repay shared.cpp. Code of the user's in a file may need any of its includes.
    """
    if run.inputs.files.overrides:
        return {}
    backends = {}
    for target in spec.code.targets:
        context = target.context
        has_support_code = context.layout.support_namespace is not None
        if has_support_code and is_sharded(context) and not context.backend.extra_headers:
            backends[target.name] = context.backend
    return backends


class _GeneratedSources:
    """Collects the translation units of the generated code, in the order in which they are to be compiled."""

    def __init__(self, run: Run, spec: LibrarySpec) -> None:
        self._run = run
        self._spec = spec
        self._code = spec.code
        self._profile = load_profile(run.inputs.version)
        changed = {} if spec.difference is None else spec.difference.changed
        self.lean = LeanFiles(spec.code, changed, spec.working_folder)
        self.translation_units: list[TranslationUnit] = []
        #: Those of ATen's that hold code of the user's, which may call any new method.
        self.with_formulas: set[TranslationUnit] = set()
        self.keys: dict[Path, str | None] = {}

    def add_libraries_and_backends(self, lean_backends: dict[str, Backend], torch: Torch) -> None:
        outputs = [output for output in self._code.sources if output.form.key in (None, *self._spec.keys)]
        self.keys = {self._code.out / output.path: output.form.key for output in outputs}
        self.translation_units += unity.write_small_libraries(outputs, self._spec, self._run, torch)
        united = {part for translation_unit in self.translation_units for part in translation_unit.parts}
        for output in outputs:
            key, source = output.form.key, self._code.out / output.path
            backend = lean_backends.get(output.target)
            if backend is not None and holds_wrappers(output.form):
                copy = self.lean.copy_of_output(output, LeanForm(self._code.frame(output), backend.support_header))
                self._add(TranslationUnit(source, substitute=copy), key)
            elif source not in united:
                self._add_output(output)
        if any(translation_unit.substitute for translation_unit in self.translation_units):
            supports = [backend.support_header for backend in lean_backends.values()]
            self.translation_units.insert(0, self.lean.write_shared_files(supports))

    def add_aten(self, difference: WheelDifference) -> None:
        is_overlay = self._run.settings.compile.overlay
        if difference.added:
            source = overlay.write_new_operators(self._code, difference, with_kernels=is_overlay)
            self._add(TranslationUnit(source), key=None)
        if is_overlay:
            self._add_changed_derivatives(difference)
            self._add_changed_registrations(difference)
        else:
            self._add_whole_keys(difference)
        self.translation_units.insert(0, self.lean.write_shared_files([_ATEN_SUPPORT], ["left_to_stock.h"]))

    def _add_changed_derivatives(self, difference: WheelDifference) -> None:
        """They belong to no key, so that `--keys CPU` does not leave a new operator with a wrong gradient."""
        if difference.derivatives:
            from .overlay_derivatives import write_changed_derivatives

            assert self._run.inputs.aten is not None
            source = write_changed_derivatives(self._code, difference, Path(checkout.root_above(self._run.inputs.aten)))
            self._add_with_formulas(TranslationUnit(source), key=None)

    def _add_changed_registrations(self, difference: WheelDifference) -> None:
        lean_forms = self._aten_lean_forms()
        for key, source in overlay.write_changed_registrations(self._code, difference).items():
            if key in lean_forms:
                self._add(TranslationUnit(source, substitute=self.lean.copy_of_excerpt(source, lean_forms[key])), key)
            else:
                self._add(TranslationUnit(source), key)

    def _add_whole_keys(self, difference: WheelDifference) -> None:
        keys = self._spec.keys
        lean_forms = self._aten_lean_forms()
        needs_generated_kernels = EXPLICIT in keys or NON_FUNCTIONAL in keys
        for output in self._code.sources:
            key = output.form.key
            is_generated_kernels = output.form.name == overlay.GENERATED_KERNELS_FORM
            is_needed = needs_generated_kernels if is_generated_kernels else key in keys
            if not is_needed or not self._code.family_units(output):
                continue
            if key in lean_forms:
                copy = self.lean.copy_of_output(output, lean_forms[key])
                self._add(TranslationUnit(self._code.out / output.path, substitute=copy), key)
            elif key == AUTOGRAD:
                from .overlay_derivatives import write_with_renamed_nodes

                renamed = write_with_renamed_nodes(output, difference.nodes, self._code)
                self._add_with_formulas(TranslationUnit(self._code.out / output.path, substitute=renamed), key)
            else:
                self._add_output(output)

    def _aten_lean_forms(self) -> dict[str, LeanForm]:
        """Returns the form of each chosen key that gets lean copies. The keys of accelerators get none."""
        if not _are_stock_frames(self._run, _REGISTER_FRAMES):
            return {}
        forms = {output.form.key: output.form for output in self._code.sources}
        lean_forms = {}
        for name in self._spec.keys:
            key = self._profile.keys.get(name)
            if key is not None and key.built_in and not key.device and not key.flag:
                lean_forms[name] = LeanForm(frame_without_includes(forms[name], self._run.inputs.frames), _ATEN_SUPPORT)
        return lean_forms

    def _add_output(self, output: PlannedOutput) -> None:
        self._add(TranslationUnit(self._code.out / output.path), output.form.key)

    def _add_with_formulas(self, translation_unit: TranslationUnit, key: str | None) -> None:
        self._add(translation_unit, key)
        self.with_formulas.add(translation_unit)

    def _add(self, translation_unit: TranslationUnit, key: str | None) -> None:
        self.translation_units.append(translation_unit)
        self.keys[translation_unit.source] = key
