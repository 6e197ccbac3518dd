"""Schemas as values that print back in one canonical form."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

from .names import OperatorName

#: What a schema writes to: nothing, `self`, other positional arguments, or keyword arguments.
Kind = Literal["functional", "inplace", "mutable", "out"]
_TENSOR_OPTIONS = [("dtype", "ScalarType?"), ("layout", "Layout?"), ("device", "Device?"), ("pin_memory", "bool?")]
#: The name of the alias set of a bare `Tensor!` starts with this, which no written name can.
_UNNAMED_SET = "$"


@dataclass(frozen=True, slots=True, eq=False)
class Type:
    """A base type, or a list or optional of `element`. `type_named` gives the one object for each spelling."""

    text: str
    #: The innermost type: `Tensor` for `Tensor?[]`.
    base: str
    element: Type | None = None
    is_optional: bool = False
    is_list: bool = False
    #: The 2 of `int[2]`.
    size: int | None = None

    def __str__(self) -> str:
        return self.text

    @property
    def shape(self) -> str:
        """What follows the base: `?[]` for `Tensor?[]`."""
        return self.text.removeprefix(self.base)

    @property
    def has_list(self) -> bool:
        """Whether it is a list, or an optional one."""
        return "[" in self.text


@cache
def type_named(text: str) -> Type:
    """Returns the type for a canonical spelling without an alias annotation, such as `Tensor?[]`."""
    if text.endswith("?"):
        element = type_named(text.removesuffix("?"))
        return Type(text, element.base, element, is_optional=True)
    if text.endswith("]"):
        element_text, _, size = text.removesuffix("]").rpartition("[")
        element = type_named(element_text)
        return Type(text, element.base, element, is_list=True, size=int(size) if size else None)
    return Type(text, text)


class Alias(NamedTuple):
    """The alias annotation in `Tensor(a! -> b)`."""

    #: The alias sets before the call.
    sets: tuple[str, ...]
    writes: bool
    #: The alias sets after the arrow.
    after: tuple[str, ...] = ()

    @staticmethod
    def unnamed(owner: str, *, is_return: bool) -> Alias:
        """Returns the annotation of a bare `Tensor!`, whose set no other argument or return is in."""
        suffix = _UNNAMED_SET if is_return else ""
        return Alias((f"{_UNNAMED_SET}{owner}{suffix}",), writes=True)

    @property
    def is_unnamed(self) -> bool:
        return self.sets[0].startswith(_UNNAMED_SET)

    def __str__(self) -> str:
        text = "|".join(self.sets)
        if self.writes:
            text += "!"
        if self.after:
            text += " -> " + "|".join(self.after)
        return text


class Argument:
    """An argument, or a return, whose name may be empty. It is never changed, since schemas share equal ones."""

    __slots__ = ("alias", "bare", "default", "is_tensor", "name", "text", "type", "writes")

    def __init__(self, name: str, type: Type, default: str | None = None, alias: Alias | None = None) -> None:
        self.name = name
        self.type = type
        self.default = default
        self.alias = alias
        self.writes = alias is not None and alias.writes
        #: It is a tensor, or a list or optional of tensors.
        self.is_tensor = type.base == "Tensor"
        after_base = type.shape
        if name:
            after_base += f" {name}"
        if default is not None:
            after_base += f"={default}"
        #: The text without the alias annotation.
        self.bare = type.base + after_base
        self.text = type.base + _annotation(alias) + after_base

    def __repr__(self) -> str:
        return f"Argument({self.text!r})"

    def without_alias(self) -> Argument:
        return Argument(self.name, self.type, self.default) if self.alias else self


def _annotation(alias: Alias | None) -> str:
    if alias is None:
        return ""
    return "!" if alias.is_unnamed else f"({alias})"


class Schema:
    """`name(positional, *, keywords, outs) -> returns`. The outs are the keyword arguments that are written to."""

    def __init__(
        self,
        name: OperatorName,
        positional: tuple[Argument, ...],
        keywords: tuple[Argument, ...],
        outs: tuple[Argument, ...],
        returns: tuple[Argument, ...],
    ) -> None:
        self.name = name
        self.positional = positional
        self.keywords = keywords
        self.outs = outs
        self.returns = returns
        self.inputs = positional + keywords
        self.arguments = self.inputs + outs
        self.self_argument = self._find_self()
        #: dtype, layout, device and pin_memory where they stand together. C++ takes them as one TensorOptions.
        self.options = self._find_tensor_options()
        self.has_symint = "SymInt" in [argument.type.base for argument in self.inputs]
        self.kind = self._find_kind()
        self.text = self._print()

    def _find_self(self) -> Argument | None:
        for argument in self.positional:
            if argument.name == "self":
                return argument
        return None

    def _find_tensor_options(self) -> tuple[Argument, ...]:
        options: tuple[Argument, ...] = ()
        count = len(_TENSOR_OPTIONS)
        for start in range(len(self.keywords) - count + 1):
            run = self.keywords[start : start + count]
            if [(argument.name, argument.type.text) for argument in run] == _TENSOR_OPTIONS:
                options = run
        return options

    def _find_kind(self) -> Kind:
        if self.outs:
            return "out"
        if self.name.inplace and self.self_argument is not None and self.self_argument.writes:
            return "inplace"
        for argument in self.positional:
            if argument.writes and argument.name != "self":
                return "mutable"
        return "functional"

    def _print(self) -> str:
        arguments = [argument.text for argument in self.arguments]
        if self.keywords or self.outs:
            arguments.insert(len(self.positional), "*")
        returns = ", ".join([result.text for result in self.returns])
        if len(self.returns) != 1:
            returns = f"({returns})"
        return f"{self.name}({', '.join(arguments)}) -> {returns}"

    def __str__(self) -> str:
        return self.text

    @property
    def written(self) -> list[Argument]:
        """The arguments that the operator writes to."""
        return [argument for argument in self.arguments if argument.writes]

    def source_of(self, result: Argument) -> Argument | None:
        """Returns the argument that a return aliases, or None if it is a new value."""
        if result.alias:
            for argument in self.arguments:
                if argument.alias == result.alias:
                    return argument
        return None

    def hidden_results(self) -> list[Argument]:
        """Returns the arguments that are written to and not returned: `self`, then the outs, then the others.

        The functional variant returns these too, after its other results.
        """
        candidates = [self.self_argument] if self.self_argument else []
        candidates += self.outs
        candidates += [argument for argument in self.positional if argument is not self.self_argument]
        returned = [result.alias for result in self.returns]
        return [argument for argument in candidates if argument.writes and argument.alias not in returned]
