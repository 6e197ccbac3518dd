"""The target of an out-of-tree backend. A family is ATen's entries for it, and the backend's items about it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from ..base import digest
from ..base.diagnostics import Failure, Place, Problems
from ..base.forms import Emitted
from ..build.inputs import Inputs
from ..model.backend import Backend
from ..model.backend_registrations import Served, plan
from ..model.operator import BackendIndex, Family
from ..products.backend import register as emitter
from ..products.backend.files import BackendContext, forms
from ..products.backend.kernels import check_overloads, to_write
from ..products.templates import Templates
from ..profiles.profile import load_profile
from ..read.backend_file import CUSTOM, read_backend_file
from ..read.backend_items import name_in, read_item
from ..read.backend_lists import resolve
from ..read.entry import Rules
from ..read.family import read_family
from ..syntax.entries import Entry
from ..syntax.yaml_loader import load
from .impl import IMPL, Promised, check_impl, impl_sources
from .target import COMMON, FamilySource, by_family, shared_ingredients

#: Register files per key, by the number of families. Each file costs seconds even when empty, so a small backend has
#: one. The steps are few and far apart, because crossing one moves most operators to another file.
_SHARDS = ((50, 1), (150, 12))
_MOST_SHARDS = 64


class Analysis(NamedTuple):
    #: ATen's, if it has one of this name.
    family: Family | None
    served: list[Served]


class BackendTarget:
    def __init__(self, path: str, aten: dict[str, list[Entry]], inputs: Inputs, tags: list[str]) -> None:
        self.aten, self.inputs, settings = aten, inputs, inputs.settings
        self.rules = Rules(load_profile(inputs.version), frozenset(tags))
        #: What is wrong with the file as a whole. It is reported with the families' errors, so that one run shows all.
        self.problems = Problems()
        try:
            found = read_backend_file(load(path, inputs.text(path)), self.rules.profile, self.problems)
        except Failure as failure:
            self.problems.extend(failure.diagnostics)
            found = None
        #: None for a file that asks for nothing.
        self.vendor: Backend | None = found.vendor if found else None
        self.place = found.place if found else Place(path)
        self.name = found.vendor.key if found and not self.problems.errors else path
        #: The list that each of the backend's entries stands in.
        self.sections: dict[Entry, str] = {}
        for section, node in found.items if found else ():
            entry = Entry.of(node, name_in(node))
            entry.digest = digest.of_text(section + entry.digest)
            self.sections[entry] = section
        self.items = by_family(self.sections)
        usual = next((shards for most, shards in _SHARDS if len(self.items) <= most), _MOST_SHARDS)
        self.shards = 1 if settings.emit.drop_in else settings.emit.shards or usual
        self.step = settings.steps[0] if settings.emit.drop_in else ""
        self.shared = [
            *shared_ingredients("backend", inputs, tags),
            ("backend's settings", digest.of_text(repr((self.vendor, self.step)))),
            ("number of shards", str(self.shards)),
        ]

    @cached_property
    def context(self) -> BackendContext:
        assert self.vendor is not None
        templates = Templates({name: (path, self.inputs.text(path)) for name, path in self.inputs.overrides.items()})
        return BackendContext(self.rules.profile, self.inputs.settings.emit, templates, self.vendor, self.shards)

    def source(self, name: str) -> FamilySource:
        """That of any of ATen's families, listed or not."""
        entries = (*self.aten.get(name, ()), *self.items.get(name, ()))
        return FamilySource(self, name, entries, self._salt)

    @cached_property
    def _salt(self) -> digest.Digest:
        return digest.of_ingredients(self.shared)

    def families(self) -> list[FamilySource]:
        found = [self.source(name) for name in self.items]
        found += impl_sources(found, self.inputs)
        # With errors it must miss the record that the mended file has.
        salt = digest.of_text(repr(self.problems)) if self.problems else self._salt
        return sorted([*found, FamilySource(self, COMMON, (), salt)], key=lambda source: source.name)

    def _names(self) -> list[str]:
        custom = [entry.name.rpartition("::")[2] for entry, section in self.sections.items() if section in CUSTOM]
        return [entry.name for entries in self.aten.values() for entry in entries] + custom

    def serve(self, source: FamilySource, problems: Problems) -> Analysis:
        """Goes on after an error, with the items that are sound."""
        own = [entry for entry in source.entries if entry not in self.sections]
        family = read_family(source.name, own, self.rules, problems) if own else None
        if self.vendor is None or (own and family is None):
            return Analysis(family, [])
        read = {
            entry: read_item(self.sections[entry], entry.node(), self.vendor, self.rules, problems)
            for entry in source.entries[len(own) :]
        }
        # Another list may name an operator whose own item is broken, and is not to blame for that.
        broken = {entry.name.rpartition("::")[2] for entry, item in read.items() if item is None}
        items = [item for item in read.values() if item and (item.custom or item.label not in broken)]
        listed = resolve(items, family, self._names, problems)
        like_torchgen = self.inputs.settings.emit.drop_in
        served = plan(family, listed, self.vendor, problems, like_torchgen=like_torchgen)
        check_overloads(served, self.rules.profile, problems)
        return Analysis(family, served)

    def analyse(self, source: FamilySource, problems: Problems) -> Family | None:
        """ATen's family, with this backend's custom operators and kernels."""
        before = problems.errors
        family, served = self.serve(source, problems)
        if problems.errors > before or not source.entries:
            return None
        family = family or Family(source.name, [], [], [], [], {})
        custom = list(dict.fromkeys(one.operator for one in served if not one.operator.is_aten))
        backends = {key: BackendIndex(index.key, dict(index.kernels)) for key, index in family.indices.items()}
        for one in served:
            if not one.is_derived:
                index = backends.setdefault(one.key, BackendIndex(self.rules.profile.keys[one.key]))
                index.kernels[(one.group.out if one.group and one.kernel.structured else one.operator).label] = (
                    one.kernel
                )
        return replace(family, operators=family.operators + custom, loose=family.loose + custom, indices=backends)

    def render(self, source: FamilySource, problems: Problems) -> Iterator[Emitted]:
        if source.name == COMMON:
            problems.extend(self.problems)
            if self.vendor is not None:
                yield from (form._replace(step=self.step) for form in forms(self.context))
        elif source.name == IMPL:
            served = [one for name in self.items for one in self.serve(self.source(name), Problems()).served]
            promised = [
                Promised(name, signature, one.listed.operator.label, one.kernel.place)
                for name, signature, one in to_write(served, self.rules.profile)
                if not one.listed.full_codegen
            ]
            check_impl(promised, self.inputs, problems)
        else:
            served = self.serve(source, problems).served
            if not problems.errors:
                yield from emitter.emit(source.name, served, self.context, self.step)


def backend_targets(aten: list[Entry], inputs: Inputs, tags: list[str]) -> list[BackendTarget]:
    families = by_family(aten)
    targets = [BackendTarget(path, families, inputs, tags) for path in inputs.settings.backends]
    firsts: dict[str, BackendTarget] = {}
    for target in targets:
        if (first := firsts.setdefault(target.name, target)) is not target:
            fix, other = "join the two files", (first.place, "the other is here")
            target.problems.error(f"two files are for the backend '{target.name}'", target.place, fix, other)
    return targets
