"""Lets a test library call the functions that the wheel has and does not export.

A contributor has their sources in the checkout, and a test has none. But the wheel is not stripped, so `nm` gives the
offset of each, and a stub can jump there.
"""

import platform
import re
import subprocess

from .installed_torch import TORCH

IS_SUPPORTED = platform.machine() == "x86_64"

#: The mangled names of the formulas' helpers and of the inverses of views.
_WANTED = re.compile(
    r"^([0-9a-f]+) ([a-z]) (_ZN(?:5torch8autograd9generated7details|2at17functionalization18FunctionalInverses)\w+)$",
    re.M,
)
#: An exported function, from whose address those of the others follow.
_ANCHOR = "_ZN5torch8autograd9generated7details15not_implementedEPKcS4_"

_FUNCTION = """
.globl {name}
.hidden {name}
.type {name}, @function
{name}:
  movq {anchor}@GOTPCREL(%rip), %r11
  addq ${distance}, %r11
  jmp *%r11
"""
_MESSAGE = """
namespace torch::autograd::generated::details {
const char* kCudnnDoubleBackwardMsg = "cuDNN has no double backward";
}
"""


def write_stubs(path):
    """Writes a C++ source that defines every hidden helper of ATen's formulas, and returns its path."""
    symbols = subprocess.run(["nm", TORCH / "lib/libtorch_cpu.so"], capture_output=True, text=True, check=True).stdout
    anchor = int(re.search(rf"^([0-9a-f]+) T {_ANCHOR}$", symbols, re.M)[1], 16)
    addresses = {name: int(address, 16) for address, kind, name in _WANTED.findall(symbols) if kind == "t"}
    stubs = [
        _FUNCTION.format(name=name, anchor=_ANCHOR, distance=at - anchor) for name, at in sorted(addresses.items())
    ]
    path.write_text(f'asm(R"(\n.text{"".join(stubs)})");\n{_MESSAGE}')
    return path
