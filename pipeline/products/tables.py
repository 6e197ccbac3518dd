"""ATen's lists of all operators: interned strings, ATenOpList.cpp and RegistrationDeclarations.h."""

from __future__ import annotations

import json
from collections.abc import Iterator

from ..base.forms import Form, Fragment
from ..model.operator import Family
from ..profiles.profile import IMPLICIT, IMPLICIT_NESTED
from .context import Context

_SYMBOLS, _LIST, _DECLARATIONS = "core/aten_interned_strings.h", "core/ATenOpList.cpp", "RegistrationDeclarations.h"
#: Roots of dunder methods that C++ reads as operators.
_NO_SYMBOL = frozenset(["and", "and_eq", "bitand", "bitor", "compl", "not", "not_eq", "or", "or_eq", "xor", "xor_eq"])


def forms(context: Context) -> Iterator[Form]:
    symbols = context.single(_SYMBOLS, "aten_symbols", "attr_symbols")
    yield symbols._replace(sets={"aten_symbols": "macro", "attr_symbols": "macro"})
    yield context.single(_LIST, "aten_ops")
    yield context.single(_DECLARATIONS, "registration_declarations")


def tags_form(tags: frozenset[str], context: Context) -> Form:
    form = context.single("core/enum_tag.h", enum_of_valid_tags=",\n".join(sorted(tags)))
    return form._replace(
        listing="-", always=("@headeronly/enum_tag.h",) if context.options.headeronly_apart else form.always
    )


def emit(family: Family, context: Context) -> Iterator[Fragment]:
    names = {name for operator in family.operators for name in (operator.name.base, operator.name.root)} - _NO_SYMBOL
    attributes = {argument.name for operator in family.operators for argument in operator.schema.arguments}
    symbols = context.file(_SYMBOLS)
    yield Fragment(symbols, "aten_symbols", "".join([f"_(aten, {name})\n" for name in sorted(names)]))
    yield Fragment(symbols, "attr_symbols", "".join([f"_(attr, {name})\n" for name in sorted(attributes)]))
    listed, declared = [], []
    for operator in family.operators:
        name, schema = operator.name, operator.schema
        listed.append(f'{{"aten::{name.base}", "{name.overload}"}},\n')
        keys = {key for key, backend in family.indices.items() if operator.label in backend.kernels}
        dispatched = IMPLICIT not in keys or not keys <= {IMPLICIT, IMPLICIT_NESTED}
        has_default = operator.has_composite or bool(operator.delegate)
        facts = (
            f'"schema": {json.dumps(f"aten::{schema.text}")}, "dispatch": "{dispatched}", "default": "{has_default}"'
        )
        declared.append(
            f"{context.api(operator).dispatcher.head(name.base + '_out' * bool(schema.outs))}; // {{{facts}}}\n"
        )
    yield Fragment(context.file(_LIST), "aten_ops", "".join(listed))
    yield Fragment(context.file(_DECLARATIONS), "registration_declarations", "".join(declared))
