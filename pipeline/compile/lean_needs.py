"""What the wrappers of a lean Register file need: torch's costly headers, and entries in the shared table of types."""

from collections.abc import Iterable

from ..base.forms import Fragment, Role, WrapperFacts

# This header brings IValue with it, so a file includes it only if one of its wrappers needs it.
_LIST_HEADER = "ATen/core/List.h"

_SIMPLE_TYPES = ("bool", "double", "int64_t", "at::Scalar", "at::ScalarType", "at::Tensor", "c10::SymInt")
_PLAIN_OR_OPTIONAL_TYPES = (*_SIMPLE_TYPES, "at::Device", "at::Layout", "at::MemoryFormat", "std::string_view")
_ATEN_ARGUMENT_TYPES = (
    *_PLAIN_OR_OPTIONAL_TYPES,
    *(f"std::optional<{name}>" for name in _PLAIN_OR_OPTIONAL_TYPES),
    "std::optional<at::Generator>",
    "std::optional<at::ArrayRef<double>>",
    "std::array<bool,2>",
    "std::array<bool,3>",
    "std::array<bool,4>",
    "at::IntArrayRef",
    "at::OptionalIntArrayRef",
    "c10::SymIntArrayRef",
    "at::OptionalSymIntArrayRef",
    "at::TensorList",
    "at::ITensorListRef",
    "c10::List<std::optional<at::Tensor>>",
    "at::ArrayRef<at::Scalar>",
    "at::DeviceIndex",
    "at::Storage",
    "at::Stream",
)
_ATEN_RESULT_TYPES = (
    *_SIMPLE_TYPES,
    "at::Tensor &",
    "const at::Tensor &",
    "std::vector<at::Tensor>",
    "at::QScheme",
    "c10::SymBool",
)


def wrapper_facts(fragments: Iterable[Fragment]) -> list[WrapperFacts]:
    facts = [fragment.fact for fragment in fragments]
    return [fact.wrapper for fact in facts if fact is not None and fact.wrapper is not None]


def needs_dispatcher(fragments: Iterable[Fragment]) -> bool:
    """Whether some wrapper is registered in a way that only torch's own headers have, and so states no needs."""
    facts = [fragment.fact for fragment in fragments]
    return any(fact is not None and fact.role is Role.WRAPPER and fact.wrapper is None for fact in facts)


def costly_headers_for(wrappers: list[WrapperFacts]) -> list[str]:
    return [_LIST_HEADER] if any(wrapper.reads_lists for wrapper in wrappers) else []


def type_entries_for(wrappers: list[WrapperFacts]) -> set[str]:
    """Returns the specialisations of lean.h's `Argument` and `Result` that the wrappers refer to."""
    parameter_types = {spelling for wrapper in wrappers for spelling in wrapper.parameter_types}
    result_types = {spelling for wrapper in wrappers for spelling in wrapper.result_types}
    return _type_entries(parameter_types, result_types)


def standing_type_entries() -> set[str]:
    """Returns the entries for ATen's types.

    shared.cpp always has these, so that choosing other keys or adding an operator seldom recompiles it.
    """
    return _type_entries(_ATEN_ARGUMENT_TYPES, _ATEN_RESULT_TYPES)


def _type_entries(parameter_types: Iterable[str], result_types: Iterable[str]) -> set[str]:
    entries = set()
    for spelling in parameter_types:
        value_type = spelling.removeprefix("const ").removesuffix(" &")
        entries.add(f"Argument<{_canonical(value_type)}>")
    for spelling in result_types:
        entries.add(f"Result<{_canonical(spelling)}>")
    return entries


def _canonical(spelling: str) -> str:
    """Returns the spelling that the standing entries have, where torch has several for one type."""
    return spelling.replace("::std::", "std::").replace("c10::string_", "std::string_")
