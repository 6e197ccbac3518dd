"""RegisterSchema.cpp: the `m.def` of every operator, and the kernels that need only a custom operator's schema."""

from collections.abc import Iterator

from ..base.forms import Form, Fragment, Joining, OwnFrame, Role, Slot
from ..cpp.types import string_literal
from ..model.operator import Family, Operator
from .autocast import AUTOCAST_HEADER, autocast_beside_schema
from .context import Context, fact_about
from .library_blocks import in_block, needs_block
from .mutation_tracking import MUTATION_HEADER, tracking_beside_schema
from .product import Product

_SOURCE = "RegisterSchema.cpp"


def library_tags(operator: Operator) -> frozenset[str]:
    """Returns the tags that a custom operator is registered with.

    Outside ATen, torch takes `inplace` and `out` to mean that an operator returns all that it mutates, and `inplace` to
    mean that it mutates its first argument. An operator of which that is untrue goes without them.
    """
    schema = operator.schema
    if schema.hidden_results() or operator.unconventional:
        return operator.tags - {"inplace", "out"}
    mutates_first_argument = bool(schema.positional) and schema.positional[0].writes
    return operator.tags if mutates_first_argument and not schema.outs else operator.tags - {"inplace"}


def _forms(context: Context) -> Iterator[Form]:
    slots = {
        "aten_schema_registrations": Slot(nested=OwnFrame("${tag_sets}\n\n${schemas}")),
        "tag_sets": Slot(joining=Joining.SORTED_LINES),
        "schemas": Slot(),
        "schema_registrations": Slot(),
    }
    if context.layout.support_prefix is not None:
        slots["includes"] = Slot(joining=Joining.SORTED_LINES)
    yield context.single_file_form(_SOURCE, slots)
    yield from MUTATION_HEADER.forms(context)
    yield from AUTOCAST_HEADER.forms(context)


def _emit(family: Family, context: Context) -> Iterator[Fragment]:
    if context.options.skip_registration:
        return
    source = context.single_file(_SOURCE)
    for operator in family.operators:
        if context.options.force_schemas or context.selects(operator):
            yield from _definition(operator, context)
            yield from tracking_beside_schema(operator, family, source, "schema_registrations", context)
            yield from autocast_beside_schema(operator, source, "schema_registrations", context)


def _definition(operator: Operator, context: Context) -> Iterator[Fragment]:
    source = context.single_file(_SOURCE)
    tags = library_tags(operator) if context.layout.drops_misleading_tags else operator.tags
    set_name, set_line = _tag_set(sorted(tags))
    schema_line = f"m.def({string_literal(operator.schema.text)}, {set_name});\n"
    fact = fact_about(operator, Role.SCHEMA)
    if needs_block(operator, context):
        slot = "schema_registrations"
        lines = [Fragment(source, slot, set_line), Fragment(source, slot, schema_line, fact)]
        yield from in_block(f"TORCH_LIBRARY_FRAGMENT({operator.namespace}, m)", lines)
    else:
        yield Fragment(source, "tag_sets", set_line)
        yield Fragment(source, "schemas", schema_line, fact)


def _tag_set(tags: list[str]) -> tuple[str, str]:
    """Returns the name of the vector that holds these tags, and the line that defines it.

    The vectors are named and shared, because a temporary in each of 3,000 calls makes one huge function far slower to
    compile.
    """
    name = f"tags_{'_and_'.join(tags)}" if tags else "tags_none"
    items = ", ".join([f"at::Tag::{tag}" for tag in tags])
    return name, f"const std::vector<at::Tag> {name} = {{{items}}};\n"


SCHEMAS = Product("schemas", _forms, _emit)
