"""Finds a source's prelude: the headers of torch and of the standard library that it includes before anything else.

Only a prelude is ever precompiled. The compiler would have read just those headers first in any case, and each has an
include guard, so the source means the same with and without it. Whatever is not understood here ends the prelude.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from .inputs import CompilerInputs

#: A source of our own has this line after the headers that it wants precompiled.
END_OF_PRELUDE = "namespace at {} // This ends the prelude.\n"

#: White space and comments. A backslash may splice two lines, so a comment that has one does not match.
_BLANKS = rb"(?:[ \t\r\n]|//[^\\\r\n]*[\r\n]|/\*[^\\]*?\*/)*+"
_LINE_END = rb"[ \t]*(?://[^\\\r\n]*)?(?:[\r\n]|\Z)"
#: Most of PyTorch's own kernels begin by defining the first macro, and ATen's autograd kernels the second. They are as
#: harmless to define twice as a guard.
_MACRO = rb"#define (?:TORCH_ASSERT_ONLY_METHOD_OPERATORS|OPFORGE_ONLY_INCLUDED_NODES)"
_INCLUDE = rb'#[ \t]*include[ \t]*(?P<header><[\w./+-]+>|"[\w./+-]+")'
#: These lines mean nothing to the headers that follow. Any other guard might be a macro that one of them reads.
_HARMLESS = rb"#pragma once|#ifndef OPFORGE_\w+_H\n#define OPFORGE_\w+_H"
_DIRECTIVE = re.compile(rb"%s(?:%s|%s|(?P<macro>%s))%s" % (_BLANKS, _INCLUDE, _HARMLESS, _MACRO, _LINE_END))
_INCLUDE_GUARD = re.compile(rb"^#pragma once\s|^#ifndef (\w+_H_?)\n#define \1\n", re.MULTILINE)
#: `cassert` is missing, since it is meant to be read more than once.
_STANDARD_HEADERS = """
    algorithm any array atomic bit bitset cctype cerrno cfloat charconv chrono cinttypes climits cmath complex
    concepts condition_variable cstddef cstdint cstdio cstdlib cstring ctime deque exception filesystem fstream
    functional future initializer_list iomanip iosfwd iostream istream iterator limits list map memory mutex new
    numbers numeric optional ostream queue random ranges regex set shared_mutex span sstream stack stdexcept string
    string_view thread tuple type_traits typeinfo unordered_map unordered_set utility variant vector
""".split()  # noqa: SIM905


class PreludeFinder:
    """Reads the beginnings of sources. All names are the compiler's."""

    def __init__(self, files: CompilerInputs, out: str, torch_folders: list[Path]) -> None:
        self._files = files
        self._out = out
        self._torch_folders = [str(folder) for folder in torch_folders]

    def prelude_of(self, source: str) -> str:
        """Returns the text of the prelude, or "" if it has no header of torch's and so would save nothing."""
        lines = list(self._leading_lines(source, enclosing=()))
        return "".join(lines) if any(".h" in line for line in lines) else ""

    def _leading_lines(self, name: str, enclosing: tuple[str, ...]) -> Iterator[str]:
        """A header of the user's or a generated one changes too often to be precompiled, so its prelude is taken."""
        text = (self._files.read(name) or b"").removeprefix(b"\xef\xbb\xbf")
        position = 0
        while directive := _DIRECTIVE.match(text, position):
            position = directive.end()
            if directive["macro"]:
                yield f"{directive['macro'].decode()}\n"
            if not directive["header"]:
                continue
            spelling = directive["header"].decode()
            header = spelling[1:-1]
            own_header = os.path.join(os.path.dirname(name), header)
            if spelling.startswith("<") or self._files.read(own_header) is None:
                if header in _STANDARD_HEADERS or self._is_guarded_torch_header(header):
                    yield f"#include {spelling}\n"
                    continue
                own_header = os.path.join(self._out, header)
            if own_header not in enclosing:
                yield from self._leading_lines(own_header, (*enclosing, own_header))
            return

    def _is_guarded_torch_header(self, header: str) -> bool:
        texts = (self._files.read(os.path.join(folder, header)) for folder in self._torch_folders)
        return not os.path.isabs(header) and any(text and _INCLUDE_GUARD.search(text) for text in texts)
