"""The rules that make a schema that parses also make sense, to the dispatcher and to C++."""

from functools import lru_cache

from ..base.diagnostics import Problems
from ..profiles.profile import Profile
from . import literals, reserved_names
from .conventions import Conventions
from .located_schema import Fault, LocatedSchema
from .mutation_rules import mutation_fault
from .names import CPP_KEYWORDS, STRUCT_MEMBERS
from .schema import Argument, VariadicSchema
from .schema_types import Type
from .type_rules import aten_type_fault, custom_type_fault

#: The words that torch's run-time schema lexer does not read as names.
_LEXER_WORDS = frozenset(
    """and as assert break class continue def del elif else False for global if import in is None NoneType not or pass
    raise return True while with Ellipsis""".split()  # noqa: SIM905
)
_RENAME = "rename it"


def check_schema(located: LocatedSchema, conventions: Conventions, profile: Profile, problems: Problems) -> None:
    """Reports what is wrong with a schema. The rules between its parts apply only if each part is sound."""
    schema = located.schema
    if isinstance(schema, VariadicSchema):
        if not conventions.takes_any_schema:
            problems.error("only a custom operator can have '...'", located.place, "name each argument and return")
        check_schema(located._replace(schema=schema.named), conventions, profile, problems)
        return
    before = len(problems)
    if fault := _name_fault(located, conventions):
        located.report(fault, problems)
    _check_members(located, conventions, profile, problems, are_returns=False)
    _check_members(located, conventions, profile, problems, are_returns=True)
    if len(problems) > before:
        return
    _check_order_of_defaults(located, problems)
    if conventions.takes_any_schema:
        return
    for argument in schema.arguments:
        if reason := reserved_names.against_argument(argument.name, schema):
            problems.error(f"the name '{argument.name}' {reason}", located.at(argument, "name"), _RENAME)
    if fault := mutation_fault(schema):
        located.report(fault, problems)


def _name_fault(located: LocatedSchema, conventions: Conventions) -> Fault | None:
    name = located.schema.name
    if not conventions.takes_any_schema and (fault := _aten_name_fault(located)):
        return fault
    if not name.root:
        return Fault(f"'{name.base}' cannot name an operator", _RENAME)
    if name.flat in CPP_KEYWORDS or name.flat in STRUCT_MEMBERS:
        return Fault(f"'{name.base}' is a keyword, or is reserved in the generated C++", _RENAME)
    if keywords := _LEXER_WORDS.intersection((name.base, name.overload, located.namespace)):
        return Fault(f"'{min(keywords)}' is a Python keyword", _RENAME)
    if reason := reserved_names.against_any_use(located.namespace):
        return Fault(f"the namespace '{located.namespace}' {reason}", _RENAME)
    if reason := reserved_names.against_operator(name.function, name.flat):
        return Fault(f"'{name}' {reason}", _RENAME)
    if name.overload == "default" or name.overload.startswith("__"):
        return Fault(f"the overload name '{name.overload}' is reserved by torch.ops", _RENAME)
    return None


def _aten_name_fault(located: LocatedSchema) -> Fault | None:
    """In ATen, an operator's name tells what it mutates."""
    name = located.schema.name
    if name.base.endswith("_out"):
        return Fault("a name cannot end in '_out'", f"make it an overload: {name.base.removesuffix('_out')}.out")
    if name.dunder and name.root.startswith("i") and not name.inplace:
        return Fault(f"'{name.base}' reads as an in-place dunder method, but is no augmented assignment", _RENAME)
    if name.inplace and name.base.endswith("_functional_"):
        return Fault(f"'{name.base}' cannot name an operator", _RENAME)
    if name.base in CPP_KEYWORDS or (name.base in STRUCT_MEMBERS and not name.overload):
        return Fault(f"'{name.base}' is a keyword, or is reserved in the generated C++", _RENAME)
    if "functional" in name.overload and located.schema.kind != "functional":
        return Fault("an overload with 'functional' in its name must not mutate its arguments", _RENAME)
    return None


def _check_members(
    located: LocatedSchema, conventions: Conventions, profile: Profile, problems: Problems, *, are_returns: bool
) -> None:
    """Checks each of the arguments, or each of the returns, on its own. In ATen, no two may have one name."""
    members = located.schema.returns if are_returns else located.schema.arguments
    names = set()
    repeated = []
    for member in members:
        if fault := _member_fault(member, profile, conventions.takes_any_schema, are_returns):
            located.report(fault._replace(member=member), problems)
        elif member.name in names:
            repeated.append(member)
        elif member.name:
            names.add(member.name)
    if repeated and not conventions.takes_any_schema:
        _report_repeated(located, repeated, problems)


def _report_repeated(located: LocatedSchema, repeated: list[Argument], problems: Problems) -> None:
    options = located.schema.options
    if options and all(option in repeated for option in options):
        message = "the tensor options (dtype, layout, device, pin_memory) are repeated"
        problems.error(message, located.at(options[0], "name"), "give them once")
        repeated = [member for member in repeated if member not in options]
    for member in repeated:
        problems.error(f"the name '{member.name}' is repeated", located.at(member, "name"), "rename one of them")


def _check_order_of_defaults(located: LocatedSchema, problems: Problems) -> None:
    follows_default = False
    for argument in located.schema.positional:
        if argument.default is not None:
            follows_default = True
        elif follows_default:
            message = f"'{argument.name}' has no default, but follows an argument with one"
            problems.error(message, located.at(argument), "give it a default, or put '*' before it")


@lru_cache(maxsize=20_000)
def _member_fault(member: Argument, profile: Profile, is_custom: bool, is_return: bool) -> Fault | None:
    type = member.type
    if fault := custom_type_fault(type, profile) if is_custom else aten_type_fault(member, profile, is_return):
        return fault
    if member.alias and (keywords := _LEXER_WORDS.intersection(member.alias.sets + member.alias.after)):
        return Fault(f"the keyword '{min(keywords)}' cannot name an alias set", _RENAME)
    name = member.schema_name
    if name in _LEXER_WORDS or (name in CPP_KEYWORDS and not is_return and not is_custom):
        language = "C++" if name in CPP_KEYWORDS else "Python"
        return Fault(f"the name '{name}' is a {language} keyword", _RENAME, part="name")
    if member.default is not None and not literals.suits(member.default, type):
        fix = _fix_for_default(member.default, type)
        return Fault(f"the default {member.default[:40]} does not suit the type '{type}'", fix, part="default")
    return None


def _fix_for_default(default: str, type: Type) -> str:
    expected = literals.expected(type)
    if not expected:
        return "this type can have no default"
    if type.is_optional and type.element and literals.suits(default, type.element):
        return f"give {expected}, or make the type '{type.element}'"
    return f"give {expected}"
