"""torchgen/aoti/fallback_ops.py: the operators that AOTInductor calls through C shims, and each shim's versions."""

from __future__ import annotations

import ast
import re

from ..base.diagnostics import Place, Problems, fail
from ..products.options import Shim, ShimVersion
from ..syntax.python_constants import PythonFile

#: Each list, and whether its shims enter the dispatcher.
_LISTS = {"inductor_fallback_ops": False, "aten_shimified_ops": True}
_FORM = 'write {"since": "TORCH_VERSION_X_Y_Z", "v2": {"new_args": [...], "since": ...}}; each part is optional'


def _versions(facts: object) -> tuple[ShimVersion, ...]:
    """Raises ValueError with what is wrong."""
    if not isinstance(facts, dict):
        raise ValueError("must be a dict")
    found: dict[int, tuple[list[str], str | None]] = {1: ([], facts.get("since"))}
    for name, version in facts.items():
        if name == "since":
            continue
        if not isinstance(name, str) or not re.fullmatch(r"v[0-9]{1,4}", name) or int(name[1:]) in (0, *found):
            raise ValueError(f"has the key {name!r}, which is neither 'since' nor a new version such as 'v2'")
        added = version.get("new_args", []) if isinstance(version, dict) else None
        if not isinstance(added, list) or not all(isinstance(argument, str) for argument in added):
            raise ValueError(f"must give '{name}' a dict whose 'new_args' is a list of names")
        found[int(name[1:])] = (added, version.get("since"))
    for _, since in found.values():
        if since is not None and not re.fullmatch(r"TORCH_VERSION(_[0-9]+){3}", str(since)):
            raise ValueError(f"has 'since' {since!r}, which is not of the form TORCH_VERSION_X_Y_Z")
    return tuple(ShimVersion(n, tuple(found[n][0]), found[n][1] or "") for n in sorted(found, reverse=True))


def read_shim_lists(path: str, data: bytes) -> tuple[Shim, ...]:
    file, problems = PythonFile(path, data, "write the whole list as one literal dict"), Problems()
    shims = {}
    for name, dispatched in _LISTS.items():
        table = file.assigned(name)
        if not isinstance(table, ast.Dict):
            raise fail(f"'{name}' must be a literal dict", file.place(table) if table else Place(path))
        for key, value in zip(table.keys, table.values, strict=True):
            operator = file.literal(key) if key else None
            try:
                if not isinstance(operator, str):
                    raise ValueError('must have a name such as "aten.add.Tensor"')
                shims[operator, dispatched] = _versions(file.literal(value))
            except ValueError as error:
                problems.error(f"this operator's entry {error}", file.place(key or value), _FORM)
    problems.raise_errors()
    return tuple(Shim(*identity, versions) for identity, versions in sorted(shims.items()))
