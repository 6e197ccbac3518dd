"""Our Jinja2 templates, and the user's overrides of them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from ..base.diagnostics import Place, fail, nearest
from ..syntax.input_file import InputFile
from ..system.packages import template_names, template_text

if TYPE_CHECKING:
    from .template_engine import TemplateEngine


#: Each template in this folder is the source of an output, whose path is the template's in the folder, without `.j2`.
FILES_FOLDER = "files/"


class Templates:
    """Renders templates by name. An override can extend the template that it replaces, as `opforge/<name>`."""

    def __init__(self, overrides: Mapping[str, InputFile], dialect: str = "") -> None:
        """`dialect` is a folder of our templates that takes precedence over the others."""
        self._overrides = overrides
        self._dialect = dialect
        self.has_overrides = bool(overrides)

    def for_dialect(self, dialect: str) -> Templates:
        return Templates(self._overrides, dialect) if dialect else self

    def place_of(self, name: str) -> Place | None:
        """Returns the start of a template, if it is the user's."""
        return Place(self._overrides[name].path) if name in self._overrides else None

    def override_texts(self) -> list[str]:
        """Returns the text of each template of the user's and of the dialect's."""
        texts = [override.text() for name, override in self._overrides.items() if name.endswith(".j2")]
        return texts + [template_text(self._dialect, name) for name in self._of_dialect]

    @cached_property
    def _of_dialect(self) -> list[str]:
        return template_names(self._dialect) if self._dialect else []

    @cached_property
    def files(self) -> list[str]:
        """The names of the templates in `FILES_FOLDER`, sorted."""
        names = {*self._overrides, *self._of_dialect}
        return sorted(name for name in names if name.startswith(FILES_FOLDER) and name.endswith(".j2"))

    def render_around_blocks(self, name: str, /, **values: object) -> list[str]:
        """Returns the text before the template's first block, the block's name, the text after it, and so on."""
        return self._engine.render_around_blocks(name, values)

    def render_block(self, name: str, block: str, /, **values: object) -> str:
        return self._engine.render(name, values, block)

    def render(self, name: str, /, **values: object) -> str:
        return self._engine.render(name, values)

    @cached_property
    def _engine(self) -> TemplateEngine:
        # Importing Jinja is slow, and a run that finds every record in the cache renders nothing.
        from .template_engine import TemplateEngine

        return TemplateEngine(self._overrides, self._dialect)


def refuse_unused(overrides: Mapping[str, InputFile], *, has_backend: bool) -> None:
    """Raises Failure for a template of the user's that replaces none of ours, unless another of theirs mentions it."""
    if not overrides:
        return
    texts = {name: override.text() for name, override in overrides.items() if name.endswith(".j2")}
    known = template_names()
    for name, override in overrides.items():
        if name.startswith(FILES_FOLDER) and name.endswith(".j2"):
            if not has_backend:
                raise fail(
                    "only a backend has files of its own", Place(override.path), "give --backend, or remove this"
                )
            if any(part.startswith(".") or not part for part in name.removesuffix(".j2").split("/")):
                raise fail("no part of an output's path may be empty or start with a dot", Place(override.path))
            continue
        is_mentioned = any(f'"{name}"' in text or f"'{name}'" in text for other, text in texts.items() if other != name)
        if name.endswith(".j2") and name not in known and not is_mentioned:
            raise fail(f"opforge has no template '{name}' to override", Place(override.path), nearest(name, known))
