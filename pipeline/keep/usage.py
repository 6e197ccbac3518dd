"""Finds every name that a source may refer to, in the preprocessor's output, where all tokens are pasted already."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ..base import digest
from ..system.files import read_if_present
from . import storage
from .declarations import TEXT, Declaration, Header, identifiers_in
from .summaries import Usage, kernel_word
from .versions import divided

#: With these, the output also has each macro's definition and each `#include` line.
PREPROCESSOR_FLAGS = ("-E", "-dD", "-dI", "-w")

#: The flag 1 means that a file is entered, and 2 that the one which included it goes on.
_LINE_MARKER = re.compile(rb'\n# (\d+) "((?:[^"\\\n]|\\.)*)"( [12])?[ \d]*')
_MACRO = re.compile(rb"\n#define (\w+)")
_PROBE = re.compile(rb'__has_include(?:_next)?\s*\(\s*(?:[<"]([^>"\n]+))?')
_WORDS_ONLY = bytes(
    byte if (chr(byte).isalnum() and byte < 128) or byte == ord("_") else ord(" ") for byte in range(256)
)
#: The language calls functions of these names by itself, as in a range-based `for`.
_IMPLICIT_NAMES = ("begin", "end", "get", "await_ready", "await_suspend", "await_resume")
#: A macro's `__LINE__` may be that of any line of its call, which has at most this many.
_LONGEST_CALL = 30


class _Stretch(NamedTuple):
    """Some lines of the preprocessor's output that come from one file."""

    file: str
    first_line: int
    text: bytes


class Analysis(NamedTuple):
    """What the preprocessor's output tells about a source."""

    usage: Usage
    #: The content of each file that was read, by the compiler's name for it.
    contents: dict[str, bytes | None]


def analyse(preprocessed: bytes, source: str, folder: str) -> Analysis:
    """`folder` is where the compiler ran."""
    stretches = list(_stretches(preprocessed, source))
    paths = {name: os.path.join(folder, name) for name in dict.fromkeys(stretch.file for stretch in stretches)}
    contents = {name: read_if_present(path) for name, path in paths.items()}
    headers: dict[str, tuple[str, Header]] = {}
    for name, content in contents.items():
        real = storage.generated_header(paths[name])
        if real and content and (header := divided(real, digest.of_bytes(content), content)):
            headers[name] = real, header

    code: list[bytes] = []
    numbered: dict[str, int] = {}
    for stretch in stretches:
        if stretch.file not in headers:
            code.append(stretch.text)
            continue
        real, header = headers[stretch.file]
        for number, line in _skeleton_lines(stretch, header):
            code.append(line)
            if any(abs(int(digits) - number) <= _LONGEST_CALL for digits in re.findall(rb"\d{1,9}", line)):
                numbered[real] = max(number, numbered.get(real, 0))
    text = b"\n".join(code)

    divided_headers = [header for _, header in headers.values()]
    declarations = defaultdict(list)
    for header in divided_headers:
        for declaration in header.declarations:
            declarations[declaration.name].append(declaration)
    names = _with_what_they_mention(_words(text).union(_IMPLICIT_NAMES), declarations)
    usage = Usage(
        obstacle=_probe_for_generated_header(filter(None, contents.values()), [real for real, _ in headers.values()]),
        names=_joined(names),
        names_by_owner=dict(_names_by_owner(text, divided_headers, declarations)),
        macros=_joined(name.decode() for name in _MACRO.findall(preprocessed)),
        kernels=_joined(
            kernel_word(each.name, each.kernel_form, real)
            for real, header in headers.values()
            for each in header.declarations
            if each.kernel_form
        ),
        last_numbered_lines=numbered,
    )
    return Analysis(usage, contents)


def _stretches(preprocessed: bytes, source: str) -> Iterator[_Stretch]:
    """A `#line` directive gives any name, so only the markers that enter and leave a file say which it is."""
    _, *parts = _LINE_MARKER.split(b"\n" + preprocessed)
    files = [source]
    yield _Stretch(source, 1, b"")
    for line, name, flag, text in zip(*[iter(parts)] * 4, strict=True):
        if flag == b" 1":
            unescaped = name.decode("unicode_escape").encode("latin-1") if b"\\" in name else name
            # clang enters `<built-in>` as if it were a file.
            files.append(source if name.startswith(b"<") else os.fsdecode(unescaped))
        elif flag == b" 2" and len(files) > 1:
            files.pop()
        if flag or text.strip():
            yield _Stretch(files[-1], int(line), text)


def _skeleton_lines(stretch: _Stretch, header: Header) -> Iterator[tuple[int, bytes]]:
    """Yields the lines of a generated header that are neither declarations nor includes, with their numbers."""
    if not header.text_lines or stretch.text.count(b"\n") == stretch.text.count(b"\n#include"):
        return
    lines = stretch.text.split(b"\n")[1:]
    first, last = stretch.first_line, stretch.first_line + len(lines)
    near = [each for each in header.declarations if each.last_line >= first and each.first_line <= last]
    declared = {number for each in near for number in range(each.first_line, each.last_line + 1)}
    for number, line in enumerate(lines, start=first):
        if line and number not in declared and not line.startswith(b"#include"):
            yield number, line


def _words(text: bytes) -> set[str]:
    """Numbers and the words in strings come too, which can only make a source compile needlessly."""
    return set(text.translate(_WORDS_ONLY).decode().split())


def _joined(words: Iterable[str]) -> str:
    return f" {' '.join(words)} "


def _with_what_they_mention(names: set[str], declarations: Mapping[str, list[Declaration]]) -> set[str]:
    """To call an inline function is to use whatever it calls."""
    pending = [name for name in declarations if name in names]
    for name in pending:
        for declaration in declarations[name]:
            new = set(declaration.mentions.split()) - names
            names |= new
            pending += [word for word in new if word in declarations]
    return names


def _names_by_owner(
    text: bytes, headers: list[Header], declarations: Mapping[str, list[Declaration]]
) -> Iterator[tuple[str, str]]:
    """Yields the classes that the code names only as `Class::`, each with the names that may mean its members.

    No type, alias or template argument leads to such a class, so nothing before the first `Class::` can name a member.
    That matters for a backend's class, whose members are called as ATen's functions are.
    """
    everything = [declaration for of_name in declarations.values() for declaration in of_name]
    for header in headers:
        for owner in {declaration.owner for declaration in header.declarations} - {""}:
            if any(
                owner in declaration.mentions.split() for declaration in everything if owner in declaration.mentions
            ):
                continue
            # The first is the class's own definition. A header's name may be the same word.
            uses = list(re.finditer(rb"%s\b(?<!\w%s)(?!\.h)(\s*::)?" % (owner.encode(), owner.encode()), text))[1:]
            if all(use[1] for use in uses):
                names = _words(text[uses[0].start() :]) if uses else set()
                names |= identifiers_in(" ".join(text for kind, text in header.skeleton if kind == TEXT))
                yield owner, _joined(_with_what_they_mention(names, declarations))


def _probe_for_generated_header(contents: Iterable[bytes], generated: list[str]) -> str:
    """A generated header may come or go, and `__has_include` leaves no trace in the preprocessor's output."""
    folders = {os.path.basename(folder) for folder in {os.path.dirname(path) for path in generated}}
    for content in contents:
        if b"__has_include" not in content:
            continue
        for probe in _PROBE.finditer(content):
            line = content[content.rfind(b"\n", 0, probe.start()) + 1 : probe.start()]
            if probe[1] is None and re.search(rb"define\s+$|//|\*", line):
                continue  # This defines `__has_include` for older compilers, or speaks of it.
            name = os.fsdecode(probe[1] or b"")
            if not name or "NativeFunctions" in name or os.path.basename(os.path.dirname(name)) in {*folders, "ops"}:
                return "it uses `__has_include` for what may be a generated header"
    return ""
