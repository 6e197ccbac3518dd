"""Schemas as values that print back in one canonical form."""

from __future__ import annotations

from typing import Literal, NamedTuple

from .names import OperatorName
from .schema_types import Type, is_opaque

#: What a schema writes to: nothing, `self`, other positional arguments, or keyword arguments.
Kind = Literal["functional", "inplace", "mutable", "out"]
_TENSOR_OPTIONS = [("dtype", "ScalarType?"), ("layout", "Layout?"), ("device", "Device?"), ("pin_memory", "bool?")]
#: The name of the alias set of a bare `Tensor!` starts with this, which no written name can.
_UNNAMED_SET = "$"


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

    __slots__ = ("alias", "bare", "default", "is_tensor", "name", "schema_name", "spelling", "text", "type", "writes")

    def __init__(
        self,
        name: str,
        type: Type,
        default: str | None = None,
        alias: Alias | None = None,
        *,
        schema_name: str = "",
        spelling: str = "",
    ) -> None:
        #: What C++ and formulas call it.
        self.name = name
        #: What the schema and Python call it. See cpp_names.py.
        self.schema_name = schema_name or name
        self.type = type
        self.default = default
        self.alias = alias
        #: The type with its annotations, if one of them stands after a list's brackets: `Tensor[](a!)`.
        self.spelling = spelling
        #: It is a tensor, or a list or optional of tensors.
        self.is_tensor = type.base == "Tensor" and not is_opaque(type)
        self.writes = alias is not None and alias.writes and type.base == "Tensor"
        after_type = f" {self.schema_name}" if name else ""
        if default is not None:
            after_type += f"={default}"
        #: The text without the alias annotation.
        self.bare = type.text + after_type
        self.text = (spelling or type.base + annotation(alias) + type.shape) + after_type

    def __repr__(self) -> str:
        return f"Argument({self.text!r})"

    @property
    def annotates_list(self) -> bool:
        return bool(self.spelling)

    def changed(self, *, name: str | None = None, default: str | None = None) -> Argument:
        """Returns the argument with another name in C++, or with its default spelt otherwise."""
        name, default = name or self.name, default or self.default
        return Argument(name, self.type, default, self.alias, schema_name=self.schema_name, spelling=self.spelling)

    def without_alias(self) -> Argument:
        return Argument(self.name, self.type, self.default, schema_name=self.schema_name) if self.alias else self


def annotation(alias: Alias | None) -> str:
    if alias is None:
        return ""
    return "!" if alias.is_unnamed else f"({alias})"


class Schema:
    """`name(positional, *, keywords, outs) -> returns`. The outs are the last keywords, if those are written to."""

    #: It has `...` among its arguments or returns, and so its kernels work on the stack.
    is_variadic = False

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
        self.has_symint = any(each.type.base == "SymInt" and not is_opaque(each.type) for each in self.inputs)
        self.kind = self._find_kind()
        self.text = f"{name}({', '.join(self.printed_arguments())}) -> {self.printed_returns()}"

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
        for argument in self.inputs:
            if argument.writes and argument is not self.self_argument:
                return "mutable"
        return "functional"

    def printed_arguments(self) -> list[str]:
        arguments = [argument.text for argument in self.arguments]
        if self.keywords or self.outs:
            arguments.insert(len(self.positional), "*")
        return arguments

    def printed_returns(self) -> str:
        returns = ", ".join([result.text for result in self.returns])
        return f"({returns})" if len(self.returns) != 1 or returns.startswith("(") else returns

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
        candidates += [argument for argument in self.inputs if argument is not self.self_argument]
        returned = [result.alias for result in self.returns]
        return [argument for argument in candidates if argument.writes and argument.alias not in returned]


class VariadicSchema(Schema):
    """A schema with `...`. Generated code leaves the stack to its kernels, and so sees no arguments and no returns."""

    is_variadic = True

    def __init__(self, named: Schema, *, takes_more: bool, returns_any: bool) -> None:
        """`named` is the schema without its `...`."""
        super().__init__(named.name, (), (), (), ())
        self.named = named
        arguments = named.printed_arguments() + (["..."] if takes_more else [])
        self.text = f"{named.name}({', '.join(arguments)}) -> {'...' if returns_any else named.printed_returns()}"
