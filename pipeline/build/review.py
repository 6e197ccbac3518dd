"""A second look at a failed run's errors, so that one mistake gets one message.

Families are checked one by one, and cannot tell that their errors have a common cause: a file of the wrong kind, a
misspelt name, a missing tag. Only a failed run pays for this look, and it stays a failed run.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..base.diagnostics import Code, Diagnostic, Failure, Place, Problems
from ..base.limits import MAX_ERRORS
from ..products.input_files import InputFiles
from ..read.misspelt_names import without_knock_on_errors
from ..syntax.entries import Entry
from ..syntax.file_kinds import Role, mismatch
from ..syntax.input_file import InputFile
from ..syntax.text import decode
from ..targets.target import AnyTarget

#: A tag that this many entries use is missing from tags.yaml, rather than misspelt in each of them.
_MANY_USES = 10
#: This is ten times torch's inputs. Searching more than this for misspelt names would hold up the report.
_MOST_BYTES = 8 * 2**20


def reviewed(failure: Failure, files: InputFiles, targets: Sequence[AnyTarget]) -> Failure:
    """Returns the failure with fewer and better diagnostics."""
    diagnostics = list(dict.fromkeys(failure.diagnostics))
    for file, role in _yaml_files(files):
        diagnostics = _with_wrong_kind_once(diagnostics, file, role)
    diagnostics = _with_unknown_tags_once(diagnostics, files.tags)
    size = sum(len(file.data) for file, _ in _yaml_files(files))
    if len(failure.diagnostics) < MAX_ERRORS and size < _MOST_BYTES:
        for target in targets:
            diagnostics = _with_misspelt_names_once(diagnostics, target, files)
    diagnostics.sort(key=lambda diagnostic: diagnostic.place or Place(""))
    if len(diagnostics) >= MAX_ERRORS:
        diagnostics[MAX_ERRORS:] = [Diagnostic(f"checking stopped after {MAX_ERRORS:,} errors")]
    return type(failure)(*diagnostics)


def _yaml_files(files: InputFiles) -> Iterator[tuple[InputFile, Role]]:
    if files.aten_operators is not None:
        yield files.aten_operators, "aten"
    if files.tags is not None:
        yield files.tags, "tags"
    for file in files.libraries:
        yield file, "ops"
    for file in files.backends:
        yield file, "backend"
    for file in files.derivatives:
        yield file, "derivatives"
    if files.aten_derivatives is not None:
        yield files.aten_derivatives, "derivatives"


def _with_wrong_kind_once(diagnostics: list[Diagnostic], file: InputFile, role: Role) -> list[Diagnostic]:
    """Replaces the errors of a file that is of another kind than its option takes by one that says so."""
    in_file = {diagnostic for diagnostic in diagnostics if diagnostic.place and diagnostic.place.path == file.path}
    if not any(diagnostic.severity == "error" for diagnostic in in_file):
        return diagnostics
    verdict = mismatch(file.path, decode(file.path, file.data, "replace"), role)
    if verdict is None:
        return diagnostics
    return [*[diagnostic for diagnostic in diagnostics if diagnostic not in in_file], verdict]


def _with_unknown_tags_once(diagnostics: list[Diagnostic], tags: InputFile | None) -> list[Diagnostic]:
    """Replaces the errors about a tag that many entries use by the first of them."""
    # The errors about one tag are those with the same message.
    uses = Counter(diagnostic.message for diagnostic in diagnostics if diagnostic.code is Code.UNKNOWN_TAG)
    tags_file = tags.path if tags else "the tags.yaml of the folder given to --aten"
    for message, count in uses.items():
        if count < _MANY_USES:
            continue
        repeats = [diagnostic for diagnostic in diagnostics if diagnostic.message == message]
        first = min(repeats, key=lambda diagnostic: diagnostic.place or Place(""))
        advice = f"{first.fix} Or" if first.fix.endswith("?") else "correct them, or"
        diagnostics = [diagnostic for diagnostic in diagnostics if diagnostic.message != message]
        diagnostics.append(
            first._replace(
                message=f"{message}, here and in {count - 1} more places", fix=f"{advice} add it to {tags_file}"
            )
        )
    return diagnostics


def _with_misspelt_names_once(diagnostics: list[Diagnostic], target: AnyTarget, files: InputFiles) -> list[Diagnostic]:
    def errors_of(family: str, entries: Sequence[Entry]) -> list[Diagnostic]:
        problems = Problems()
        if entries:
            target.analyse(target.family_unit(family, entries), problems)
        return [problem for problem in problems if problem.severity == "error"]

    def text_of(path: str) -> str:
        return next(file.text() for file, _ in _yaml_files(files) if file.path == path)

    return without_knock_on_errors(diagnostics, target.families, target.rules, errors_of, text_of)
