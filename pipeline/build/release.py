"""Which torch is installed, and which release's rules apply. torch itself is never imported: that takes seconds."""

import os
import re

from ..base.diagnostics import Diagnostic, Place, Problems, UsageError, fail
from ..syntax.text import decode
from ..system.packages import code_folder
from ..system.recorder import Recorder
from .checkout import root_above

_VERSION = re.compile(r"(\d{1,4})\.(\d{1,4})(?!\d)")
#: Matches the line of torch/version.py that gives the version.
VERSION_LINE = re.compile(r"""^__version__\b.*?["'](.*?)["']""", re.MULTILINE)
_IN_CHECKOUT = os.path.join("aten", "src", "ATen")
_IN_WHEEL = os.path.join("torchgen", "packaged", "ATen")
#: A file with fewer operators is a vendor's or an excerpt, and not the whole of ATen.
_OPERATORS_OF_ANY_RELEASE = 2_000

Version = tuple[int, int]


def installed_aten(recorder: Recorder | None = None) -> str:
    """Returns the folder with the YAML and the frames that the installed torch ships."""
    torchgen = (recorder or Recorder()).find_package("torchgen")
    if torchgen is None or not os.path.isdir(os.path.join(torchgen, "packaged", "ATen")):
        fix = "install it (pip install torch), or give --aten a checkout's aten/src/ATen"
        raise fail("ATen's operators are needed, and torch is not installed", None, fix)
    return os.path.join(torchgen, "packaged", "ATen")


def supported_versions() -> list[Version]:
    """Returns the releases that have a profile, oldest first."""
    matches = map(_VERSION.search, os.listdir(os.path.join(code_folder(), "profiles")))
    return sorted((int(match[1]), int(match[2])) for match in matches if match)


def find_release(asked: str | None, aten: str | None, recorder: Recorder, warnings: Problems) -> str:
    """Returns the `X.Y` of the profile that applies.

    That is the release that the user asked for, else the one that the ATen folder belongs to, else the installed one,
    else the one whose operators the ATen folder has, and else the newest.
    """
    if asked:
        return _profile_for(asked, None, warnings)
    torch_folders = [recorder.find_package("torch")]
    if aten is not None:
        root = root_above(aten)
        # Either the folder or the way to it may be a link.
        spellings = (os.path.abspath(aten), os.path.realpath(aten))
        version_file = os.path.join(root, "version.txt")
        if any(path.endswith(_IN_CHECKOUT) for path in spellings) and recorder.is_file(version_file):
            return _profile_for(decode(version_file, recorder.read(version_file)), Place(version_file), warnings)
        if any(path.endswith(_IN_WHEEL) for path in spellings):
            # This may be the wheel of another environment, which has its own torch beside it.
            torch_folders.insert(0, os.path.abspath(os.path.join(root, "torch")))
    for folder in filter(None, torch_folders):
        path = os.path.join(folder, "version.py")
        if not recorder.is_file(path):
            continue
        text = recorder.read(path).decode(errors="replace")
        assignment = VERSION_LINE.search(text)
        if assignment:
            return _profile_for(assignment[1], Place(path, text.count("\n", 0, assignment.start()) + 1), warnings)
    if aten is None:
        return _spelt(supported_versions()[-1])
    return _release_by_operators(os.path.join(aten, "native", "native_functions.yaml"), recorder, warnings)


def _release_by_operators(path: str, recorder: Recorder, warnings: Problems) -> str:
    """Tells the release of an ATen folder that stands alone, as it does in the sandbox of a build."""
    from ..profiles.release_files import FOLDER, read_toml

    defined = set(re.findall(r"^- func: ([\w.]+)\(", decode(path, recorder.read(path)), re.MULTILINE))
    releases = [_spelt(version) for version in supported_versions()]
    markers = [set(read_toml(os.path.join(FOLDER, f"torch-{name}.toml"))["new_operators"]) for name in releases]
    fix = f"say which release it belongs to with --torch-version, from {releases[0]} to {releases[-1]}"
    if len(defined) < _OPERATORS_OF_ANY_RELEASE:
        warnings.warning(f"nothing tells this file's release, so the rules of {releases[-1]} apply", Place(path), fix)
        return releases[-1]
    reached = [position for position, names in enumerate(markers) if not names.isdisjoint(defined)]
    if not reached or not markers[reached[-1]] <= defined:
        raise fail("the operators of this file are not those of any supported release of torch", Place(path), fix)
    return releases[reached[-1]]


def _profile_for(text: str, place: Place | None, warnings: Problems) -> str:
    """Returns the newest profile that is not newer than the version in `text`. Without a place, the user gave it."""
    supported = supported_versions()
    oldest, newest = _spelt(supported[0]), _spelt(supported[-1])
    match = _VERSION.match(text.strip())
    if not match:
        message, fix = f"'{text.strip()[:40]}' is not a torch version", f"give --torch-version {newest}"
        if place is None:
            raise UsageError(Diagnostic(message, None, fix))
        raise fail(message, place, fix)
    version = (int(match[1]), int(match[2]))
    if version < supported[0]:
        fix = f"opforge supports torch {oldest} to {newest}; use that release's own torchgen"
        raise fail(f"torch {match[0]} is too old", place, fix)
    if version > supported[-1]:
        warnings.warning(f"torch {match[0]} is newer than this opforge, which applies the rules of {newest}", place)
    return _spelt(max(candidate for candidate in supported if candidate <= version))


def _spelt(version: Version) -> str:
    return f"{version[0]}.{version[1]}"
