"""Operator names, and the family that each belongs to."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
#: The dunder methods that have an in-place form: `__add__` and `__iadd__`.
AUGMENTED = frozenset(["add", "sub", "mul", "div", "mod", "pow", "lshift", "rshift", "and", "xor", "or"])
CPP_KEYWORDS = frozenset(
    """alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype default
    delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long
    mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename union unsigned using virtual void volatile wchar_t while xor
    xor_eq int64_t NULL""".split()  # noqa: SIM905
)


def is_cpp_name(text: str) -> bool:
    return IDENTIFIER.fullmatch(text) is not None and text not in CPP_KEYWORDS


def _is_dunder(base: str) -> bool:
    return base[:2] == "__" == base[-2:] and len(base) > 4 and "_" not in base[2:-2]


def _root(base: str) -> str:
    if not _is_dunder(base):
        return base.removesuffix("_").removesuffix("_functional")
    word = base[2:-2]
    return word[1:] if word[0] == "i" and word[1:] in AUGMENTED else word


class OperatorName(NamedTuple):
    """`base.overload`, without a namespace. In `add_.Tensor`, the base is `add_` and the root is `add`."""

    base: str
    overload: str
    root: str
    inplace: bool
    dunder: bool

    @staticmethod
    def parse(text: str) -> OperatorName:
        base, _, overload = text.partition(".")
        root = _root(base)
        if _is_dunder(base):
            return OperatorName(base, overload, root, root != base[2:-2], True)
        return OperatorName(base, overload, root, base[-1:] == "_", False)

    def __str__(self) -> str:
        return f"{self.base}.{self.overload}" if self.overload else self.base

    @property
    def flat(self) -> str:
        """As one C++ identifier: the name of its struct in `at::_ops`."""
        return f"{self.base}_{self.overload}" if self.overload else self.base

    @property
    def out_of_place(self) -> str:
        """The base without its in-place mark or `_functional`."""
        return f"__{self.root}__" if self.dunder else self.root


def view_root(root: str) -> str:
    """The root of the view that a `_copy` or `_scatter` operator is the twin of."""
    if root.endswith("_copy"):
        return root.replace("_copy", "")
    return root.replace("scatter", "inverse") if root.endswith("_scatter") else root


@lru_cache(maxsize=20_000)
def family_of(name: str) -> str:
    """The family of `[namespace::]base[.overload]`. No rule or output of an operator looks outside its family."""
    return view_root(_root(name.rpartition(":")[2].partition(".")[0]))
