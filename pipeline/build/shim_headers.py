"""The checked-in c_shim_<device>.h, which hold AOTInductor's ABI: comparing them with the shims, and updating them.

They are the user's files. No manifest lists them, so no run removes one.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..base.diagnostics import Place
from ..base.diagnostics import Problems
from .inputs import read_file

if TYPE_CHECKING:
    from .records import Index
    from ..link.plan import Planned

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.S)
_ITEM = re.compile(r"^[ \t]*#[ \t]*(if|endif)(.*)|\bAOTITorchError\s+(\w+)\s*\(([^();]*)\)\s*;", re.M)
_BODY = re.compile(rb'(.*?extern "C" \{\s*#endif\r?\n).*(#ifdef __cplusplus\b.*)', re.S)
_UPDATE = "run opforge torchgen --update-aoti-c-shim"
_MOST_SHOWN = 10


class _Declared(NamedTuple):
    #: The parameters and the release that guards them, spaced in one way.
    text: str
    line: int


def _declarations(text: str) -> Iterator[tuple[str, _Declared]]:
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    guards: list[str] = []
    line, counted = 1, 0
    for item in _ITEM.finditer(text):
        (directive, condition, name, parameters), at = item.groups(), item.start()
        if directive == "if":
            guards.append("".join(re.findall(r"TORCH_FEATURE_VERSION\s*>=\s*(\w+)", condition)))
        elif directive:
            del guards[-1:]
        else:
            line, counted = line + text.count("\n", counted, at), at
            spaced = re.sub(r" ([*,])", r"\1", " ".join(re.findall(r"\w+|\S", parameters)))
            yield name, _Declared(f"({spaced})" + "".join(f" since {guard}" for guard in guards if guard), line)


def _planned(index: Index, device: str) -> tuple[Planned, dict[str, str]]:
    """The header as we would write it, and the declarations of each `namespace.name.overload`."""
    output = next(output for output in index.plan if output.form.name == f"c_shim_{device}.h")
    index.load([output])
    pieces = [part.decode() for record in output.records for part in record.piece(output.path)]
    return output, dict(sorted(zip(pieces[::2], pieces[1::2], strict=True)))


def _place_of(operator: str, index: Index) -> Place | None:
    label = operator.partition(".")[2].removesuffix(".default")
    entries = (entry for source in index.sources.values() for entry in source.entries)
    return next((entry.place for entry in entries if entry.name.rpartition("::")[2] == label), None)


def _compare(index: Index, device: str, path: str, problems: Problems) -> None:
    recorded = dict(_declarations(index.inputs.text(path)))
    for operator, text in _planned(index, device)[1].items():
        for name, declared in _declarations(text):
            if (old := recorded.pop(name, None)) is None:
                message = f"the AOTInductor shim {name} is not declared in {path}"
                problems.error(message, _place_of(operator, index) or Place(path), f"to add it, {_UPDATE}")
            elif old.text != declared.text:
                message = f"the AOTInductor shim {name} would change, and compiled models call it as it was"
                message += f"\n    - {name}{old.text}\n    + {name}{declared.text}"
                lists = index.inputs.checkout.shim_lists if index.inputs.checkout else ""
                fix = f'give a new argument a default, name it in a new version of "{operator}" in {lists}'
                fix += f', as "v2": {{"new_args": [...]}}, and {_UPDATE}'
                there = Place(path, old.line)
                problems.error(message, _place_of(operator, index) or there, fix, (there, "it is declared here"))
    for name, old in recorded.items():
        message = f"the AOTInductor shim {name} would no longer exist, and compiled models may call it"
        problems.error(message, Place(path, old.line), f"restore its operator and kernel, or {_UPDATE}")


def check_headers(index: Index, headers: dict[str, str], warnings: Problems) -> None:
    """Raises Failure unless each header that exists declares just the shims that are generated."""
    problems, absent = Problems(), [path for path in headers.values() if path not in index.inputs.files]
    for device, path in headers.items():
        if path not in absent:
            _compare(index, device, path, problems)
    if (hidden := len(problems) - _MOST_SHOWN) > 1:
        del problems[_MOST_SHOWN:]
        problems.error(f"{hidden} more AOTInductor shims differ from their headers", None)
    problems.raise_errors()
    if absent:
        names = ", ".join(map(os.path.basename, absent))
        warnings.warning(f"{names} not found in {os.path.dirname(absent[0])}, so not checked", None)


def updated_header(index: Index, device: str, path: str) -> bytes:
    """Only the declarations are replaced. torchgen compares whole files, and so still accepts one that it began."""
    output, declarations = _planned(index, device)
    frame = (os.path.isfile(path) and _BODY.fullmatch(read_file(path))) or _BODY.fullmatch(output.content())
    assert frame
    body = "".join(declarations.values()).encode().removesuffix(b"\n")
    return b"%s\n%s\n\n%s" % (frame[1], body, frame[2])
