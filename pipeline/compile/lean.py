"""ATen's Register files, compiled without the dispatcher's headers.

Most of a Register file's compile time goes to `torch/library.h` and to what `TORCH_FN` instantiates, not to its
wrappers. So the compiler gets a copy in which the frame's includes give way to templates/compile/lean.h, line for line.
The generated file itself stays ordinary PyTorch code, which any build can compile.
"""

from __future__ import annotations

import re
from importlib.resources import files
from pathlib import Path

from .layout import write_if_changed
from .plan import Unit
from .wheel import Difference

SUPPORT = "ATen/RegistrationSupport.h"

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
_DECLARATIONS = """
namespace at::native {
TORCH_API bool resize_output(const Tensor& output, IntArrayRef shape);
}
"""


def template(name: str) -> str:
    return files("opforge.templates").joinpath("compile", name).read_text("utf-8")


class Lean:
    def __init__(self, out: Path, folder: Path, frame: str, difference: Difference) -> None:
        """`frame` is the text of the frame whose includes are left out."""
        self.out, self.folder = out, folder
        changed = [registration for family in difference.changed.values() for registration in family]
        self._changed = {f"wrapper_{key}_{label.replace('.', '_')}" for key, label in changed}
        self._left_out = {SUPPORT, *_INCLUDE.findall(frame)}
        self._conversions = {*map("Argument<{}>".format, _ARGUMENTS), *map("Result<{}>".format, _RESULTS)}

    def unit(self, source: Path) -> Unit:
        text, name = source.read_text("utf-8"), source.relative_to(self.out)
        for returns, parameters in _WRAPPER.findall(
            text.replace("::std::", "std::").replace("c10::string_", "std::string_")
        ):
            for parameter in _ITEM.findall(parameters):
                type = parameter.strip().rpartition(" ")[0].removeprefix("const ").removesuffix(" &")
                self._conversions.add(f"Argument<{type}>")
            results = (
                _ITEM.findall(returns[len("std::tuple<") : -1]) if returns.startswith("std::tuple<") else [returns]
            )
            self._conversions.update(f"Result<{result.strip()}>" for result in results if result != "void")
        text = _INCLUDE.sub(lambda found: "" if found[1] in self._left_out else found[0], text)
        # The wheel already exports `at::cpu::add` and the like, wherever the wrapper is still the wheel's.
        text = _ENTRY_POINT.sub(lambda found: found[0] if found[1] in self._changed else "\n\n", text)
        # Only a wrapper that has a list reference may need more than the name of c10::List.
        lists = "#include <ATen/core/List.h>\n" if "TensorListRef" in text else ""
        copy = self.folder / "-".join(name.parts[-2:])
        head = f'#include "support.h"\n{lists}#line 1 "../../{name}"\n'
        write_if_changed(copy, head + text.replace("TORCH_FN(", "OPFORGE_FN("))
        return Unit(source, stand_in=copy)

    def shared(self) -> Unit:
        """Call it last: it serves the units that were asked for."""
        support = _INCLUDE.sub("", (self.out / SUPPORT).read_text("utf-8"))
        extern = 'extern template struct opforge::Fit<>;\n\n#include "lean.h"\n'
        for name, text in {
            "support.h": f"{template('tensor.h')}{_DECLARATIONS}\n{support}\n{extern}",
            "types.h": "".join(f"&{name}::type,\n" for name in sorted(self._conversions)),
            **{name: template(name) for name in ("lean.h", "boxing.h", "conversions.h", "shared.cpp")},
        }.items():
            write_if_changed(self.folder / name, text)
        return Unit(self.folder / "shared.cpp", takes_prelude=False, stock_headers=True)
