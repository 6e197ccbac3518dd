"""What is particular to the backend files of other projects. Each has a module here, and an item in `DIALECTS`."""

from ...base.diagnostics import Problems
from ...syntax.nodes import Mapping, Node, scalar_text
from .dialect import Dialect
from .npu import NPU

DIALECTS = (NPU,)


def dialect_for(backend_name: str) -> Dialect:
    """Returns the dialect for what a file writes under `backend:`. In a plain file, that is the dispatch key itself."""
    for dialect in DIALECTS:
        if dialect.backend_name == backend_name:
            return dialect
    return Dialect(backend_name, key=backend_name)


def known_extra_keys() -> list[str]:
    """Returns the extra keys of every dialect. Any file may use them, since it may name its dispatch key directly."""
    names: list[str] = []
    for dialect in DIALECTS:
        names += dialect.extra_keys
    return names


def dialect_of_file(root: Mapping) -> Dialect:
    names = [scalar_text(value) for field, value in root.pairs if scalar_text(field) == "backend"]
    return dialect_for(names[0] if names else "")


def dialect_of_supplement(root: Node) -> Dialect | None:
    """Returns the dialect of the backend that a file adds to, or None if the file is no supplement."""
    fields = {scalar_text(field) for field, _ in root.pairs} if isinstance(root, Mapping) else set()
    if "backend" in fields:
        return None
    return next((dialect for dialect in DIALECTS if not fields.isdisjoint(dialect.supplement_fields)), None)


def plain_formulas(root: Node, version: str) -> Node:
    """Returns the list of entries in a derivatives file of any dialect, and any other value as it is."""
    if not isinstance(root, Mapping):
        return root
    for dialect in DIALECTS:
        problems = Problems()
        entries = dialect.formulas(root, version, problems)
        problems.raise_errors()
        if entries is not None:
            return entries
    return root
