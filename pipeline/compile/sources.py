"""From the library that is asked for to a compile job: which sources, each with which flags and which prelude."""

from pathlib import Path
from typing import NamedTuple

from ..build import release
from ..build.run import Run
from ..link.plan import PlannedOutput
from ..model.backend import Backend
from ..products.backend.forms import is_sharded
from ..products.backend.register import SUPPORT_SOURCE_FORM
from ..products.register.boxing import SUPPORT_HEADER
from ..profiles.profile import EXPLICIT, NON_FUNCTIONAL, load_profile
from ..system.files import read_file
from ..system.workers import cores
from . import overlay, prelude
from .generated import frame_text
from .headers import header_text, include_lines
from .job import PRELUDE, CompileJob, TranslationUnit
from .keys import device_flags
from .lean import REGISTER_FRAME, LeanFiles, LeanForm, frame_without_includes
from .spec import LibrarySpec
from .wheel import WheelDifference

FLAGS = ("-std=c++20", "-O2", "-fPIC", "-fno-semantic-interposition", "-fvisibility-inlines-hidden")
#: The wheel's own Register files were compiled with these.
ATEN_FLAGS = ("-DNDEBUG", "-DCAFFE2_BUILD_MAIN_LIB", "-DAT_PER_OPERATOR_HEADERS")

#: The name of the prelude of a backend's lean files. The user's sources have another, with all of torch's basics.
_BACKEND_PRELUDE = "lean_prelude.h"
_ATEN_SUPPORT = f"ATen/{SUPPORT_HEADER}"
_REGISTER_FRAMES = (REGISTER_FRAME, "RegisterDispatchDefinitions.ini")


class LibrarySources(NamedTuple):
    """A compile job, with what is known of its sources besides how to compile them."""

    job: CompileJob
    #: The dispatch key of each source. It is None for the user's sources and for the files that keys share.
    keys: dict[Path, str | None]
    #: The sources whose lean copies are outdated, and were left so.
    outdated_copies: list[Path]


def prepare_sources(run: Run, spec: LibrarySpec, *, keep_copies: bool = False) -> LibrarySources:
    """Returns the job, and writes those of its sources that live in the build folder, whose lock the caller holds.

    With `keep_copies` no lean copy is replaced, so that a mere question does not make any object outdated.
    """
    generated = _GeneratedSources(run, spec, keep_copies=keep_copies)
    backends = _lean_backends(run, spec)
    if spec.difference is None:
        generated.add_libraries_and_backends(backends)
    else:
        generated.add_aten(spec.difference)
    prelude_text, users = _user_translation_units(spec)
    job = CompileJob(
        out=spec.code.out,
        cache=Path(run.settings.cache).absolute(),
        translation_units=(*generated.translation_units, *users),
        preludes={PRELUDE: prelude_text, _BACKEND_PRELUDE: header_text("tensor.h")},
        flags=FLAGS if spec.difference is None else FLAGS + ATEN_FLAGS,
        processes=run.settings.jobs or cores(),
        remote=spec.remote,
        launcher=spec.launcher,
    )
    sources = [translation_unit.source for translation_unit in job.translation_units]
    return LibrarySources(job, {source: generated.keys.get(source) for source in sources}, generated.lean.outdated)


def _user_translation_units(spec: LibrarySpec) -> tuple[str, list[TranslationUnit]]:
    """Returns the text of the usual prelude, which depends on the user's sources, and their translation units."""
    texts = spec.user_sources
    takers = [path for path, text in texts.items() if prelude.can_take_prelude(text)]
    if spec.difference is not None:
        prelude_text = header_text("tensor.h")
    else:
        prelude_text = header_text("torch.h")
        with_all_operators = [path for path in takers if prelude.includes_all_operators(texts[path])]
        if with_all_operators:
            prelude_text += include_lines(["ATen/ATen.h"])
            # In a source that did not ask for them, ATen's functions could win over the user's of the same name.
            takers = with_all_operators
    return prelude_text, [TranslationUnit(path, PRELUDE if path in takers else "") for path in texts]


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

    def __init__(self, run: Run, spec: LibrarySpec, *, keep_copies: bool) -> None:
        self._run = run
        self._spec = spec
        self._code = spec.code
        self._profile = load_profile(run.inputs.version)
        changed = {} if spec.difference is None else spec.difference.changed
        self.lean = LeanFiles(spec.code, changed, keep_existing=keep_copies)
        self.translation_units: list[TranslationUnit] = []
        self.keys: dict[Path, str | None] = {}

    def add_libraries_and_backends(self, lean_backends: dict[str, Backend]) -> None:
        for output in self._code.sources:
            key, source = output.form.key, self._code.out / output.path
            if key is not None and key not in self._spec.keys:
                continue
            backend = lean_backends.get(output.target)
            if backend is not None and key is not None:
                copy = self.lean.copy_of_output(output, LeanForm(self._code.frame(output), backend.support_header))
                self._add(TranslationUnit(source, _BACKEND_PRELUDE, substitute=copy), key)
            elif backend is not None and output.form.name == SUPPORT_SOURCE_FORM:
                # The usual prelude may have no other use, and precompiling it takes longer than this one source.
                self._add(TranslationUnit(source, prelude=""), key)
            else:
                self._add_output(output)
        if any(translation_unit.substitute for translation_unit in self.translation_units):
            supports = [backend.support_header for backend in lean_backends.values()]
            self.translation_units.insert(0, self.lean.write_shared_files(supports))

    def add_aten(self, difference: WheelDifference) -> None:
        is_overlay = self._run.settings.compile.overlay
        if difference.added:
            self._add_extract(overlay.write_new_operators(self._code, difference, with_kernels=is_overlay), key=None)
        if is_overlay:
            self._add_changed_registrations(difference)
        else:
            self._add_whole_keys()
        self.translation_units.insert(0, self.lean.write_shared_files([_ATEN_SUPPORT], ["left_to_stock.h"]))

    def _add_changed_registrations(self, difference: WheelDifference) -> None:
        lean_forms = self._aten_lean_forms()
        for key, source in overlay.write_changed_registrations(self._code, difference).items():
            if key in lean_forms:
                self._add(TranslationUnit(source, substitute=self.lean.copy_of_extract(source, lean_forms[key])), key)
            else:
                self._add_extract(source, key)

    def _add_whole_keys(self) -> None:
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
            else:
                self._add_output(output)

    def _aten_lean_forms(self) -> dict[str, LeanForm]:
        """Returns the form of each chosen key that gets lean copies. The keys of accelerators get none."""
        if not self._has_stock_register_files():
            return {}
        forms = {output.form.key: output.form for output in self._code.sources}
        lean_forms = {}
        for name in self._spec.keys:
            key = self._profile.keys.get(name)
            if key is not None and key.built_in and not key.device and not key.flag:
                lean_forms[name] = LeanForm(frame_without_includes(forms[name], self._run.inputs.frames), _ATEN_SUPPORT)
        return lean_forms

    def _has_stock_register_files(self) -> bool:
        """Whether ATen's Register files hold no code of the user's, which may need any of their includes."""
        inputs = self._run.inputs
        if inputs.files.overrides:
            return False
        stock_frames = Path(release.installed_aten(), "templates")
        return all(inputs.frames[name].data == read_file(str(stock_frames / name)) for name in _REGISTER_FRAMES)

    def _add_output(self, output: PlannedOutput) -> None:
        self._add_as_it_is(self._code.out / output.path, output.form.key, frame_text(self._code.frame(output)))

    def _add_extract(self, source: Path, key: str | None) -> None:
        self._add_as_it_is(source, key, "".join(frame_text(section.frame) for section in self._code.extracts[source]))

    def _add_as_it_is(self, source: Path, key: str | None, frames: str) -> None:
        """`frames` decide on the prelude, as only they can hold a macro or an include that is at odds with it."""
        flags = () if key is None else device_flags(self._profile.keys.get(key))
        self._add(TranslationUnit(source, PRELUDE if prelude.can_take_prelude(frames) else "", flags), key)

    def _add(self, translation_unit: TranslationUnit, key: str | None) -> None:
        self.translation_units.append(translation_unit)
        self.keys[translation_unit.source] = key
