"""Symbols that the linker did not find: the user's kernels that are still to write, and the wheel's that it hides."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from ..base.diagnostics import Diagnostic, Place, Problems
from ..cpp.signatures import meta_signature
from ..model.operator import Family, Operator
from ..products.api.kernels import declarations, meta_name
from ..products.backend.kernels import to_write
from ..targets.backend import BackendTarget
from ..targets.tables import TableTarget
from . import library
from .origins import Origins, Share
from .wheel import REGISTERED, Difference, Registration

#: Enough of the demangler's spellings to tell overloads apart.
_SPELLINGS = {"c10::ArrayRef<long>": "IntArrayRef", "c10::ArrayRef<at::Tensor>": "TensorList", "long": "int64_t"}


class Wanted(NamedTuple):
    """A function that generated code calls, and that somebody must write."""

    symbol: str
    returns: str
    parameters: str
    place: Place
    what: str
    #: The operators whose wrappers call it.
    callers: list[Operator]


@dataclass
class Verdict:
    errors: list[Diagnostic] = field(default_factory=list)
    #: The wheel's own functions: mangled names, and plain ones.
    hidden: dict[str, str] = field(default_factory=dict)
    left_to_stock: set[Registration] = field(default_factory=set)


def judge(symbols: list[str], sources: Mapping[Path, Path], origins: Origins, difference: Difference | None) -> Verdict:
    """`sources` gives each object's source. Without a `difference`, no kernel is the wheel's."""
    verdict, users = Verdict(), library.users(symbols, list(sources))
    for symbol, plain in zip(symbols, library.demangled("\n".join(symbols)).split("\n"), strict=False):
        name = re.sub(r"\[abi:\w+\]", "", plain.partition("(")[0])
        word = re.compile(rf"\b{re.escape(re.sub(r'::(impl|meta)$', '', name).rpartition('::')[2])}\b")
        by_source = {sources[path]: origins.shares(sources[path]) for path in users[symbol]}
        needs: set[Registration] = set()
        wanted: list[Wanted] = []
        edited = False
        for share in [share for shares in by_source.values() for share in shares if word.search(share.text)]:
            found = _closest([w for w in _wanted(share, origins) if w.symbol == name], plain)
            labels = [o.label for w in found for o in w.callers] or REGISTERED.findall(share.text)
            own = {(share.output.form.key, label) for label in labels}
            edited |= difference is None or not own.isdisjoint(difference.changed.get(origins.family_name(share), ()))
            wanted, needs = wanted + found, needs | own
        if difference and needs and not (wanted and edited) and all(by_source.values()):
            verdict.hidden[symbol] = name
            verdict.left_to_stock |= needs
        elif wanted and edited:
            verdict.errors.append(_to_write(_closest(wanted, plain)[0]))
        else:
            callers = ", ".join(source.name for source in by_source) or "the library"
            fix = "define it in one of the --sources, or name its library in LDFLAGS; torch does not export it"
            verdict.errors.append(Diagnostic(f"{callers} needs '{plain}', which is not defined", fix=fix))
    return verdict


def _to_write(wanted: Wanted) -> Diagnostic:
    head = f"{wanted.returns} {wanted.symbol}({wanted.parameters})".lstrip()
    return Diagnostic(f"{wanted.what} is not defined", wanted.place, f"write it in one of the --sources: {head}")


def _closest(overloads: list[Wanted], plain: str) -> list[Wanted]:
    for spelt, ours in _SPELLINGS.items():
        plain = plain.replace(spelt, ours)

    def words(parameters: str) -> list[str]:
        return [word for word in re.findall(r"\w+|,", parameters) if word not in ("const", "at", "c10", "std")]

    def likeness(wanted: Wanted) -> float:
        types = re.sub(r"\w+(?=, |$)", "", wanted.parameters)
        return SequenceMatcher(None, words(types), words(plain.partition("(")[2]), autojunk=False).ratio()

    best = max(map(likeness, overloads), default=0)
    return [wanted for wanted in overloads if likeness(wanted) == best]


def _wanted(share: Share, origins: Origins) -> Iterator[Wanted]:
    source = origins.index.sources[share.record.key]
    target = source.target
    if isinstance(target, BackendTarget):
        for name, signature, one in to_write(target.serve(source, Problems()).served, target.rules.profile):
            symbol = f"{one.kernel.namespace}::{name.partition('::')[2]}"
            what = f"the {one.key} kernel '{name}' of '{one.operator.label}'"
            yield Wanted(symbol, signature.returns, signature.defined, one.kernel.place, what, [one.operator])
    elif isinstance(target, TableTarget) and (family := origins.family(share)):
        yield from _of_tables(family, share.output.form.key, target)


def _of_tables(family: Family, key: str, target: TableTarget) -> Iterator[Wanted]:
    for found in declarations(family, family.indices[key], target.context) if key in family.indices else ():
        what = f"the {key} kernel '{found.kernel.name}' of '{found.operator.label}'"
        callers = found.group.operators if found.group else [found.operator]
        returns = "void" if found.group else found.signature.returns
        yield Wanted(found.symbol, returns, found.signature.defined, found.kernel.place, what, callers)
    for group in family.groups:
        if group.structured:
            struct = f"at::meta::{meta_name(group)}"
            yield Wanted(
                f"{struct}::meta",
                f"{struct}::meta_return_ty" if group.out.precomputed else "void",
                meta_signature(group, target.context.profile).defined,
                group.out.place_of("structured"),
                f"the meta function of '{group.functional.label}'",
                group.operators,
            )
