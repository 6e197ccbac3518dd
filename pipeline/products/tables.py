"""ATen's lists: interned strings, ATenOpList.cpp and RegistrationDeclarations.h for operators, enum_tag.h for tags."""

import json
from collections.abc import Iterable, Iterator

from ..base.forms import Form, Fragment, Joining, Slot
from ..base.locations import SideFolder
from ..model.operator import Family, Operator, default_kernel_name
from ..profiles.profile import IMPLICIT, IMPLICIT_NESTED
from .context import Context
from .product import Product
from .reads import FORMS, Read

_SYMBOLS = "core/aten_interned_strings.h"
_OPERATOR_LIST = "core/ATenOpList.cpp"
_DECLARATIONS = "RegistrationDeclarations.h"
#: C++ reads these words as operators, so the root of a dunder method such as `__and__` cannot be a symbol.
_CPP_OPERATOR_WORDS = frozenset(
    ["and", "and_eq", "bitand", "bitor", "compl", "not", "not_eq", "or", "or_eq", "xor", "xor_eq"]
)


def _table_forms(context: Context) -> Iterator[Form]:
    macro = Slot(joining=Joining.MACRO_LINES)
    yield context.single_file_form(_SYMBOLS, {"aten_symbols": macro, "attr_symbols": macro})
    yield context.single_file_form(_OPERATOR_LIST, {"aten_ops": Slot()})
    yield context.single_file_form(_DECLARATIONS, {"registration_declarations": Slot()})


def _emit_tables(family: Family, context: Context) -> Iterator[Fragment]:
    yield from _symbols(family, context)
    rows = [f'{{"aten::{operator.name.base}", "{operator.name.overload}"}},\n' for operator in family.operators]
    yield Fragment(context.single_file(_OPERATOR_LIST), "aten_ops", "".join(rows))
    declarations = [_registration_declaration(operator, family, context) for operator in family.operators]
    yield Fragment(context.single_file(_DECLARATIONS), "registration_declarations", "".join(declarations))


def _symbols(family: Family, context: Context) -> Iterator[Fragment]:
    operator_names: set[str] = set()
    argument_names: set[str] = set()
    for operator in family.operators:
        operator_names.update((operator.name.base, operator.name.root))
        argument_names.update([argument.name for argument in operator.schema.arguments])
    operator_names -= _CPP_OPERATOR_WORDS
    header = context.single_file(_SYMBOLS)
    yield Fragment(header, "aten_symbols", "".join([f"_(aten, {name})\n" for name in sorted(operator_names)]))
    yield Fragment(header, "attr_symbols", "".join([f"_(attr, {name})\n" for name in sorted(argument_names)]))


def _registration_declaration(operator: Operator, family: Family, context: Context) -> str:
    """Returns the operator's C++ signature, with a comment in JSON that tells backends whether they must serve it."""
    keys = {key for key, index in family.indices.items() if operator.label in index.kernels}
    only_decomposes = IMPLICIT in keys and keys <= {IMPLICIT, IMPLICIT_NESTED}
    has_default = operator.has_composite or bool(operator.delegate)
    head = context.api(operator).dispatcher.head(default_kernel_name(operator.schema))
    schema = json.dumps(f"aten::{operator.schema.text}")
    return f'{head}; // {{"schema": {schema}, "dispatch": "{not only_decomposes}", "default": "{has_default}"}}\n'


OPERATOR_TABLES = Product("operator tables", _table_forms, _emit_tables)

#: The names of all tags, in order, for enum_tag.h. They are in the salt too, since any entry is checked against them.
TAGS: Read[tuple[str, ...]] = Read("tags", lambda project: {FORMS: project.tags}, ())


def _tag_forms(context: Context) -> Iterator[Form]:
    enumerators = ",\n".join(context.read(TAGS))
    form = context.single_file_form("core/enum_tag.h", {"enum_of_valid_tags": Slot(enumerators)})
    is_apart = context.options.headeronly_apart
    if is_apart:
        form = form._replace(always=(SideFolder.HEADERONLY.path_of("enum_tag.h"),))
    # From 2.12 on, none of torchgen's CMake lists names this header.
    yield form if context.profile.switches.lists_enum_tag and not is_apart else form._replace(listing=None)


def _emit_nothing(family: Family, context: Context) -> Iterable[Fragment]:
    return ()


TAG_ENUM = Product("tag enum", _tag_forms, _emit_nothing, reads=(TAGS,))
