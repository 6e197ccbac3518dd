"""What library is asked for: the compile options, checked against the inputs, the installed torch and the machine."""

import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..base.diagnostics import Diagnostic, Failure, Place, UsageError, fail
from ..build.run import Run
from ..profiles.profile import load_profile
from ..system.files import read_file
from ..system.paths import BOOKKEEPING, CPP_SUFFIXES
from ..targets.aten import AtenTarget
from .cuda import is_cuda_source
from .generated import GeneratedCode
from .keys import choose_keys, obstacle_to
from .remote import RemoteCache
from .toolchain import Torch
from .user_flags import may_name_relative_paths, split_words
from .wheel import WheelDifference, compare_with_wheel

_PREBUILT_NAME = re.compile(r".*\.(o|a|so(\.\d+)*)", re.DOTALL)
#: A library's default name is cut to this many characters, so that many namespaces still give a valid file name.
_LONGEST_NAME = 100


@dataclass(frozen=True)
class LibrarySpec:
    """The library that a run is to build."""

    path: Path
    code: GeneratedCode
    #: The dispatch keys whose sources it holds.
    keys: list[str]
    #: The folder in which the compiler runs.
    working_folder: Path
    #: The user's C++ and CUDA sources.
    user_sources: list[Path]
    include_folders: tuple[Path, ...]
    #: The user's objects and libraries, which go straight to the linker.
    prebuilt: list[Path]
    #: How the user's ATen differs from the wheel's, or None if ATen is not the target.
    difference: WheelDifference | None
    remote: RemoteCache | None
    launcher: tuple[str, ...]
    #: The notes and warnings about what is asked for.
    notes: list[Diagnostic]


def library_spec(run: Run, torch: Torch) -> LibrarySpec:
    """Raises Failure for options that cannot be met. It writes nothing to the output folder."""
    settings, options = run.settings, run.settings.compile
    if options.overlay and not settings.generates_aten:
        raise UsageError(Diagnostic("--overlay compares an ATen with the wheel's", fix="give --aten alone"))
    remote = RemoteCache.parse(options.remote, read_only=options.remote_read_only) if options.remote else None
    launcher = _find_launcher(options.launcher or "")
    # In the project's folder the commands are the same from wherever opforge is started, and so the objects last.
    working_folder = Path(os.curdir if may_name_relative_paths() else options.project_folder).resolve()
    user_sources, prebuilt = _divide_user_files(options.sources)
    include_folders = tuple(map(_include_folder, options.include_dirs))

    code = GeneratedCode(run)
    notes: list[Diagnostic] = []
    generated_keys = {output.form.key for output in code.sources if output.form.key is not None}
    profile = load_profile(run.inputs.version)
    keys = choose_keys(generated_keys, settings, profile, torch, notes)
    if "CUDA" in generated_keys and "CUDA" not in keys and obstacle_to(profile.keys["CUDA"], torch):
        # They hold the kernels of a key that is left out.
        user_sources = [source for source in user_sources if not is_cuda_source(source)]
    difference = None
    if settings.generates_aten:
        (aten,) = code.targets
        assert isinstance(aten, AtenTarget)
        difference = compare_with_wheel(aten, run.inputs.files, keys)
        notes += _check_against_wheel(difference, run.inputs.version, torch, overlay=options.overlay)

    # An overlay leaves every key that was not edited to the wheel, so it lacks nothing without those.
    wanted_keys = generated_keys & difference.edited_keys if difference and options.overlay else generated_keys
    if not options.keys and (left_out := sorted(wanted_keys.difference(keys))):
        message = f"this torch and toolchain cannot build {', '.join(left_out)}, which the library leaves out"
        notes.append(Diagnostic(message, severity="note"))

    path = Path(options.library).absolute() if options.library else _default_path(code, overlay=options.overlay)
    return LibrarySpec(
        path, code, keys, working_folder, user_sources, include_folders, prebuilt, difference, remote, launcher, notes
    )


def is_source(name: str) -> bool:
    """Whether one of the `--sources` is to be compiled, and not only linked."""
    return name.endswith(CPP_SUFFIXES) or is_cuda_source(Path(name))


def absolute_path(name: str) -> Path:
    """Resolves only a leading `..`. A compiler looks for a header beside a symbolic link, not beside its target."""
    folder, parts = Path.cwd(), Path(name).parts
    while parts and parts[0] == os.pardir:
        folder, parts = folder.parent, parts[1:]
    return folder.joinpath(*parts)


def _default_path(code: GeneratedCode, *, overlay: bool) -> Path:
    name = "_".join(target.name.strip(":").lower() for target in code.targets)[:_LONGEST_NAME]
    if not name:
        name = "operators"
    if overlay:
        name += "_overlay"
    return code.out / BOOKKEEPING / f"lib{name}.so"


def _find_launcher(text: str) -> tuple[str, ...]:
    """Returns the launcher's command. ccache needs none, since it is used wherever it is installed."""
    words = split_words(text, "the launcher")
    if not words or Path(words[0]).name == "ccache":
        return ()
    program = shutil.which(words[0])
    if program is None:
        raise fail(f"the launcher '{words[0]}' was not found", fix="install it, or remove the setting")
    return (os.path.abspath(program), *words[1:])


def _divide_user_files(names: Iterable[str]) -> tuple[list[Path], list[Path]]:
    """Divides `--sources` into the sources and the files that are built already. A file given twice counts once."""
    sources: dict[str, Path] = {}
    prebuilt: dict[str, Path] = {}
    for name in names:
        if is_source(name):
            read_file(name)
            sources.setdefault(os.path.realpath(name), absolute_path(name))
        elif not os.path.isfile(name):
            raise fail("there is no such file", Place(name))
        elif _PREBUILT_NAME.fullmatch(name):
            prebuilt.setdefault(os.path.realpath(name), absolute_path(name))
        else:
            fix = "give .cpp, .cc, .cxx or .cu files; compile anything else yourself, and give its .o, .a or .so"
            raise UsageError(Diagnostic(f"{name} is not a C++ source", fix=fix))
    return list(sources.values()), list(prebuilt.values())


def _include_folder(name: str) -> Path:
    if not os.path.isdir(name):
        raise fail("there is no such folder, and --include-dirs names it", Place(name))
    return absolute_path(name)


def _check_against_wheel(difference: WheelDifference, version: str, torch: Torch, *, overlay: bool) -> list[Diagnostic]:
    """Returns notes and warnings. What the wheel cannot take is a warning, except that it fails an overlay."""
    if overlay and difference.unalterable:
        errors = [error._replace(message=f"cannot overlay this: {error.message}") for error in difference.unalterable]
        raise Failure(*errors)
    notes = []
    if version != torch.release:
        message = f"this is ATen of torch {version}, and {torch.release} is installed"
        notes.append(Diagnostic(message, fix="install the matching torch if it fails", severity="warning"))
    notes += [error._replace(severity="warning") for error in difference.unalterable]
    if overlay and not (difference.changed or difference.added or difference.derivatives):
        notes.append(Diagnostic("no operator or kernel of these keys differs from the wheel's", severity="note"))
    return notes
