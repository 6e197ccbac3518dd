"""torch/_native/ops/*/aot.py: of each native-AOT declaration, the four constants that the wrappers depend on."""

from __future__ import annotations

from typing import TypeVar

from ..base.diagnostics import Place, fail
from ..products.options import AotHook
from ..syntax.python_constants import PythonFile

_T = TypeVar("_T", str, bool)


def read_declaration(path: str, data: bytes, turn_off: str) -> tuple[AotHook, Place]:
    """`turn_off` is the flag that leaves all declarations out."""
    fix = f"write each constant once, as a literal; or build without native-AOT kernels: {turn_off}"
    file = PythonFile(path, data, fix)
    for node in file.bindings("declarations"):
        raise fail("these native-AOT declarations are known only by running this file", file.place(node), fix)

    def constant(name: str, default: _T) -> tuple[_T, Place]:
        node = file.assigned(name)
        value, place = (file.literal(node), file.place(node)) if node else (default, Place(path))
        if not isinstance(value, type(default)) or value == "":
            raise fail(f"a native-AOT declaration's {name} must be a {type(default).__name__}", place, fix)
        return value, place

    operator, place = constant("ATEN_OP", "")
    flags = constant("STRUCTURED", True)[0], constant("UNCONDITIONAL", False)[0]
    return AotHook(operator, constant("DISPATCH_KEY", "")[0], *flags), place
