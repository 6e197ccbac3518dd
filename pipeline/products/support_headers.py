"""Headers of support code that exist only if some operator needs them."""

from collections.abc import Iterator
from typing import NamedTuple

from ..base.forms import Form, Fragment, Output, OwnFrame, Slot
from ..base.locations import Step
from .context import BANNER, Context


class SupportHeader(NamedTuple):
    """One such header. Each library and each backend has its own copy."""

    #: The end of its path, which starts with the layout's `support_prefix`.
    name: str
    template: str

    def text(self, context: Context) -> str:
        return context.render(self.template, banner=BANNER, support=context.support_header)

    def forms(self, context: Context) -> Iterator[Form]:
        if context.layout.support_prefix is not None:
            yield Form(self.name, OwnFrame("${text}\n"), {"text": Slot(self.text(context))}, Step.HEADERS)

    def needed(self, context: Context) -> Fragment:
        """Returns the fragment that makes the header exist."""
        return Fragment(Output(f"{context.layout.support_prefix}{self.name}", self.name), "text", "")

    def include(self, context: Context) -> str:
        path = self.needed(context).output.path
        # A library's headers are named from the output folder. A backend's stand beside its sources, and need no `-I`.
        return f'#include "{path}"\n' if context.layout.support_header else f"#include <{path}>\n"
