"""What the forms of a backend's files have in common."""

from collections.abc import Mapping

from ...base.forms import Form, OwnFrame, Slot
from ...base.locations import Step
from ..context import BANNER, Context
from ..register.wrapper import support_includes


def is_sharded(context: Context) -> bool:
    return context.layout.shards != 1


def backend_form(name: str, template: str, slots: Mapping[str, Slot], context: Context, **values: object) -> Form:
    """Returns a form whose frame is `backend/<template>.j2`, rendered with `values`."""
    backend = context.backend
    frame = context.render(
        f"backend/{template}.j2",
        banner=BANNER,
        backend=backend,
        support_includes=support_includes(has_user_code=context.has_overrides or bool(backend.extra_headers)),
        class_guard=f"OPFORGE_{backend.name.upper()}_NATIVE_FUNCTIONS_H",
        # With one Register file per key, the support code has no source of its own.
        inline="" if is_sharded(context) else "inline ",
        **values,
    )
    # The backend's own lines are a slot's text, so that a `$` in them stays text.
    extra_headers = Slot("\n".join(backend.extra_headers))
    step = Step.HEADERS if template.endswith(".h") else Step.SOURCES
    return Form(name, OwnFrame(frame), {"extra_headers": extra_headers, **slots}, step)
