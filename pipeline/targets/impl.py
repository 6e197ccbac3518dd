"""`--impl`: whether the user's C++ files define every kernel that a backend or a library promises."""

from collections.abc import Iterable, Sequence

from ..base import digest
from ..base.diagnostics import Problems
from ..products.reads import Read
from ..syntax.input_file import InputFile
from ..syntax.text import decode
from .unit import Kind, Unit
from .user_functions import UserFunction

#: The name of the unit that makes the check.
IMPL = "<impl>"


class _FilesRead(Read[Sequence[InputFile]]):
    """A read of whole files."""

    def ingredients(self, value: Sequence[InputFile]) -> Iterable[digest.Ingredient]:
        return [(self.name, digest.of_bytes(file.data)) for file in value]


class _UnitsRead(Read[Sequence[Unit]]):
    """A read of all that some other units read."""

    def ingredients(self, value: Sequence[Unit]) -> Iterable[digest.Ingredient]:
        return [(unit.name, unit.digest) for unit in value]


# No family reads these two, so they select nothing. `check_unit` gives them their values.
IMPL_FILES = _FilesRead("--impl files", lambda project: {}, ())
CHECKED_FAMILIES = _UnitsRead("checked families", lambda project: {}, ())


def check_unit(target: str, salt: digest.Digest, families: Sequence[Unit], files: Sequence[InputFile]) -> Unit:
    return Unit(target, Kind.CHECK, IMPL, salt, {IMPL_FILES: files, CHECKED_FAMILIES: families})


def check_definitions(functions: Sequence[UserFunction], files: Sequence[InputFile], problems: Problems) -> None:
    """Reports each of the functions that none of the files defines."""
    from ..syntax.cpp_match import missing

    # A compiler takes any bytes in a comment.
    texts = [(file.path, decode(file.path, file.data, errors="replace")) for file in files]
    where = files[0].path if len(files) == 1 else "the --impl files"
    wanted = [(function.name, function.signature.defined) for function in functions]
    for position, namesake in missing(wanted, texts):
        function = functions[position]
        message = f"the kernel '{function.name}' for '{function.operator.label}' is missing from {where}"
        related = (namesake, "this has the name, but other parameters") if namesake else None
        problems.error(message, function.place, f"define {function.signature.head(function.name)}", related)
