"""Our Jinja2 templates, and a vendor's overrides of them."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from traceback import walk_tb
from typing import Any

import jinja2
from jinja2.bccache import Bucket
from jinja2.runtime import Context

from ..base import digest
from ..base.diagnostics import Failure, Place, fail, nearest
from ..build.identity import package_folders

_SYNTAX: dict[str, Any] = {"trim_blocks": True, "lstrip_blocks": True, "keep_trailing_newline": True}


class _Bytecode(jinja2.FileSystemBytecodeCache):
    """In a folder private to the user: it is code, so it must never be in the shared cache. It only saves time."""

    def load_bytecode(self, bucket: Bucket) -> None:
        try:
            super().load_bytecode(bucket)
        except Exception:
            bucket.reset()

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


class Templates:
    """`overrides` (paths and texts) replace templates by name. One can extend what it replaces, as `opforge/<name>`."""

    def __init__(self, overrides: Mapping[str, tuple[str, str]] | None = None) -> None:
        self._overrides = overrides or {}
        theirs = jinja2.DictLoader({name: text for name, (_, text) in self._overrides.items()})
        ours = jinja2.FileSystemLoader(package_folders()[1])
        loader = jinja2.ChoiceLoader([theirs, ours, jinja2.PrefixLoader({"opforge": ours})])
        self._environment = jinja2.Environment(
            loader=loader, undefined=jinja2.StrictUndefined, auto_reload=False, **_SYNTAX
        )
        # Each render copies the globals.
        self._environment.globals.clear()
        with suppress(OSError, RuntimeError):
            dialect = digest.of_text(f"{jinja2.__version__}{_SYNTAX}")[:8]
            self._environment.bytecode_cache = _Bytecode(pattern=f"opforge-{dialect}-%s")
        self._loaded: dict[str, jinja2.Template] = {}
        known = ours.list_templates() if overrides else []
        for name, (path, _) in self._overrides.items():
            if name.endswith(".j2") and name not in known and all(name not in t for _, t in self._overrides.values()):
                raise fail(f"opforge has no template '{name}' to override", Place(path), nearest(name, known))

    def render(self, name: str, /, **values: object) -> str:
        try:
            template = self._loaded.get(name) or self._loaded.setdefault(name, self._environment.get_template(name))
            # As `template.render` does, less the copying of values: a cold run comes here 15,000 times.
            return "".join(template.root_render_func(Context(self._environment, values, name, template.blocks)))
        except Exception as error:
            raise self._blamed(error) or error from None

    def _blamed(self, error: Exception) -> Failure | None:
        """The error at its line in an override, or None if it arose in none."""
        places: list[tuple[str | None, int]] = []
        for frame, line in walk_tb(error.__traceback__):
            if template := frame.f_globals.get("__jinja_template__"):
                places.append((template.name, template.get_corresponding_lineno(line)))
        if isinstance(error, jinja2.TemplateSyntaxError):
            places.append((error.name, error.lineno))
        for name, line in reversed(places):
            if name and name in self._overrides:
                problem = f"there is no template '{error}'" if isinstance(error, jinja2.TemplateNotFound) else error
                return fail(f"this template fails: {problem}", Place(self._overrides[name][0], line))
        return None
