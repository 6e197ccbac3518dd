"""Headers of support code, whose text is the same whatever the operators are."""

from collections.abc import Iterator
from typing import NamedTuple

from ..base.forms import Form, Fragment, Output, OwnFrame, Slot
from ..base.locations import Step
from .context import BANNER, Context

_TEXT = "text"


def fixed_header_form(name: str, text: str, always: tuple[str, ...] = ()) -> Form:
    """Returns the form of a header that holds only `text`."""
    # The text is a slot's and not the frame's, so that a `$` in an override of its template stays text.
    return Form(name, OwnFrame(f"${{{_TEXT}}}\n"), {_TEXT: Slot(text)}, Step.HEADERS, always)


class SupportHeader(NamedTuple):
    """A header that exists only if some operator needs it. Each library and each backend has its own copy."""

    #: The end of its path, which starts with the layout's `support_prefix`.
    name: str
    template: str

    def text(self, context: Context) -> str:
        return context.render(self.template, banner=BANNER, support=context.support_header)

    def forms(self, context: Context) -> Iterator[Form]:
        if context.layout.support_prefix is not None:
            yield fixed_header_form(self.name, self.text(context))

    def needed(self, context: Context) -> Fragment:
        """Returns the fragment that makes the header exist."""
        return Fragment(Output(f"{context.layout.support_prefix}{self.name}", self.name), _TEXT, "")

    def include(self, context: Context) -> str:
        path = self.needed(context).output.path
        # A library's headers are named from the output folder. A backend's stand beside its sources, and need no `-I`.
        return f'#include "{path}"\n' if context.layout.support_header else f"#include <{path}>\n"
