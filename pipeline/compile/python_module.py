"""The Python module beside an overlay, whose import loads it and adds `torch.blend` and `Tensor.blend`."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..base.diagnostics import fail
from ..model.operator import Operator
from ..products.context import BANNER
from ..system.files import read_if_present, write_if_changed
from .generated import GeneratedCode
from .headers import header_text
from .wheel import WheelDifference

_FIRST_LINE = f"# {BANNER}\n"
_SUFFIX = "_overlay"
#: The words under `python_module` for which the wheel has a module.
_KNOWN_MODULES = ("", "fft", "linalg", "nested", "nn", "sparse", "special")


def module_path(library: Path) -> Path:
    """Returns `blend_overlay.py` for `libblend.so`. Raises Failure if a file of the user's is there."""
    name = re.sub(r"\W|^(?=\d)", "_", library.name.removeprefix("lib").partition(".")[0], flags=re.ASCII)
    path = library.with_name(f"{name.removesuffix(_SUFFIX)}{_SUFFIX}.py")
    present = read_if_present(path)
    if present and not present.startswith(_FIRST_LINE.encode()):
        raise fail(f"{path} is not opforge's, and would be overwritten", fix="choose another --library")
    return path


def write_module(path: Path, library: Path, code: GeneratedCode, difference: WheelDifference) -> None:
    (aten,) = code.targets
    by_name: dict[str, list[Operator]] = {}
    for unit in aten.units:
        family = code.family(unit) if unit.name in difference.added else None
        if family is None:
            continue
        for operator in family.operators:
            if operator.label in difference.added[unit.name] and operator.namespace == "aten":
                by_name.setdefault(operator.name.base, []).append(operator)
    lines = [f"_load({library.name!a})", *[_adding(name, overloads) for name, overloads in by_name.items()]]
    text = _FIRST_LINE + header_text("overlay.py") + "\n\n" + "".join(f"{line}\n" for line in lines)
    write_if_changed(path, text.encode())


def _adding(name: str, overloads: Sequence[Operator]) -> str:
    """Returns the call that adds the function and the method for the new overloads of one name."""
    # A generated variant has no `variants` or `python_module` of its own to go by.
    written = [operator for operator in overloads if not operator.generated] or overloads
    modules = [operator.python_module for operator in written if operator.is_function]
    schemas = [operator.schema for operator in overloads]
    methods = [operator.schema for operator in written if operator.is_method]
    results = [[result.name for result in schema.returns] for schema in schemas if not schema.outs]
    options = {
        "modules": sorted({module if module in _KNOWN_MODULES else "" for module in modules}),
        "self_position": next(
            (each.arguments.index(each.self_argument) for each in methods if each.self_argument), None
        ),
        "outs": next(([argument.name for argument in schema.outs] for schema in schemas if schema.outs), []),
        "fields": next((names for names in results if len(names) > 1 and all(names)), []),
        "renames_self": not any(argument.name == "input" for schema in schemas for argument in schema.arguments),
    }
    return f"_add({name!a}, {', '.join(f'{option}={value!a}' for option, value in options.items())})"
