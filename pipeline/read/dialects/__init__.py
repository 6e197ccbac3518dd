"""What is particular to the backend files of other projects. Each has a module here, and an item in `DIALECTS`."""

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
