"""Our Jinja2 templates, and the user's overrides of them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from ..base.diagnostics import Place, fail, nearest
from ..syntax.input_file import InputFile
from ..system.packages import template_names

if TYPE_CHECKING:
    from .template_engine import TemplateEngine


class Templates:
    """Renders templates by name. An override can extend the template that it replaces, as `opforge/<name>`."""

    def __init__(self, overrides: Mapping[str, InputFile]) -> None:
        """Raises Failure for an override that would never be used."""
        self._overrides = overrides
        self.has_overrides = bool(overrides)
        if overrides:
            _refuse_unused(overrides)

    def render(self, name: str, /, **values: object) -> str:
        return self._engine.render(name, values)

    @cached_property
    def _engine(self) -> TemplateEngine:
        # Importing Jinja is slow, and a run that finds every record in the cache renders nothing.
        from .template_engine import TemplateEngine

        return TemplateEngine(self._overrides)


def _refuse_unused(overrides: Mapping[str, InputFile]) -> None:
    """Refuses a template of the user's that replaces none of ours, unless another of theirs mentions it."""
    texts = [override.text() for name, override in overrides.items() if name.endswith(".j2")]
    known = template_names()
    for name, override in overrides.items():
        is_mentioned = any(name in text for text in texts)
        if name.endswith(".j2") and name not in known and not is_mentioned:
            raise fail(f"opforge has no template '{name}' to override", Place(override.path), nearest(name, known))
