"""Where packages are installed. None of them is imported to find out: importing torch takes seconds."""

import os
from importlib.util import find_spec


def installed_package(name: str) -> str | None:
    """Returns the folder of a package, or None if it is not installed."""
    spec = find_spec(name)
    if spec is None or spec.origin is None or not spec.submodule_search_locations:
        return None
    return os.path.dirname(spec.origin)


def code_folder() -> str:
    """Returns the folder of opforge's own modules."""
    return os.path.dirname(os.path.dirname(__file__))


def templates_folder(subfolder: str = "") -> str:
    """Returns the folder of opforge's templates. In an editable install it is not inside `code_folder`."""
    folder = installed_package("opforge.templates")
    assert folder is not None
    return os.path.join(folder, subfolder) if subfolder else folder


def template_names(subfolder: str = "") -> list[str]:
    """Returns the path of each of opforge's templates within their folder, or within one of its subfolders."""
    from pathlib import Path

    root = Path(templates_folder(subfolder))
    return [path.relative_to(root).as_posix() for path in root.rglob("*.j2")]


def template_text(subfolder: str, name: str) -> str:
    from pathlib import Path

    return Path(templates_folder(subfolder), name).read_text("utf-8")
