"""Register files, compiled without the dispatcher's headers.

Most of a Register file's compile time goes to `torch/library.h` and to what `TORCH_FN` instantiates, not to its
wrappers. So the compiler gets a copy in which the common includes give way to templates/compile/lean.h, line for line.
The generated file itself stays ordinary PyTorch code, which any build can compile.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from .layout import write_if_changed
from .plan import PRELUDE, Unit
from .wheel import Difference

_ATEN_SUPPORT = "ATen/RegistrationSupport.h"
#: The name of the prelude of a backend's lean files. The user's sources have another, with all of torch's basics.
BACKEND_PRELUDE = "lean_prelude.h"

#: The types of ATen's arguments and results. shared.cpp always has them, so that choosing other keys or adding an
#: operator seldom recompiles it.
_SIMPLE = ("bool", "double", "int64_t", "at::Scalar", "at::ScalarType", "at::Tensor", "c10::SymInt")
_OPTIONAL = (*_SIMPLE, "at::Device", "at::Layout", "at::MemoryFormat", "std::string_view")
_ARGUMENTS = (
    *_OPTIONAL,
    *(f"std::optional<{name}>" for name in (*_OPTIONAL, "at::Generator", "at::ArrayRef<double>")),
    *(f"std::array<bool,{size}>" for size in (2, 3, 4)),
    *("at::IntArrayRef", "at::OptionalIntArrayRef", "c10::SymIntArrayRef", "at::OptionalSymIntArrayRef"),
    *("at::TensorList", "at::ITensorListRef", "c10::List<std::optional<at::Tensor>>", "at::ArrayRef<at::Scalar>"),
    *("at::DeviceIndex", "at::Storage", "at::Stream"),
)
_RESULTS = (*_SIMPLE, "at::Tensor &", "const at::Tensor &", "std::vector<at::Tensor>", "at::QScheme", "c10::SymBool")

_INCLUDE = re.compile(r"^#include <(.*)>$", re.MULTILINE)
_WRAPPER = re.compile(r"^(\S.*) wrapper_\w+\((.*)\) \{$", re.MULTILINE)
_ENTRY_POINT = re.compile(r"^\S.*\) \{\n  return (wrapper_\w+)\(.*\);\n\}$", re.MULTILINE)
_ITEM = re.compile(r"(?:<[^<>]*(?:<[^<>]*>[^<>]*)*>|[^,])+")
#: The headers that bring IValue with them, each with what a wrapper says if it needs that header.
_COSTLY = {
    "ATen/core/List.h": "TensorListRef",
    "ATen/DeviceGuard.h": "at::device_of(",
    "ATen/core/op_registration/adaption.h": "check_and_update_common_device(",
}
_DECLARATIONS = """
namespace at::native {
TORCH_API bool resize_output(const Tensor& output, IntArrayRef shape);
}
"""


def template(name: str) -> str:
    return files("opforge.templates").joinpath("compile", name).read_text("utf-8")


class Lean:
    """Writes the copies into `folder`, with the sources that they share."""

    def __init__(self, out: Path, folder: Path) -> None:
        self.out, self.folder = out, folder
        self._types = {*map("Argument<{}>".format, _ARGUMENTS), *map("Result<{}>".format, _RESULTS)}

    def _copy(self, source: Path, text: str, support: str, prelude: str) -> Unit:
        """`text` is the source's, with as many lines. `support` is the output that it includes first."""
        self._types.update(_types_in(text))
        name = source.relative_to(self.out)
        needed = [header for header, sign in _COSTLY.items() if sign in text]
        head = f'#include "{_flat(support)}"\n' + "".join(f"#include <{header}>\n" for header in needed)
        copy = self.folder / "-".join(name.parts[-2:])
        write_if_changed(copy, f'{head}#line 1 "../../{name}"\n{text.replace("TORCH_FN(", "OPFORGE_FN(")}')
        return Unit(source, prelude, stand_in=copy)

    def _shared(self, supports: list[str], *parts: str) -> Unit:
        """Call it last: it serves the copies that were made. `parts` are more templates for shared.cpp to include."""
        for support in supports:
            text = _INCLUDE.sub("", (self.out / support).read_text("utf-8"))
            extern = 'extern template struct opforge::Fit<>;\n\n#include "lean.h"\n'
            write_if_changed(self.folder / _flat(support), f"{template('tensor.h')}{_DECLARATIONS}\n{text}\n{extern}")
        parts = ("registrar.h", *parts)
        for name, text in {
            **{name: template(name) for name in ("lean.h", "boxing.h", "conversions.h", *parts)},
            "types.h": "".join(f"&{name}::type,\n" for name in sorted(self._types)),
            "shared.cpp": f"#include <{supports[0]}>\n" + "".join(f'#include "{name}"\n' for name in parts),
        }.items():
            write_if_changed(self.folder / name, text)
        return Unit(self.folder / "shared.cpp", prelude="", stock_headers=True)


class LeanAten(Lean):
    def __init__(self, out: Path, folder: Path, frame: str, difference: Difference) -> None:
        """`frame` is the text of the frame whose includes are left out."""
        super().__init__(out, folder)
        changed = [registration for family in difference.changed.values() for registration in family]
        self._changed = {f"wrapper_{key}_{label.replace('.', '_')}" for key, label in changed}
        self._left_out = {_ATEN_SUPPORT, *_INCLUDE.findall(frame)}

    def unit(self, source: Path) -> Unit:
        text = _INCLUDE.sub(lambda found: "" if found[1] in self._left_out else found[0], source.read_text("utf-8"))
        # The wheel already exports `at::cpu::add` and the like, wherever the wrapper is still the wheel's.
        text = _ENTRY_POINT.sub(lambda found: found[0] if found[1] in self._changed else "\n\n", text)
        return self._copy(source, text, _ATEN_SUPPORT, PRELUDE)

    def shared(self) -> Unit:
        return self._shared([_ATEN_SUPPORT], "left_to_stock.h")


class LeanBackends(Lean):
    def __init__(self, out: Path, folder: Path, supports: list[str]) -> None:
        """`supports` are the support headers of the backends whose Register files may be lean."""
        super().__init__(out, folder)
        self._supports = supports

    def unit(self, source: Path) -> Unit | None:
        """None for a file that is not one of those."""
        text = source.read_text("utf-8")
        for support in self._supports:
            if (line := f'#include "{support}"') in text:
                if "TORCH_LIBRARY_IMPL(" not in text:
                    return Unit(source, prelude="")  # The usual prelude may have no other use, and takes longer.
                return self._copy(source, text.replace(line, "", 1), support, BACKEND_PRELUDE)
        return None

    def shared(self) -> Unit:
        return self._shared(self._supports)


def backend_prelude(guards: bool) -> str:
    """`guards` says that nearly every wrapper checks and guards the device."""
    return template("tensor.h") + "".join(f"#include <{header}>\n" for header in _COSTLY) * guards


def _flat(support: str) -> str:
    return f"lean-{support.replace('/', '-')}"


def _types_in(text: str) -> Iterator[str]:
    plain = text.replace("::std::", "std::").replace("c10::string_", "std::string_")
    for returns, parameters in _WRAPPER.findall(plain):
        for parameter in _ITEM.findall(parameters):
            yield f"Argument<{parameter.strip().rpartition(' ')[0].removeprefix('const ').removesuffix(' &')}>"
        results = _ITEM.findall(returns[len("std::tuple<") : -1]) if returns.startswith("std::tuple<") else [returns]
        yield from (f"Result<{result.strip()}>" for result in results if result != "void")
