"""Operator names, and the family that each belongs to."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
#: The dunder methods that have an in-place form: `__add__` and `__iadd__`.
_AUGMENTED = frozenset(["add", "sub", "mul", "div", "mod", "pow", "lshift", "rshift", "and", "xor", "or"])
CPP_KEYWORDS = frozenset(
    """alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype default
    delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long
    mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename union unsigned using virtual void volatile wchar_t while xor
    xor_eq int64_t NULL""".split()  # noqa: SIM905
)
#: The members of each struct in `_ops`, which therefore cannot be its name.
STRUCT_MEMBERS = frozenset(["call", "name", "overload_name", "ptr_schema", "redispatch", "schema", "schema_str"])


def cpp_namespace_of(namespace: str) -> str:
    """Returns the C++ namespace of a library's functions."""
    return f"{namespace}_" if namespace in CPP_KEYWORDS else namespace


def is_cpp_name(text: str) -> bool:
    return IDENTIFIER.fullmatch(text) is not None and text not in CPP_KEYWORDS


def _dunder_word(base: str) -> str:
    """Returns the `iadd` of `__iadd__`, or '' if the base is no dunder method."""
    if base.startswith("__") and base.endswith("__") and "_" not in base[2:-2]:
        return base[2:-2]
    return ""


def _root(base: str) -> str:
    word = _dunder_word(base)
    if not word:
        return base.removesuffix("_").removesuffix("_functional")
    if word.startswith("i") and word[1:] in _AUGMENTED:
        return word[1:]
    return word


class OperatorName(NamedTuple):
    """An operator's `base.overload`, without a namespace. In `add_.Tensor`, the base is `add_`."""

    base: str
    overload: str
    #: What the variants' names share: the base without its in-place mark, `_functional` or dunder underscores.
    root: str
    inplace: bool
    #: The base is that of a Python special method, such as `__and__`.
    dunder: bool

    @staticmethod
    def parse(text: str) -> OperatorName:
        base, _, overload = text.partition(".")
        root = _root(base)
        if word := _dunder_word(base):
            return OperatorName(base, overload, root, inplace=word != root, dunder=True)
        return OperatorName(base, overload, root, inplace=base.endswith("_"), dunder=False)

    @staticmethod
    def split_namespace(text: str) -> tuple[str, str]:
        """Returns the namespace of `[namespace::]base[.overload]`, or '' if it has none, and the rest."""
        namespace, _, label = text.rpartition("::")
        return namespace, label

    def __str__(self) -> str:
        return f"{self.base}.{self.overload}" if self.overload else self.base

    @property
    def flat(self) -> str:
        """The name as one C++ identifier, which is that of its struct in `at::_ops`."""
        if self.overload:
            return f"{self.base}_{self.overload}"
        # A custom `add_out` may stand beside `add.out`. No overload is called `default`.
        is_taken = self.base.endswith("_out") or self.base in CPP_KEYWORDS or self.base in STRUCT_MEMBERS
        return f"{self.base}_default" if is_taken else self.base

    @property
    def function(self) -> str:
        """The base as the name of a C++ function."""
        return f"op_{self.base}" if self.base in CPP_KEYWORDS else self.base

    @property
    def out_of_place(self) -> str:
        """The base without its in-place mark or `_functional`."""
        return f"__{self.root}__" if self.dunder else self.root


def likely_label(name: str) -> str:
    """Returns the `base[.overload]` of a name that is not checked yet, whose `::` may be mistyped as `:`."""
    return name.rpartition(":")[2]


def likely_base(name: str) -> str:
    """Returns the base of a name that is not checked yet."""
    return likely_label(name).partition(".")[0]


def view_root(root: str) -> str:
    """Returns the root of the view that a `_copy` or `_scatter` operator is the twin of. Other roots stay the same."""
    if root.endswith("_copy"):
        return root.replace("_copy", "")
    if root.endswith("_scatter"):
        return root.replace("scatter", "inverse")
    return root


@cache
def family_of(name: str) -> str:
    """Returns the family of `[namespace::]base[.overload]`. No rule or output of an operator looks outside it."""
    # The C++ function of `add.out` is `add_out`, which a custom operator may be called too.
    return view_root(_root(likely_base(name)).removesuffix("_out")) or likely_base(name)
