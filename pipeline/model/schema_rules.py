"""What makes a schema that parses also make sense, to the dispatcher and to C++."""

from __future__ import annotations

from functools import lru_cache

from ..base.diagnostics import Problems, nearest
from ..profiles.profile import Profile
from . import literals
from .names import CPP_KEYWORDS
from .schema import Argument, Type
from .schema_parser import Written

_OTHER_SPELLINGS = {"double": "float", "int64_t": "int", "long": "int", "string": "str", "TensorList": "Tensor[]"}
_OTHER_SPELLINGS |= {"IntArrayRef": "int[]", "dtype": "ScalarType"}
#: The members of each struct in `at::_ops`, which therefore cannot be its name.
_MEMBERS = frozenset(["call", "name", "overload_name", "ptr_schema", "redispatch", "schema", "schema_str"])
#: Words that torch's run-time schema lexer does not read as names.
_LEXER_WORDS = frozenset(
    """and as assert break class continue def del elif else False for global if import in is None NoneType not or pass
    raise return True while with Ellipsis""".split()  # noqa: SIM905
)

# What is wrong, the part of the argument to point at, and the fix.
_Fault = tuple[str, str, str]


def type_fault(type: Type, profile: Profile) -> _Fault | None:
    if type.base not in profile.types:
        usual = _OTHER_SPELLINGS.get(type.base)
        known = f"the types are {', '.join(profile.types)}"
        if type.base == "Dimname":
            known = "named tensors left torch in 2.13: is this file for an older release?"
        return (
            f"unknown type '{type.base}'",
            "type",
            f"write '{usual}'" if usual else nearest(type.base, profile.types, known),
        )
    if type.text.startswith("bool[]"):
        return "a list of bool needs a size", "", "write bool[N]"
    return None


def _return_fault(type: Type) -> _Fault | None:
    if type.element is None or (type.base == "bool" and type.size):
        return None
    if type.size:
        return f"a returned list has no size, unlike '{type}'", "", f"write {type.element}[]"
    if type.is_optional and (type.element.is_list or type.base == "Scalar"):
        return f"'{type}' cannot be returned", "", ""
    return _return_fault(type.element)


@lru_cache(maxsize=20_000)
def _fault(member: Argument, is_return: bool, profile: Profile) -> _Fault | None:
    type = member.type
    if fault := type_fault(type, profile):
        return fault
    if type.base == "DimVector":
        return "'DimVector' is a type for 'precomputed' only", "type", "write int[]"
    if member.alias and type.text not in ("Tensor", "Tensor?", "Tensor[]"):
        return f"an alias annotation suits only Tensor, Tensor? and Tensor[], not '{type}'", "", ""
    if member.alias and (word := _LEXER_WORDS.intersection(member.alias.sets + member.alias.after)):
        return f"the keyword '{min(word)}' cannot name an alias set", "", "rename it"
    if member.name in _LEXER_WORDS and member.name not in CPP_KEYWORDS:
        return f"the name '{member.name}' is a Python keyword", "name", "rename it"
    if member.name in CPP_KEYWORDS and (not is_return or member.name in _LEXER_WORDS):
        return f"the name '{member.name}' is a C++ keyword", "name", "rename it"
    if is_return:
        if member.writes and type.text != "Tensor":
            return f"a mutable '{type}' cannot be returned", "", "return nothing: -> ()"
        return _return_fault(type)
    shape = type.text[len(type.base) :]
    if (type.base == "Tensor" and shape.startswith("?[") and shape.count("[") + shape.count("?") > 2) or (
        type.base in ("Scalar", "SymInt")
        and (shape.startswith("?[") or (type.base == "SymInt" and shape.count("[") > 1))
    ):
        return f"'{type}' has no C++ form", "", ""
    if member.default is not None and not literals.suits(member.default, type):
        expected = literals.expected(type)
        fix = f"give {expected}" if expected else "this type can have no default"
        return f"the default {member.default[:40]} does not suit the type '{type}'", "default", fix
    return None


def check_schema(written: Written, profile: Profile, problems: Problems) -> None:
    schema, before = written.schema, len(problems)
    _check_name(written, problems)
    for members in (schema.arguments, schema.returns):
        names, repeated = set(), []
        for member in members:
            if fault := _fault(member, members is not schema.arguments, profile):
                problems.error(fault[0], written.at(member, fault[1]), fault[2])
            elif member.name in names:
                repeated.append(member)
            elif member.name:
                names.add(member.name)
        if schema.options and set(schema.options) <= set(repeated):
            message = "the tensor options (dtype, layout, device, pin_memory) are repeated"
            problems.error(message, written.at(schema.options[0], "name"), "give them once")
            repeated = [member for member in repeated if member not in schema.options]
        for member in repeated:
            problems.error(f"the name '{member.name}' is repeated", written.at(member, "name"), "rename one of them")
    if len(problems) > before:
        return
    defaulted = False
    for argument in schema.positional:
        if defaulted and argument.default is None:
            message = f"'{argument.name}' has no default, but follows an argument with one"
            problems.error(message, written.at(argument), "give it a default, or put '*' before it")
        defaulted = defaulted or argument.default is not None
    for argument in schema.arguments:
        if argument.name == "dispatchKeySet" or (argument.name == "options" and schema.options):
            problems.error(f"the C++ API adds its own '{argument.name}'", written.at(argument, "name"), "rename it")
    _check_mutation(written, problems)


def _check_name(written: Written, problems: Problems) -> None:
    name, wrong, fix = written.schema.name, "", "rename it"
    if name.base.endswith("_out"):
        wrong, fix = "a name cannot end in '_out'", f"make it an overload: {name.base[:-4]}.out"
    elif name.dunder and name.root.startswith("i") and not name.inplace:
        wrong = f"'{name.base}' reads as an in-place dunder method, but is no augmented assignment"
    elif not name.root or (name.inplace and name.base.endswith("_functional_")):
        wrong = f"'{name.base}' cannot name an operator"
    elif name.base in CPP_KEYWORDS or name.flat in CPP_KEYWORDS or name.flat in _MEMBERS:
        wrong = f"'{name.base}' is a keyword, or is reserved in the generated C++"
    elif word := _LEXER_WORDS.intersection((name.base, name.overload, written.namespace)):
        wrong = f"'{min(word)}' is a Python keyword"
    elif written.namespace in CPP_KEYWORDS:
        wrong = f"the namespace '{written.namespace}' is a C++ keyword"
    elif name.overload == "default" or name.overload.startswith("__"):
        wrong = f"the overload name '{name.overload}' is reserved by torch.ops"
    elif "functional" in name.overload and written.schema.kind != "functional":
        wrong = "an overload with 'functional' in its name must not mutate its arguments"
    if wrong:
        problems.error(wrong, written.place, fix)


def _check_mutation(written: Written, problems: Problems) -> None:
    """Reports only the first fault: one wrong annotation breaks several of these rules."""
    schema = written.schema
    own, returns = schema.self_argument, schema.returns

    def wrong(message: str, member: Argument | None = None, fix: str = "") -> None:
        problems.error(message, written.at(member) if member else written.place, fix)

    if schema.name.inplace:
        if schema.outs:
            return wrong("an operator cannot be both in-place and have out arguments", schema.outs[0])
        if own is None or not own.writes:
            return wrong("an in-place operator needs a mutable 'self'", own, "write Tensor(a!) self")
        if own.type.text != "Tensor" and returns:
            return wrong("an in-place operator on a list returns nothing", returns[0], "write -> ()")
        if own.type.text == "Tensor" and [r.alias for r in returns] != [own.alias]:
            return wrong("an in-place operator must return 'self'", None, "write Tensor(a!) self and -> Tensor(a!)")
    for at, argument in enumerate(schema.positional):
        if argument.writes and argument is not own:
            if own in schema.positional[at:]:
                return wrong(f"the mutable argument '{argument.name}' cannot stand before 'self'", argument)
            if any(r.alias == argument.alias for r in returns):
                fix = "put '*' before it to make it an out argument, or do not return it"
                return wrong(f"the mutable positional argument '{argument.name}' cannot be returned", argument, fix)
    if any(out.type.text != "Tensor" for out in schema.outs):
        if returns:
            return wrong(
                "an operator whose out arguments are not all Tensor returns nothing", returns[0], "write -> ()"
            )
    elif schema.outs:
        outs = [out for out in schema.outs if not out.name.startswith("_scratch_")]
        if [(r.alias, r.type) for r in returns] != [(out.alias, out.type) for out in outs]:
            results = ", ".join(out.text.rpartition(" ")[0] for out in outs)
            fix = f"write -> {results if len(outs) == 1 else f'({results})'}"
            if "Tensor!" in results:
                fix = "name the alias set on both sides: Tensor(a!)"
            message = "the returns must match the out arguments, in order and with the same alias annotations"
            return wrong(message, returns[0] if returns else None, fix)
    for result in returns:
        if result.writes:
            sources = [a for a in schema.arguments if a.alias == result.alias]
            if len(sources) > 1:
                return wrong(f"this return aliases both '{sources[0].name}' and '{sources[1].name}'", result)
            if not sources:
                return wrong("a mutable return must alias 'self' or an out argument", result)
            if not all(r.writes for r in returns):
                return wrong("either all returns are mutable or none is", result)
    if schema.options and schema.kind != "functional":
        return wrong("only a functional operator takes tensor options", schema.options[0])
    return None
