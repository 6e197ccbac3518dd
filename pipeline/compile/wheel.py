"""How the user's ATen differs from the installed wheel's."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field

from ..base.diagnostics import Diagnostic, Place, Problems
from ..base.forms import Fragment
from ..build import release
from ..build.inputs import read_file
from ..build.run import Build
from ..model.operator import BackendIndex, Family, Operator
from ..products import backend_select
from ..products.context import Context
from ..products.functionalize import aten
from ..products.register.wrappers import wrappers
from ..syntax.entries import EntryFile
from ..targets.tables import TableTarget
from ..targets.target import FamilySource, by_family

#: A dispatch key and an operator's label.
Registration = tuple[str, str]

REGISTERED = re.compile(r'm\.(?:impl|def)\("([\w.]+)')


@dataclass
class Difference:
    #: The families that have a signature that the wheel lacks, with the labels of their new operators.
    added: dict[str, set[str]] = field(default_factory=dict)
    #: The registrations that are new or run other code, by family.
    changed: dict[str, set[Registration]] = field(default_factory=dict)
    #: The operators whose C++ signature is not the wheel's. Registering a kernel for one would abort the process.
    misfits: set[str] = field(default_factory=set)
    #: What no library can do to a wheel.
    impossible: list[Diagnostic] = field(default_factory=list)


def compare(build: Build, keys: Collection[str]) -> Difference:
    """Only the families whose text differs are analysed."""
    difference, inputs = Difference(), build.inputs
    path = os.path.join(release.installed_aten(), "native", "native_functions.yaml")
    if (data := read_file(path)) == inputs.files[inputs.operators]:
        return difference
    stock = by_family(EntryFile(path, data).entries())
    ours = {source.name: source for source in build.group() if source.entries}
    (target,) = build.parse()
    assert isinstance(target, TableTarget)
    for name in sorted(stock.keys() | ours.keys()):
        theirs = FamilySource(target, name, tuple(stock.get(name, ())), "")
        mine = ours.get(name) or theirs._replace(entries=())
        if [entry.digest for entry in mine.entries] != [entry.digest for entry in theirs.entries]:
            old, new = (target.analyse(source, Problems()) if source.entries else None for source in (theirs, mine))
            if theirs.entries and old is None:
                message = f"the wheel's '{name}' does not obey these tags and rules, so it cannot be compared"
                difference.impossible.append(Diagnostic(message, theirs.entries[0].place))
            else:
                _compare_family(old, new, target.context, keys, difference, Place(inputs.operators))
    return difference


def _compare_family(
    old: Family | None, new: Family | None, context: Context, keys: Collection[str], into: Difference, file: Place
) -> None:
    before = {operator.label: operator for operator in (old.operators if old else ())}
    after = {operator.label: operator for operator in (new.operators if new else ())}
    for label, stock in before.items():
        if (operator := after.get(label)) is None:
            related = ((stock.place, "the wheel has it here"),)
            into.impossible.append(Diagnostic(f"'{label}' is removed, and the wheel keeps it", file, related=related))
            continue
        types = [(s.returns, s.types) for s in (context.api(o).dispatcher for o in (stock, operator))]
        if types[0] != types[1]:
            into.misfits.add(label)
        if what := _unalterable(stock, operator):
            message = f"'{label}' has other {what} than in the wheel, which keeps its own"
            fix = "try the change under a new name or overload"
            into.impossible.append(Diagnostic(message, operator.place, fix, related=((stock.place, "the wheel's"),)))
    if new is None:
        return
    if (added := after.keys() - before.keys()) or not into.misfits.isdisjoint(after):
        into.added[new.name] = added
    theirs, ours = _registrations(old, context, keys) if old else {}, _registrations(new, context, keys)
    if changed := {registration for registration, text in ours.items() if theirs.get(registration) != text}:
        into.changed[new.name] = changed
    for key, label in sorted(theirs.keys() - ours.keys()):
        if label in after:
            message = f"'{label}' has lost its {key} kernel, and the wheel's cannot be unregistered"
            into.impossible.append(Diagnostic(message, after[label].place))


def _unalterable(stock: Operator, operator: Operator) -> str:
    """What differs among the things that the wheel has compiled in, and that no registration replaces."""
    if stock.schema.text != operator.schema.text:
        return "arguments or results"
    loops = [{name: loop[:2] for name, loop in o.ufunc_loops.items()} for o in (stock, operator)]
    return "tags" if stock.tags != operator.tags else "ufunc loops" if loops[0] != loops[1] else ""


def _registrations(family: Family, context: Context, keys: Collection[str]) -> dict[Registration, str]:
    """Each with the code that it runs."""
    found = {}
    for name in keys:
        key = context.keys.get(name)
        if key and key.built_in:
            for wrapper in wrappers(family, family.indices.get(name) or BackendIndex(key), context):
                found[name, wrapper.operator.label] = wrapper.definition
    # These two run code that follows from the schema alone.
    for name, emit in {"BackendSelect": backend_select.emit, "Functionalize": aten.emit}.items():
        texts = [part.text for part in emit(family, context) if isinstance(part, Fragment)] if name in keys else []
        found |= {(name, label): "" for label in REGISTERED.findall("".join(texts))}
    return found
