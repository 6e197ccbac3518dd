"""The rules that make a schema that parses also make sense, to the dispatcher and to C++."""

from functools import lru_cache

from ..base.diagnostics import Problems, nearest
from ..profiles.profile import Profile
from . import literals, reserved_names
from .conventions import Conventions
from .located_schema import Fault, LocatedSchema
from .mutation_rules import mutation_fault
from .names import CPP_KEYWORDS
from .schema import Argument, Type

#: The schema's spelling of the types that people write as they would in C++ or Python.
_OTHER_SPELLINGS = {
    "double": "float",
    "int64_t": "int",
    "long": "int",
    "string": "str",
    "TensorList": "Tensor[]",
    "IntArrayRef": "int[]",
    "dtype": "ScalarType",
}
#: The members of each struct in `at::_ops`, which therefore cannot be its name.
_STRUCT_MEMBERS = frozenset(["call", "name", "overload_name", "ptr_schema", "redispatch", "schema", "schema_str"])
#: The words that torch's run-time schema lexer does not read as names.
_LEXER_WORDS = frozenset(
    """and as assert break class continue def del elif else False for global if import in is None NoneType not or pass
    raise return True while with Ellipsis""".split()  # noqa: SIM905
)
_RENAME = "rename it"


def check_schema(located: LocatedSchema, conventions: Conventions, profile: Profile, problems: Problems) -> None:
    """Reports what is wrong with a schema. The rules between its parts apply only if each part is sound."""
    schema = located.schema
    before = len(problems)
    if fault := _name_fault(located, conventions):
        located.report(fault, problems)
    _check_members(located, profile, problems, are_returns=False)
    _check_members(located, profile, problems, are_returns=True)
    if len(problems) > before:
        return
    _check_order_of_defaults(located, problems)
    for argument in schema.arguments:
        if argument.name == "dispatchKeySet" or (argument.name == "options" and schema.options):
            problems.error(f"the C++ API adds its own '{argument.name}'", located.at(argument, "name"), _RENAME)
        elif reason := reserved_names.against_argument(argument.name, schema):
            problems.error(f"the name '{argument.name}' {reason}", located.at(argument, "name"), _RENAME)
    if fault := mutation_fault(schema, conventions):
        located.report(fault, problems)


def _name_fault(located: LocatedSchema, conventions: Conventions) -> Fault | None:
    name = located.schema.name
    if name.base.endswith("_out") and conventions.names_tell_mutations:
        return Fault("a name cannot end in '_out'", f"make it an overload: {name.base.removesuffix('_out')}.out")
    if name.dunder and name.root.startswith("i") and not name.inplace:
        return Fault(f"'{name.base}' reads as an in-place dunder method, but is no augmented assignment", _RENAME)
    if not name.root or (name.inplace and name.base.endswith("_functional_")):
        return Fault(f"'{name.base}' cannot name an operator", _RENAME)
    if name.base in CPP_KEYWORDS or name.flat in CPP_KEYWORDS or name.flat in _STRUCT_MEMBERS:
        return Fault(f"'{name.base}' is a keyword, or is reserved in the generated C++", _RENAME)
    if keywords := _LEXER_WORDS.intersection((name.base, name.overload, located.namespace)):
        return Fault(f"'{min(keywords)}' is a Python keyword", _RENAME)
    if located.namespace in CPP_KEYWORDS:
        return Fault(f"the namespace '{located.namespace}' is a C++ keyword", _RENAME)
    if reason := reserved_names.against_any_use(located.namespace):
        return Fault(f"the namespace '{located.namespace}' {reason}", _RENAME)
    if reason := reserved_names.against_operator(name.base, name.flat):
        return Fault(f"'{name}' {reason}", _RENAME)
    if name.overload == "default" or name.overload.startswith("__"):
        return Fault(f"the overload name '{name.overload}' is reserved by torch.ops", _RENAME)
    if "functional" in name.overload and located.schema.kind != "functional":
        return Fault("an overload with 'functional' in its name must not mutate its arguments", _RENAME)
    return None


def _check_members(located: LocatedSchema, profile: Profile, problems: Problems, *, are_returns: bool) -> None:
    """Checks each of the arguments, or each of the returns, on its own, and that no two have one name."""
    members = located.schema.returns if are_returns else located.schema.arguments
    fault_of = _return_fault if are_returns else _argument_fault
    names = set()
    repeated = []
    for member in members:
        if fault := fault_of(member, profile):
            located.report(fault._replace(member=member), problems)
        elif member.name in names:
            repeated.append(member)
        elif member.name:
            names.add(member.name)
    if repeated:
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


def type_fault(type: Type, profile: Profile) -> Fault | None:
    """Returns what is wrong with a type wherever it stands, or None if it is sound."""
    if type.base not in profile.types:
        return Fault(f"unknown type '{type.base}'", _fix_for_unknown_type(type.base, profile), part="type")
    if type.text.startswith("bool[]"):
        return Fault("a list of bool needs a size", "write bool[N]")
    return None


def _fix_for_unknown_type(base: str, profile: Profile) -> str:
    if base in _OTHER_SPELLINGS:
        return f"write '{_OTHER_SPELLINGS[base]}'"
    if base == "Dimname":
        return nearest(base, profile.types, "named tensors left torch in 2.13: is this file for an older release?")
    return nearest(base, profile.types, f"the types are {', '.join(profile.types)}")


def _member_fault(member: Argument, profile: Profile) -> Fault | None:
    """Applies the rules that arguments and returns share."""
    type = member.type
    if fault := type_fault(type, profile):
        return fault
    if type.base == "DimVector":
        return Fault("'DimVector' is a type for 'precomputed' only", "write int[]", part="type")
    if type.base == "Generator" and not type.shape.startswith("?"):
        message = "torch takes every C++ generator for an optional one, and would refuse this schema on loading"
        return Fault(message, f"write Generator?{type.shape}", part="type")
    if member.alias:
        if type.text not in ("Tensor", "Tensor?", "Tensor[]"):
            return Fault(f"an alias annotation suits only Tensor, Tensor? and Tensor[], not '{type}'")
        if keywords := _LEXER_WORDS.intersection(member.alias.sets + member.alias.after):
            return Fault(f"the keyword '{min(keywords)}' cannot name an alias set", _RENAME)
    if member.name in _LEXER_WORDS:
        return _keyword_fault(member.name)
    return None


def _keyword_fault(name: str) -> Fault:
    language = "C++" if name in CPP_KEYWORDS else "Python"
    return Fault(f"the name '{name}' is a {language} keyword", _RENAME, part="name")


@lru_cache(maxsize=20_000)
def _argument_fault(argument: Argument, profile: Profile) -> Fault | None:
    type = argument.type
    if fault := _member_fault(argument, profile):
        return fault
    if argument.name in CPP_KEYWORDS:
        return _keyword_fault(argument.name)
    if not _has_cpp_form(type):
        return Fault(f"'{type}' has no C++ form")
    if argument.default is not None and not literals.suits(argument.default, type):
        fix = _fix_for_default(argument.default, type)
        return Fault(f"the default {argument.default[:40]} does not suit the type '{type}'", fix, part="default")
    return None


def _fix_for_default(default: str, type: Type) -> str:
    expected = literals.expected(type)
    if not expected:
        return "this type can have no default"
    if type.is_optional and type.element and literals.suits(default, type.element):
        return f"give {expected}, or make the type '{type.element}'"
    return f"give {expected}"


def _has_cpp_form(type: Type) -> bool:
    has_optional_items = type.shape.startswith("?[")
    lists = type.shape.count("[")
    if type.base == "Tensor":
        # `Tensor?[]` has a form, which nothing more can be wrapped around.
        return not has_optional_items or lists + type.shape.count("?") == 2
    if type.base == "Scalar":
        return not has_optional_items
    if type.base == "SymInt":
        return not has_optional_items and lists <= 1
    return True


@lru_cache(maxsize=20_000)
def _return_fault(result: Argument, profile: Profile) -> Fault | None:
    if fault := _member_fault(result, profile):
        return fault
    if result.writes and result.type.text != "Tensor":
        return Fault(f"a mutable '{result.type}' cannot be returned", "return nothing: -> ()")
    return _returned_type_fault(result.type)


def _returned_type_fault(type: Type) -> Fault | None:
    if type.element is None or (type.base == "bool" and type.size):
        return None
    if type.size:
        return Fault(f"a returned list has no size, unlike '{type}'", f"write {type.element}[]")
    if type.is_optional and (type.element.is_list or type.base == "Scalar"):
        return Fault(f"'{type}' cannot be returned")
    return _returned_type_fault(type.element)
