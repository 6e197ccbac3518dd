"""Hands each entry of the derivatives files to the target whose operator it names."""

from collections.abc import Collection, Mapping, Sequence

from ..base.diagnostics import Place, Problems, did_you_mean, nearest
from ..products.input_files import InputFiles
from ..syntax.entries import Entry


def aten_formulas(files: InputFiles, entries: Mapping[str, list[Entry]]) -> list[Entry]:
    """Returns ATen's entries. One in a file for `--derivatives` takes the place of ATen's own for its operator."""
    assert files.aten_derivatives is not None
    given = [entry for file in files.derivatives for entry in entries[file.path]]
    if not given:
        return entries[files.aten_derivatives.path]
    replacements = {entry.label: entry for entry in reversed(given)}
    merged = [replacements.get(entry.label, entry) for entry in entries[files.aten_derivatives.path]]
    placed = set(merged)
    return merged + [entry for entry in given if entry not in placed]


def divide_formulas(
    files: InputFiles, entries: Mapping[str, list[Entry]], libraries: Collection[str], problems: Problems
) -> tuple[dict[str, list[Entry]], Sequence[Entry]]:
    """Returns the entries of each of the libraries' namespaces, and the others, which are a backend's."""
    of_libraries: dict[str, list[Entry]] = {namespace: [] for namespace in libraries}
    others = []
    for file in files.derivatives:
        if not entries[file.path]:
            problems.warning("this file holds no formulas", Place(file.path))
        for entry in entries[file.path]:
            if entry.namespace in libraries:
                of_libraries[entry.namespace].append(entry)
            elif files.backends:
                others.append(entry)
            elif not entry.name and libraries:
                # It is too broken to have a name, and any library can say why.
                of_libraries[min(libraries)].append(entry)
            else:
                _report_namespace(entry, libraries, problems)
    return of_libraries, others


def _report_namespace(entry: Entry, libraries: Collection[str], problems: Problems) -> None:
    if entry.namespace in ("", "aten"):
        message = f"'{entry.name}' is no operator of a library, whose names have a namespace"
        fix = did_you_mean(f"{min(libraries, default='my_library')}::{entry.label}")
    else:
        message = f"no library here has the namespace '{entry.namespace}'"
        fix = nearest(entry.namespace, libraries, "give the file that defines it to --ops")
    problems.error(message, entry.place, fix)
