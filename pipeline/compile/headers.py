"""The hand-written headers in templates/compile/."""

from collections.abc import Iterable
from pathlib import Path

from ..system.packages import templates_folder


def header_text(name: str) -> str:
    return Path(templates_folder(), "compile", name).read_text("utf-8")


def include_lines(headers: Iterable[str]) -> str:
    return "".join(f"#include <{header}>\n" for header in headers)
