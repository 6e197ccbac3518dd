"""Chooses the targets that a run's inputs ask for. A run imports the code of only those."""

from collections.abc import Mapping

from ..base.diagnostics import Place, Problems
from ..base.digest import Ingredient
from ..products.input_files import InputFiles
from ..products.options import EmitOptions
from ..products.reads import Project
from ..products.templates import Templates, refuse_unused
from ..profiles.profile import load_profile
from ..read.tags import read_tags
from ..syntax.entries import Entry
from ..syntax.input_file import InputFile
from .families import by_namespace
from .formula_owners import aten_formulas, divide_formulas
from .target import AnyTarget, Setup


def choose_targets(
    files: InputFiles,
    entries: Mapping[str, list[Entry]],
    version: str,
    options: EmitOptions,
    salt: list[Ingredient],
    problems: Problems,
) -> list[AnyTarget]:
    """Returns a target for each library's namespace and for each backend, or ATen's if there are neither.

    `entries` has the entries of each file of operators or of formulas, by path. `salt` is the generator's identity.
    Mistakes in a backend's file as a whole go to `problems`, so that its families are still checked. Any other mistake
    raises Failure.
    """

    def entries_of(file: InputFile | None) -> list[Entry]:
        assert file is not None
        if not entries[file.path]:
            problems.warning("this file holds no operators", Place(file.path))
        return entries[file.path]

    refuse_unused(files.overrides, has_backend=bool(files.backends))
    setup = Setup(_project(files, version, options), Templates(files.overrides), salt)
    if not files.libraries and not files.backends:
        from .aten import AtenTarget

        formulas = aten_formulas(files, entries) if files.aten_derivatives else None
        return [AtenTarget(entries_of(files.aten_operators), formulas, setup)]

    libraries = by_namespace(entry for file in files.libraries for entry in entries_of(file))
    of_libraries, of_backend = divide_formulas(files, entries, libraries, problems)
    targets: list[AnyTarget] = []
    if libraries:
        from .library import LibraryTarget

        targets += [LibraryTarget(name, libraries[name], of_libraries[name], setup) for name in libraries]
    if files.backends:
        from .backend import backend_targets

        targets += backend_targets(entries_of(files.aten_operators), of_backend, setup, problems)
    return targets


def _project(files: InputFiles, version: str, options: EmitOptions) -> Project:
    profile = load_profile(version)
    tags = profile.tags if files.tags is None else read_tags(files.tags.path, files.tags.data)
    if files.selection is not None:
        from ..read.selection import read_selection

        options = options._replace(selected=read_selection(files.selection.path, files.selection.data))
    return Project(profile, options, files, families={}, tags=tuple(sorted(tags)))
