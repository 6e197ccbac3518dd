"""The targets whose operators come with `dispatch:` tables: ATen, and libraries of custom operators."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from ..base import digest
from ..base.diagnostics import Problems
from ..base.forms import Emitted
from ..build.inputs import Inputs
from ..cpp.clashes import check_overloads
from ..model.operator import Family
from ..products import catalog, tables
from ..products.api.kernels import declarations
from ..products.context import Context
from ..products.templates import Templates
from ..profiles.profile import load_profile
from ..read.entry import Rules
from ..read.family import read_family
from ..syntax.entries import Entry
from .aten_extras import AtenExtras
from .impl import IMPL, Promised, check_impl, impl_sources
from .target import COMMON, FamilySource, by_family, shared_ingredients

#: A library's files go to a folder named after it, and its functions to that C++ namespace.
_RESERVED = frozenset(["aten", "at", "ATen", "c10", "std", "torch", "prim", "opforge"])


class TableTarget:
    """ATen, or the library of one namespace."""

    def __init__(self, entries: list[Entry], inputs: Inputs, tags: list[str], library: str | None = None) -> None:
        self.entries, self.inputs, self.library = entries, inputs, library
        self.name = "ATen" if library is None else f"{library}::"
        self.shared = shared_ingredients(self.name, inputs, tags)
        profile, devices = load_profile(inputs.version), inputs.settings.emit.devices
        self.extras: AtenExtras | None = None
        if library is None:
            self.extras = AtenExtras(inputs, profile)
            self.shared += self.extras.ingredients()
            ignored = frozenset(key.name for key in profile.keys.values() if key.flag and key.flag not in devices)
            self.rules = Rules(profile, frozenset(tags), ignored)
        else:
            self.rules = Rules(profile, frozenset(tags), namespace=library)

    @cached_property
    def context(self) -> Context:
        templates = Templates({name: (path, self.inputs.text(path)) for name, path in self.inputs.overrides.items()})
        options = self.extras.options if self.extras else self.inputs.settings.emit
        return Context(self.rules.profile, options, templates, self.library or "")

    @property
    def _is_misnamed(self) -> bool:
        return self.library is not None and (not self.library or self.library in _RESERVED)

    def families(self) -> list[FamilySource]:
        salt = digest.of_ingredients(self.shared)
        found = by_family(self.entries)
        if self.extras:
            self.extras.check_families(found)
        if not self._is_misnamed:
            found[COMMON] = []
        sources = [FamilySource(self, name, tuple(found[name]), salt) for name in sorted(found)]
        return sources if self.library is None else impl_sources(sources, self.inputs) + sources

    def analyse(self, source: FamilySource, problems: Problems) -> Family | None:
        if not source.entries or not (family := read_family(source.name, source.entries, self.rules, problems)):
            return None
        before = problems.errors
        check_overloads(family, self.rules.profile, problems)
        if self.extras:
            self.extras.check_hooks(family, problems)
        for operator in family.operators if self.library is not None else ():
            if self._is_misnamed and not operator.generated:
                wrong = f"the namespace '{self.library}' is reserved" if self.library else "this one has no namespace"
                fix = f"write my_library::{operator.label}, or use --aten for ATen's own operators"
                problems.error(f"a custom operator is named namespace::name, and {wrong}", operator.place, fix)
            elif operator.is_method:
                message = "a custom operator cannot be a method of Tensor, so it gets only a function"
                problems.warning(message, operator.place_of("variants"), "remove 'variants'")
        return family if problems.errors == before else None

    def render(self, source: FamilySource, problems: Problems) -> Iterator[Emitted]:
        emitters = catalog.ATEN if self.library is None else catalog.LIBRARY
        if source.name == COMMON:
            for emitter in emitters:
                yield from emitter.forms(self.context)
            if self.library is None:
                yield tables.tags_form(self.rules.tags, self.context)
        elif source.name == IMPL:
            check_impl(list(self._promised()), self.inputs, problems)
        elif family := self.analyse(source, problems):
            for emitter in emitters:
                yield from emitter.emit(family, self.context)

    def _promised(self) -> Iterator[Promised]:
        for family in filter(None, [self.analyse(source, Problems()) for source in self.families()]):
            for one in [d for backend in family.indices.values() for d in declarations(family, backend, self.context)]:
                if not one.kernel.generated:
                    yield Promised(one.symbol, one.signature, one.operator.label, one.kernel.place)
