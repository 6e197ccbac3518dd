"""Reads a native-AOT declaration, torch/_native/ops/*/aot.py, for the four constants that the wrappers depend on."""

from typing import TypeVar

from ..base.diagnostics import Place, fail
from ..model.aot_hooks import AotHook
from ..syntax.python_constants import PythonFile

_Constant = TypeVar("_Constant", str, bool)


def read_declaration(path: str, data: bytes, turn_off: str) -> tuple[AotHook, Place]:
    """Returns the hook, and the place of its operator's name. `turn_off` is the flag that leaves all hooks out."""
    fix = f"write each constant once, as a literal; or build without native-AOT kernels: {turn_off}"
    file = PythonFile(path, data, fix)
    if computed := next(file.bindings("declarations"), None):
        raise fail("these native-AOT declarations are known only by running this file", file.place(computed), fix)
    operator, place = _constant(file, "ATEN_OP", fix, default="")
    structured, _ = _constant(file, "STRUCTURED", fix, default=True)
    unconditional, _ = _constant(file, "UNCONDITIONAL", fix, default=False)
    key, _ = _constant(file, "DISPATCH_KEY", fix, default="")
    return AotHook(operator, key, structured, unconditional), place


def _constant(file: PythonFile, name: str, fix: str, *, default: _Constant) -> tuple[_Constant, Place]:
    """Returns a constant of the default's type, and its place. A string must be given, since it may not be empty."""
    value: object = default
    place = Place(file.path)
    if node := file.assigned(name):
        value = file.literal(node)
        place = file.place(node)
    if not isinstance(value, type(default)) or value == "":
        raise fail(f"a native-AOT declaration's {name} must be a {type(default).__name__}", place, fix)
    return value, place
