"""RegisterSchema.cpp: the `m.def` of every operator."""

from __future__ import annotations

from collections.abc import Iterator

from ..base.forms import Form, Fragment
from ..cpp.types import string_literal
from ..model.operator import Family, Operator
from .context import Context

_FILE = "RegisterSchema.cpp"


def forms(context: Context) -> Iterator[Form]:
    form = context.single(_FILE, "schema_registrations")
    form.frames["aten_schema_registrations"] = "${tag_sets}\n\n${schemas}"
    yield form._replace(sets={"tag_sets": "sorted"})


def library_tags(operator: Operator) -> frozenset[str]:
    """Outside ATen, torch takes `inplace` and `out` to mean that an operator returns all that it mutates."""
    schema = operator.schema
    misleads = schema.hidden_results() or (schema.name.inplace and schema.self_argument is not schema.arguments[0])
    return operator.tags - {"inplace", "out"} if misleads else operator.tags


def emit(family: Family, context: Context) -> Iterator[Fragment]:
    output = context.file(_FILE)
    for operator in () if context.options.skip_registration else family.operators:
        if not context.options.force_schemas and not context.selects(operator):
            continue
        # Named sets: a temporary vector in each of 3,000 calls makes one huge function far slower to compile.
        tags = sorted(library_tags(operator) if context.library else operator.tags)
        name = f"tags_{'_and_'.join(tags) or 'none'}"
        tag_set = f"const std::vector<at::Tag> {name} = {{{', '.join([f'at::Tag::{tag}' for tag in tags])}}};\n"
        definition = f"m.def({string_literal(operator.schema.text)}, {name});\n"
        if context.library or operator.is_aten:
            yield Fragment(output, "tag_sets", tag_set)
            yield Fragment(output, "schemas", definition)
        else:
            block = f"TORCH_LIBRARY_FRAGMENT({operator.namespace}, m) {{\n  {tag_set}  {definition}}}\n"
            yield Fragment(output, "schema_registrations", block)
