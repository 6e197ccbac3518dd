"""What the files of ATen's autograd step have in common: their folder, their frames and their shards."""

from collections.abc import Iterator, Mapping, Sequence

from ...base.forms import Form, Fragment, Joining, Output, OwnFrame, Role, Slot, UserFrame
from ...base.locations import AUTOGRAD_FOLDER, AUTOGRAD_FRAME_PREFIX, Step
from ...model.autograd.formulas import FOREACH_PREFIX
from ...model.operator import Family, Operator
from ..context import BANNER, Context, fact_about, shard_of
from ..library_blocks import impl_line, needs_block
from ..support_headers import fixed_header_form


def single_file(name: str) -> Output:
    return Output(f"{AUTOGRAD_FOLDER}/{name}", _form_name(name))


def _form_name(name: str) -> str:
    """ATen's own folder has a Functions.h too."""
    return f"autograd {name}"


def include_line(name: str) -> str:
    return f"#include <{AUTOGRAD_FOLDER}/{name}>\n"


def own_form(name: str, frame: OwnFrame | UserFrame, slots: Mapping[str, Slot]) -> Form:
    step = Step.HEADERS if name.endswith(".h") else Step.SOURCES
    return Form(_form_name(name), frame, {"generated_comment": Slot(BANNER), **slots}, step)


def single_file_form(name: str, slots: Mapping[str, Slot], frame: OwnFrame | None = None) -> Form:
    """Returns the form of a file that always exists. Without a `frame`, it has the user's of the same name."""
    form = own_form(name, frame or UserFrame(AUTOGRAD_FRAME_PREFIX + name), slots)
    return form._replace(always=(single_file(name).path,))


def support_form(name: str, template: str, context: Context) -> Form:
    text = context.render(template, banner=BANNER, is_in_tree=True)
    return fixed_header_form(_form_name(name), text, always=(single_file(name).path,))


def shard_form(
    name: str, frames: Sequence[str], support: str, slots: Mapping[str, Slot], key: str, context: Context
) -> Form:
    """Returns the form of sources that include a support header, and go on with some of the user's frames."""
    nested = {
        f"frame{number}": Slot(nested=UserFrame(AUTOGRAD_FRAME_PREFIX + each)) for number, each in enumerate(frames)
    }
    frame = OwnFrame(
        context.render(
            "autograd/shard.cpp.j2",
            support=include_line(support).strip(),
            frames=nested,
            has_user_includes="user_includes" in slots,
        )
    )
    return own_form(name, frame, {"includes": Slot(joining=Joining.SORTED_LINES), **nested, **slots})._replace(key=key)


def shard(name: str, family: Family, usual_count: int, context: Context) -> Output:
    """`_foreach_sin` is in the shard of `sin`, so that an edit of their one formula recompiles one file."""
    number = shard_of(family.name.removeprefix(FOREACH_PREFIX), context.options.shards or usual_count)
    return Output(f"{AUTOGRAD_FOLDER}/{name.removesuffix('.cpp')}_{number}.cpp", _form_name(name))


def registration(
    operator: Operator, kernel: str, key: str, source: Output, slot: str, context: Context
) -> Iterator[Fragment]:
    """Yields the `m.impl` line for a slot that stands in a block for the namespace `aten`."""
    if not needs_block(operator, context):
        yield impl_line(operator, kernel, source, slot)
        return
    # Blocks cannot be nested, so an operator of another namespace opens its library by hand.
    library = f"opforge_library_{operator.namespace}_{operator.name.flat}"
    text = (
        f"static torch::Library {library} = MAKE_TORCH_LIBRARY_IMPL({operator.namespace}, {key});\n"
        f'{library}.impl("{operator.label}", {kernel});\n'
    )
    yield Fragment(source, slot, text, fact_about(operator, Role.REGISTRATION))
