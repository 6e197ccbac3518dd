"""Symbols that the linker did not find: the user's kernels that are still to write, and the wheel's that it hides."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path

from ..base.diagnostics import Diagnostic
from ..cpp.signatures import Signature
from ..targets.user_functions import UserFunction
from . import library
from .formula_errors import MissingFunctions
from .generated import GeneratedCode, Section, registered_labels
from .library import symbol_name
from .wheel import RegistrationName, WheelDifference

#: Enough of the demangler's spellings, each with ours, to tell overloads apart.
_SPELLINGS = {"c10::ArrayRef<long>": "IntArrayRef", "c10::ArrayRef<at::Tensor>": "TensorList", "long": "int64_t"}
#: These words are in most types, or are spelt on one side only.
_UNINFORMATIVE_WORDS = ("const", "at", "c10", "std")


@dataclass
class UndefinedSymbols:
    """The undefined symbols of a link, divided into mistakes and what a second link can do without."""

    errors: list[Diagnostic] = field(default_factory=list)
    #: The functions that the wheel has and does not export: the C++ name of each, by its mangled name.
    hidden: dict[str, str] = field(default_factory=dict)
    #: The registrations that need a hidden function. The wheel's own stay in their place.
    left_to_stock: set[RegistrationName] = field(default_factory=set)


@dataclass
class _Uses:
    """What the generated code has to do with one symbol."""

    #: The kernels and meta functions that the symbol may stand for.
    functions: list[UserFunction] = field(default_factory=list)
    #: The registrations that cannot run without it.
    registrations: set[RegistrationName] = field(default_factory=set)


def classify_undefined(
    symbols: list[str], sources: Mapping[Path, Path], code: GeneratedCode, difference: WheelDifference | None
) -> UndefinedSymbols:
    """`symbols` are mangled, and `sources` has the source of each object. Without a wheel to differ from, no kernel is
    the wheel's.
    """
    undefined = UndefinedSymbols()
    objects = library.objects_by_symbol(symbols, list(sources))
    changed = set() if difference is None else set().union(*difference.changed.values())
    for_derivatives = MissingFunctions(code)
    for symbol, demangled in zip(symbols, library.demangle("\n".join(symbols)).split("\n"), strict=False):
        referrers = [sources[path] for path in objects[symbol]]
        sections = [code.sections_of_file(source) for source in referrers]
        generated = [section for of_source in sections for section in of_source]
        if generated and for_derivatives.add(demangled, generated):
            continue
        uses = _find_uses(demangled, generated, code)
        is_users_kernel = difference is None or not uses.registrations.isdisjoint(changed)
        # A source without sections is the user's, and its calls cannot be left out as a registration can.
        is_only_in_generated_code = all(sections)
        if uses.functions and is_users_kernel:
            undefined.errors.append(_unwritten_function_error(_closest_overloads(uses.functions, demangled)[0]))
        elif difference is not None and uses.registrations and is_only_in_generated_code:
            undefined.hidden[symbol] = symbol_name(demangled)
            undefined.left_to_stock |= uses.registrations
        else:
            undefined.errors.append(_unknown_symbol_error(demangled, referrers))
    undefined.errors += for_derivatives.errors()
    return undefined


def _find_uses(demangled: str, sections: Iterable[Section], code: GeneratedCode) -> _Uses:
    name = symbol_name(demangled)
    # Generated code names a structured kernel by its struct.
    _, _, identifier = name.removesuffix("::impl").removesuffix("::meta").rpartition("::")
    # The symbol may be anything that a fragment refers to, such as a vtable or a dispatch stub, and no fact lists all
    # of those. So the families that use it are found by its identifier, as one would with grep.
    whole_word = re.compile(rf"\b{re.escape(identifier)}\b")
    uses = _Uses()
    for section in sections:
        if section.key is None:
            continue
        for unit, fragments in section.fragments_by_unit.items():
            if not any(identifier in fragment.text and whole_word.search(fragment.text) for fragment in fragments):
                continue
            overloads = [
                function
                for function in code.user_functions(unit)
                if function.symbol == name and function.key in (section.key, None)
            ]
            functions = _closest_overloads(overloads, demangled)
            if functions:
                labels = [caller.label for function in functions for caller in function.callers]
            else:
                labels = registered_labels(fragments)
            uses.functions += functions
            uses.registrations.update(RegistrationName(section.key, label) for label in labels)
    return uses


def _closest_overloads(overloads: list[UserFunction], demangled: str) -> list[UserFunction]:
    """Returns those whose parameters are most like the symbol's, which the demangler spells without our aliases."""
    _, _, parameters = demangled.partition("(")
    for theirs, ours in _SPELLINGS.items():
        parameters = parameters.replace(theirs, ours)
    likenesses = [_likeness(function.signature, parameters) for function in overloads]
    best = max(likenesses, default=0)
    return [function for function, likeness in zip(overloads, likenesses, strict=True) if likeness == best]


def _likeness(signature: Signature, parameter_types: str) -> float:
    return SequenceMatcher(None, _words(signature.types), _words(parameter_types), autojunk=False).ratio()


def _words(types: str) -> list[str]:
    return [word for word in re.findall(r"\w+|,", types) if word not in _UNINFORMATIVE_WORDS]


def _unwritten_function_error(function: UserFunction) -> Diagnostic:
    label = function.operator.label
    if function.kernel is None:
        what = f"the meta function of '{label}'"
    else:
        # A backend's kernel is named with its class, and that of a `dispatch:` table as the table has it.
        name = function.kernel.name if function.name == function.symbol else function.name
        what = f"the {function.key} kernel '{name}' of '{label}'"
    fix = f"write it in one of the --sources: {function.signature.head(function.symbol)}"
    return Diagnostic(f"{what} is not defined", function.place, fix)


def _unknown_symbol_error(demangled: str, referrers: list[Path]) -> Diagnostic:
    who = ", ".join(source.name for source in referrers) if referrers else "the library"
    fix = "define it in one of the --sources, or name its library in LDFLAGS; torch does not export it"
    return Diagnostic(f"{who} needs '{demangled}', which is not defined", fix=fix)
