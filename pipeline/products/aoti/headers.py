"""The checked-in c_shim_<device>.h, which hold AOTInductor's ABI: comparing them with the shims, and updating them.

They are the user's files. No manifest lists them, so no run removes one.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from posixpath import basename, dirname
from typing import NamedTuple

from ...base.diagnostics import Place, Problems
from ...base.forms import Fact, ProductError
from ...syntax.input_file import InputFile
from ..context import BANNER, Context
from .names import listed_name

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_DIRECTIVE_OR_FUNCTION = re.compile(
    r"^[ \t]*#[ \t]*(?P<directive>if|endif)(?P<condition>.*)"
    r"|\bAOTITorchError\s+(?P<name>\w+)\s*\((?P<parameters>[^();]*)\)\s*;",
    re.MULTILINE,
)
_RELEASE_GUARD = re.compile(r"TORCH_FEATURE_VERSION\s*>=\s*(\w+)")
#: A whole header, as what comes before its declarations and what comes after them.
_HEADER = re.compile(rb'(?P<opening>.*?extern "C" \{\s*#endif\r?\n).*(?P<closing>#ifdef __cplusplus\b.*)', re.DOTALL)
_UPDATE = "run opforge torchgen --update-aoti-c-shim"
_MAX_DIFFERENCES = 10


class _Function(NamedTuple):
    """The declaration of one C function."""

    name: str
    #: The parameters and the release that guards them, spaced in one way, so that equal text means an equal ABI.
    abi: str
    line: int


def check_headers(
    headers: Mapping[str, tuple[str, InputFile | None]],
    shims: Mapping[str, Sequence[Fact]],
    place_of: Callable[[Fact], Place | None],
    shim_lists: str,
    warnings: Problems,
) -> None:
    """Raises Failure unless each header that exists declares just the shims that are generated.

    Both mappings are by device, and a header is its path and its file, if that exists. `place_of` finds the entry of a
    shim's operator, and `shim_lists` is the path of fallback_ops.py.
    """
    problems = Problems()
    absent = []
    for device, (path, file) in headers.items():
        if file is None:
            absent.append(path)
        else:
            _compare(path, file.text(), shims.get(device, ()), place_of, shim_lists, problems)
    hidden = len(problems) - _MAX_DIFFERENCES
    if hidden > 1:
        del problems[_MAX_DIFFERENCES:]
        problems.error(f"{hidden} more AOTInductor shims differ from their headers", None)
    problems.raise_errors()
    if absent:
        names = ", ".join(basename(path) for path in absent)
        warnings.warning(f"{names} not found in {dirname(absent[0])}, so not checked", None)


def updated_header(existing: bytes | None, shims: Sequence[Fact], context: Context) -> bytes:
    """Returns a header that declares one device's shims.

    Only the declarations of an existing header are replaced, because torchgen compares whole files, and must still
    accept a header that it began.
    """
    header = _HEADER.fullmatch(existing) if existing else None
    if header is None:
        header = _HEADER.fullmatch(context.render("shims/header.h.j2", banner=BANNER).encode())
    if header is None:
        raise ProductError("the template shims/header.h.j2 has no 'extern \"C\"' block")
    declarations = "".join(shim.declarations for shim in _in_header_order(shims)).removesuffix("\n")
    return header["opening"] + f"\n{declarations}\n\n".encode() + header["closing"]


def _in_header_order(shims: Sequence[Fact]) -> list[Fact]:
    return sorted(shims, key=lambda shim: listed_name(shim.namespace, shim.label))


def _compare(
    path: str,
    text: str,
    shims: Sequence[Fact],
    place_of: Callable[[Fact], Place | None],
    shim_lists: str,
    problems: Problems,
) -> None:
    """Reports each function that the header `text` lacks, declares differently, or declares without a shim."""
    unmatched = {function.name: function for function in _functions(text)}
    for shim in _in_header_order(shims):
        for generated in _functions(shim.declarations):
            name = generated.name
            recorded = unmatched.pop(name, None)
            if recorded is None:
                message = f"the AOTInductor shim {name} is not declared in {path}"
                problems.error(message, place_of(shim) or Place(path), f"to add it, {_UPDATE}")
            elif recorded.abi != generated.abi:
                message = (
                    f"the AOTInductor shim {name} would change, and compiled models call it as it was\n"
                    f"    - {name}{recorded.abi}\n"
                    f"    + {name}{generated.abi}"
                )
                operator = listed_name(shim.namespace, shim.label)
                fix = (
                    f'give a new argument a default, name it in a new version of "{operator}" in {shim_lists}, '
                    f'as "v2": {{"new_args": [...]}}, and {_UPDATE}'
                )
                declared_at = Place(path, recorded.line)
                problems.error(message, place_of(shim) or declared_at, fix, (declared_at, "it is declared here"))
    for recorded in unmatched.values():
        message = f"the AOTInductor shim {recorded.name} would no longer exist, and compiled models may call it"
        problems.error(message, Place(path, recorded.line), f"restore its operator and kernel, or {_UPDATE}")


def _functions(text: str) -> Iterator[_Function]:
    """Yields the shims that C text declares."""
    # A comment leaves its line breaks behind, so that lines keep their numbers.
    text = _COMMENT.sub(lambda comment: "\n" * comment.group().count("\n"), text)
    # Each open `#if` has an item here: the release that it asks for, or "".
    guards: list[str] = []
    line, counted_to = 1, 0
    for match in _DIRECTIVE_OR_FUNCTION.finditer(text):
        if match["directive"] == "if":
            guards.append("".join(_RELEASE_GUARD.findall(match["condition"])))
        elif match["directive"] == "endif":
            if guards:
                guards.pop()
        else:
            line += text.count("\n", counted_to, match.start())
            counted_to = match.start()
            since = "".join(f" since {guard}" for guard in guards if guard)
            yield _Function(match["name"], f"({_evenly_spaced(match['parameters'])}){since}", line)


def _evenly_spaced(parameters: str) -> str:
    """Returns the parameters with one space between tokens, and none before a star or a comma."""
    tokens = re.findall(r"\w+|\S", parameters)
    return re.sub(r" ([*,])", r"\1", " ".join(tokens))
