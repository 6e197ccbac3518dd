"""Jinja2, set up for our templates. `Templates` imports this module at its first render."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from traceback import walk_tb
from typing import Any

import jinja2
from jinja2.bccache import Bucket
from jinja2.runtime import Context

from ..base import digest
from ..base.diagnostics import Failure, Place, fail
from ..syntax.input_file import InputFile
from ..system.packages import templates_folder

_SYNTAX: dict[str, Any] = {"trim_blocks": True, "lstrip_blocks": True, "keep_trailing_newline": True}
_BLOCK_MARK = "\0"


class _BytecodeCache(jinja2.FileSystemBytecodeCache):
    """Keeps compiled templates in a folder that is private to the user: code must never be in the shared cache.

    It only saves time, so no failure to read or write it stops a run.
    """

    def load_bytecode(self, bucket: Bucket) -> None:
        try:
            super().load_bytecode(bucket)
        except Exception:
            # Unpickling a damaged file can raise any exception.
            bucket.reset()

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


class _BlocksAsNames(dict[str, list[Any]]):
    """Stands for the blocks of a template while its top level runs, and gives each block's name between two marks."""

    def __getitem__(self, name: str) -> list[Any]:
        return [lambda context: [f"{_BLOCK_MARK}{name}{_BLOCK_MARK}"]]


class TemplateEngine:
    """Loads and renders templates, and reports a failure in an override at its line."""

    def __init__(self, overrides: Mapping[str, InputFile], dialect: str) -> None:
        self._overrides = overrides
        self._loaded: dict[str, jinja2.Template] = {}
        # A file is decoded only when a template asks for it, because the folder may also hold a picture.
        users = jinja2.FunctionLoader(lambda name: overrides[name].text() if name in overrides else None)
        plain = jinja2.FileSystemLoader(templates_folder())
        ours = jinja2.FileSystemLoader([templates_folder(dialect), templates_folder()])
        self._environment = jinja2.Environment(
            loader=jinja2.ChoiceLoader([users, ours, jinja2.PrefixLoader({"opforge": ours, "plain": plain})]),
            undefined=jinja2.StrictUndefined,
            auto_reload=False,
            **_SYNTAX,
        )
        # Jinja copies its globals, such as `range`, whenever one template includes another. Ours use none of them.
        if not overrides:
            self._environment.globals.clear()
        # Jinja raises these if it can find no private folder.
        with suppress(OSError, RuntimeError):
            syntax = digest.of_text(f"{jinja2.__version__}{_SYNTAX}")[:8]
            self._environment.bytecode_cache = _BytecodeCache(pattern=f"opforge-{syntax}-%s")

    def render(self, name: str, values: dict[str, object], block: str | None = None) -> str:
        with self._reporting_failures():
            template = self._template(name)
            # `template.render` would rewrite the traceback that `_failure_in_override` reads, and copy the values.
            context = self._context(template, values)
            if block is None:
                return "".join(template.root_render_func(context))
            # The top level runs first, for its macros and variables, and for the blocks of a template that it extends.
            self._around_blocks(template, context)
            return "".join(context.blocks[block][0](context))

    def render_around_blocks(self, name: str, values: dict[str, object]) -> list[str]:
        with self._reporting_failures():
            template = self._template(name)
            return self._around_blocks(template, self._context(template, values))

    def _context(self, template: jinja2.Template, values: dict[str, object]) -> Context:
        if self._environment.globals:
            values = self._environment.globals | values
        return Context(self._environment, values, template.name, template.blocks)

    def _around_blocks(self, template: jinja2.Template, context: Context) -> list[str]:
        blocks = context.blocks = _BlocksAsNames(context.blocks)
        text = "".join(template.root_render_func(context))
        context.blocks = dict(blocks.items())
        return text.split(_BLOCK_MARK)

    def _template(self, name: str) -> jinja2.Template:
        if name not in self._loaded:
            self._loaded[name] = self._environment.get_template(name)
        return self._loaded[name]

    @contextmanager
    def _reporting_failures(self) -> Iterator[None]:
        try:
            yield
        except Failure:
            raise
        except Exception as error:
            failure = self._failure_in_override(error)
            if failure is None:
                raise
            raise failure from None

    def _failure_in_override(self, error: Exception) -> Failure | None:
        """Returns the error at its line in the innermost override, or None if it arose in no override."""
        places: list[tuple[str | None, int]] = []
        for frame, line in walk_tb(error.__traceback__):
            if template := frame.f_globals.get("__jinja_template__"):
                places.append((template.name, template.get_corresponding_lineno(line)))
        if isinstance(error, jinja2.TemplateSyntaxError):
            places.append((error.name, error.lineno))
        for name, line in reversed(places):
            if name is not None and name in self._overrides:
                problem = f"there is no template '{error}'" if isinstance(error, jinja2.TemplateNotFound) else error
                return fail(f"this template fails: {problem}", Place(self._overrides[name].path, line))
        return None
