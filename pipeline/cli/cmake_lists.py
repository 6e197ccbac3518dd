"""The CMake lists of a run's outputs, as torchgen's `--output-dependencies` writes them."""

import os
import re
from collections.abc import Callable
from functools import partial

from ..base.diagnostics import Diagnostic, UsageError
from ..base.forms import Listing
from ..build.run import Run
from ..system.paths import with_slashes


def cmake_lists(run: Run, path: str, *, has_xpu_list: bool) -> dict[str, Callable[[], bytes]]:
    """Returns the path of each list, with the function that returns its bytes. Raises UsageError before any work."""
    folder, name = os.path.split(path)
    variable = os.path.splitext(name)[0]
    out = _quotable_folder(with_slashes(run.settings.out))
    if not re.fullmatch(r"[\w.+-]+", variable, re.ASCII):
        fix = "name the list with letters, digits and underscores"
        raise UsageError(Diagnostic(f"a CMake variable's name cannot hold {variable!r}", None, fix))
    listings = [listing for listing in Listing if listing is not Listing.XPU or has_xpu_list]

    def content(listing: Listing) -> bytes:
        lines = ["set(", f"{listing}{variable}"]
        for output in run.check().plan().values():
            if output.form.step not in run.settings.steps or output.form.listing is None:
                continue
            # A device without a list of its own is in the main one.
            own_listing = output.form.listing if output.form.listing in listings else Listing.MAIN
            if own_listing is listing:
                lines.append(f'    "{out}{output.path}"')
        return os.fsencode("\n".join([*lines, ")"]))

    return {os.path.join(folder, f"{listing}{name}"): partial(content, listing) for listing in listings}


def _quotable_folder(out: str) -> str:
    """Returns the output folder as it was given, with a slash at its end, for use between double quotes."""
    # No escape carries these through a list and into a generator unchanged.
    forbidden = re.search(r"[;\\\x00-\x1f]|\$<", out)
    if forbidden or out.count("[") != out.count("]"):
        culprit = forbidden[0] if forbidden else "["
        fix = f"choose an output folder other than {out}"
        raise UsageError(Diagnostic(f"a path in a CMake list cannot hold {culprit!r}", None, fix))
    drive, path = os.path.splitdrive(out)
    root = drive + ("/" if path.startswith("/") else "")
    folder = root + "".join(f"{part}/" for part in path.split("/") if part not in ("", "."))
    return folder.replace('"', '\\"').replace("$", "\\$")
