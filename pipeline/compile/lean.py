"""Register files, compiled without the dispatcher's headers.

Most of a Register file's compile time goes to `torch/library.h` and to what `TORCH_FN` instantiates, not to its
wrappers. So the compiler gets a lean copy: the same fragments in a second frame, in which the common includes give way
to templates/compile/lean.h. A copy has its original's lines at the same numbers, and names the original with `#line`.
The generated file itself stays ordinary PyTorch code, which any build can compile.
"""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..base import digest
from ..base.diagnostics import Problems
from ..base.forms import Form, Fragment, Role
from ..cpp.types import string_literal
from ..link.assemble import assemble_fragments
from ..link.frames import Frame, FrameText
from ..link.plan import PlannedOutput
from ..products.register.wrapper import SUPPORT_INCLUDES
from ..syntax.input_file import InputFile
from ..system.files import write_if_changed
from . import lean_needs
from .generated import GeneratedCode, Section, frame_text
from .headers import header_text, include_lines
from .job import Headers, TranslationUnit, build_folder_of
from .lean_memos import CopyMemo, CopyMemos
from .wheel import RegistrationName

#: The user's frame that holds the includes of ATen's Register files.
REGISTER_FRAME = "RegisterDispatchKey.cpp"

_INCLUDE_LINE = re.compile(r"^#include <.*>$", re.MULTILINE)
#: The headers that every lean copy includes, directly or not.
_COMMON_HEADERS = ("lean.h", "boxing.h", "conversions.h")

#: A support header without its includes. It keeps its include guard, so the original's `#include` has no effect.
_LEAN_SUPPORT = """\
{tensor_headers}
namespace c10::impl {{
TORCH_API void common_device_check_failure(Device common, const at::Tensor& tensor, const char*, const char*);
}}

{support}
extern template struct opforge::Fit<>;

#include "lean.h"
"""


class LeanForm(NamedTuple):
    """What the lean copies of the files of one form are made with."""

    frame: Frame
    #: The path of the support header that those files include.
    support: str


def frame_without_includes(form: Form, user_frames: Mapping[str, InputFile]) -> Frame:
    """Returns the frame of one of ATen's Register files, with a blank line for each include of the user's frame."""

    def read_user_frame(name: str) -> FrameText:
        text = user_frames[name].text()
        if name == REGISTER_FRAME:
            text = _INCLUDE_LINE.sub("", text)
        return FrameText(text)

    return Frame(form, read_user_frame, Problems())


class LeanFiles:
    """Writes the lean copies of one job, and the files that they share."""

    def __init__(
        self, code: GeneratedCode, changed: Mapping[str, Collection[RegistrationName]], working_folder: Path
    ) -> None:
        """`changed` has each family's registrations whose wrappers are not the wheel's."""
        self._code = code
        self._changed = changed
        self._working_folder = working_folder
        self._folder = build_folder_of(code.out) / "lean"
        self._memos = CopyMemos(self._folder)
        self._type_entries = lean_needs.standing_type_entries()

    def copy_of_output(self, output: PlannedOutput, form: LeanForm) -> Path:
        """Returns the path of an output's lean copy."""
        source = self._code.out / output.path
        copy = self._copy_path(source)
        ingredients = digest.of_ingredients(self._ingredients(output, form))
        memo = self._memos.find(copy, ingredients)
        if memo is not None:
            self._type_entries.update(memo.type_entries)
        else:
            content, type_entries = self._write_copy(source, self._code.section(output), form)
            self._memos.add(copy, CopyMemo(ingredients, digest.of_bytes(content), type_entries))
        return copy

    def copy_of_excerpt(self, source: Path, form: LeanForm) -> Path:
        """Returns the path of the lean copy of an overlay's Register file."""
        (section,) = self._code.excerpts[source]
        self._write_copy(source, section, form)
        return self._copy_path(source)

    def write_shared_files(self, supports: Sequence[str], more_headers: Sequence[str] = ()) -> TranslationUnit:
        """Returns shared.cpp, which also includes `more_headers`. It serves the copies made so far, so call it last."""
        tensor_headers = header_text("tensor.h")
        for support in supports:
            text = frame_text(self._code.frame(self._code.outputs[support])).replace(SUPPORT_INCLUDES, "")
            self._write(_lean_name(support), _LEAN_SUPPORT.format(tensor_headers=tensor_headers, support=text))
        shared_headers = ("registrar.h", *more_headers)
        for name in (*_COMMON_HEADERS, *shared_headers):
            self._write(name, header_text(name))
        self._write("types.h", "".join(f"&{entry}::type,\n" for entry in sorted(self._type_entries)))
        shared_includes = "".join(f'#include "{name}"\n' for name in shared_headers)
        self._write("shared.cpp", f"#include <{supports[0]}>\n{shared_includes}")
        self._memos.save()
        return TranslationUnit(self._folder / "shared.cpp", Headers.STOCK)

    def _write(self, name: str, text: str) -> None:
        write_if_changed(self._folder / name, os.fsencode(text))

    def _copy_path(self, source: Path) -> Path:
        """The name has the original's folder too, since an overlay's file may be called as an output is."""
        return self._folder / "-".join(source.relative_to(self._code.out).parts[-2:])

    def _ingredients(self, output: PlannedOutput, form: LeanForm) -> Iterator[digest.Ingredient]:
        """Yields everything that an output's lean copy depends on."""
        yield "code", _code_digest()
        yield "output", os.path.relpath(self._code.out / output.path, self._working_folder)
        yield "support header", form.support
        yield "frame", frame_text(form.frame)
        for unit in self._code.family_units(output):
            yield unit.name, unit.digest
            if unit.name in self._changed:
                yield "changed registrations", repr(sorted(self._changed[unit.name]))

    def _write_copy(self, source: Path, section: Section, form: LeanForm) -> tuple[bytes, list[str]]:
        """Returns the bytes that the copy should have, and the type entries that it needs."""
        fragments = list(self._without_stock_entry_points(section))
        wrappers = lean_needs.wrapper_facts(fragments)
        type_entries = lean_needs.type_entries_for(wrappers)
        self._type_entries |= type_entries

        head = ""
        if not lean_needs.needs_dispatcher(fragments):
            head = f'#include "{_lean_name(form.support)}"\n' + include_lines(lean_needs.costly_headers_for(wrappers))
        head += f"#line 1 {string_literal(os.path.relpath(source, self._working_folder))}\n"
        content = os.fsencode(head) + assemble_fragments(form.frame, fragments)
        write_if_changed(self._copy_path(source), content)
        return content, sorted(type_entries)

    def _without_stock_entry_points(self, section: Section) -> Iterator[Fragment]:
        """The wheel already exports `at::cpu::add` and the like, wherever the wrapper is still the wheel's."""
        for unit, fragments in section.fragments_by_unit.items():
            changed_labels = {label for key, label in self._changed.get(unit.name, ()) if key == section.key}
            for fragment in fragments:
                fact = fragment.fact
                if fact is not None and fact.role is Role.ENTRY_POINT and fact.label not in changed_labels:
                    yield fragment._replace(text=_placeholder_for(fragment.text))
                else:
                    yield fragment


def _placeholder_for(text: str) -> str:
    """Returns as many lines as `text` has. Its last code becomes a comment, as a frame drops blank lines at the end."""
    code = text.rstrip()
    blank_lines = "\n" * code.count("\n")
    return f"{blank_lines}// The wheel has this entry point.{text.removeprefix(code)}"


def _lean_name(support: str) -> str:
    return f"lean-{support.replace('/', '-')}"


@cache
def _code_digest() -> digest.Digest:
    """Returns the digest of this package, which shapes the copies and is no part of the generator's identity."""
    return digest.of_bytes(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))
