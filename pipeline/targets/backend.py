"""The target of an out-of-tree backend. A family's unit has ATen's entries for it, and the backend's items about it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from ..base import digest
from ..base.diagnostics import Failure, Place, Problems
from ..model.backend import Backend, Item, Listed
from ..model.dispatch_arguments import warn_of_unreachable_kernels
from ..model.operator import BackendIndex, Family
from ..model.registration import IndexedFamily, Registration, Route
from ..products.backend.class_header import CLASS_HEADER
from ..products.backend.register import BACKEND_REGISTER_FILES
from ..products.backend.schemas import CUSTOM_SCHEMAS
from ..products.context import Context
from ..products.layout import backend_layout
from ..products.options import EmitOptions
from ..products.reads import OPERATORS, EntriesRead
from ..profiles.profile import Profile
from ..read.backend_file import CUSTOM, SECTIONS, read_backend_file
from ..read.backend_items import name_in, read_item
from ..read.backend_lists import resolve
from ..read.entry import Rules
from ..read.family import Declared, Grouped, group_variants, index_kernels, parse_entries
from ..syntax.entries import Entry
from ..syntax.input_file import InputFile
from ..syntax.yaml_loader import load
from .backend_checks import check_kernel_names, check_split_groups, warn_of_lost_backward
from .backend_functions import backend_functions
from .backend_registrations import Registrar
from .families import by_family
from .target import Setup, Target
from .unit import Unit
from .user_functions import UserFunction

if TYPE_CHECKING:
    from ..model.autograd.matching import FamilyEntries

_PRODUCTS = (CLASS_HEADER, CUSTOM_SCHEMAS, BACKEND_REGISTER_FILES)

#: Register files per key, by the most families that each count is for. Each file costs seconds even when empty, so a
#: small backend has one. The steps are few and far apart, because crossing one moves most operators to another file.
_SHARDS = ((50, 1), (150, 12))
_MOST_SHARDS = 64


def _list_read(section: str) -> EntriesRead:
    return EntriesRead(section, lambda project: by_family(project.backend_lists.get(section, ())))


#: A family's items in each list of the backend's file. Each read has its list's name.
LISTS = tuple(_list_read(section) for section in (*SECTIONS, "symint"))


class _File(NamedTuple):
    """A backend's file, with its items split off but not yet read."""

    #: The name of its target: the backend's key, or the file's path if the key cannot be trusted or is taken.
    name: str
    #: None for a file that asks for nothing.
    backend: Backend | None
    #: Where it names its backend.
    place: Place
    lists: Mapping[str, Sequence[Entry]]


class ParsedItems(NamedTuple):
    """What the parse stage hands to the group stage."""

    unit: Unit
    #: ATen's operators.
    declared: list[Declared]
    items: list[Item]
    formulas: FamilyEntries | None


class GroupedItems(NamedTuple):
    """What the group stage hands to the index stage."""

    unit: Unit
    #: ATen's family, which is empty if ATen has none of this name.
    aten: Grouped
    listed: list[Listed]
    formulas: FamilyEntries | None


class BackendTarget(Target[ParsedItems, GroupedItems]):
    """Generates a backend's class header and registrations. Its stages go on after an error, with the sound items."""

    def __init__(
        self, file: _File, aten_families: Mapping[str, Sequence[Entry]], formulas: Sequence[Entry], setup: Setup
    ) -> None:
        project = setup.project._replace(families=aten_families, backend_lists=file.lists, formulas=formulas)
        profile, options = project.profile, project.options
        #: The settings in its file, or None if the file asks for nothing.
        self.backend = file.backend
        #: The names of the families that its lists mention.
        self.listed_families = list(by_family(item for items in file.lists.values() for item in items))
        #: The number of Register files for each of its two keys.
        self.shards = _shard_count(len(self.listed_families), options)
        self._lists = file.lists
        layout = backend_layout(file.backend, self.shards, options)
        context = Context(profile, options, layout, setup.templates, file.backend)
        products, differentiation = list(_PRODUCTS), None
        if project.files.derivatives and file.backend is not None and file.backend.autograd_key:
            from ..products.autograd.custom import BACKEND_DERIVATIVES
            from .derivatives import Differentiation, backend_scope

            products.append(BACKEND_DERIVATIVES)
            differentiation = Differentiation(formulas, backend_scope(file.backend, self._operator_names))
        salt_ingredients = [
            # The key is among the settings. The name changes with errors, which must not cost the sound records.
            *setup.salt_ingredients("backend", products),
            ("backend's settings", digest.of_text(repr(file.backend))),
            ("number of shards", str(self.shards)),
        ]
        rules = Rules(profile, frozenset(project.tags))
        super().__init__(file.name, project, rules, context, products, salt_ingredients, LISTS, differentiation)
        if file.backend is not None:
            self._add_forms_unit()
        self._add_family_units(self.listed_families)
        self._add_check_unit()

    def parse(self, unit: Unit, problems: Problems) -> ParsedItems | None:
        declared = parse_entries(unit.read(OPERATORS), self.rules, problems)
        if declared is None:
            return None
        items = []
        broken_labels = set()
        for read in LISTS:
            for entry in unit.read(read):
                item = read_item(read.name, entry.node(), self.context.backend, self.rules, problems)
                if item is None:
                    broken_labels.add(_label_of(entry))
                else:
                    items.append(item)
        # Another list may name an operator whose own item is broken, and is not to blame for that.
        sound_items = [item for item in items if item.custom or item.label not in broken_labels]
        formulas = self._parse_formulas(unit, problems)
        return ParsedItems(unit, declared, sound_items, None if broken_labels else formulas)

    def group(self, parsed: ParsedItems, problems: Problems) -> GroupedItems | None:
        aten = group_variants(parsed.unit.name, parsed.declared, self.rules.profile, problems)
        if aten is None:
            return None
        listed = resolve(parsed.items, aten.family, self._operator_names, problems)
        check_split_groups(listed, aten.family, problems)
        return GroupedItems(parsed.unit, aten, listed, parsed.formulas)

    def _operator_names(self) -> list[str]:
        """Returns every name that an item may use. Only the fix for an unknown name looks this far."""
        names = [entry.name for entries in self.families.values() for entry in entries]
        for section in CUSTOM:
            names.extend(_label_of(entry) for entry in self._lists.get(section, ()))
        return names

    def index(self, grouped: GroupedItems, problems: Problems) -> IndexedFamily | None:
        """Returns ATen's family with the backend's custom operators, kernels and registrations."""
        profile = self.rules.profile
        aten = index_kernels(grouped.aten, profile, problems)
        if aten is None:
            return None
        if self.backend is None:
            return IndexedFamily.of(aten, [])
        style = self.context.options.style
        registrations = Registrar(aten, self.backend, profile, style, problems).register(grouped.listed)
        items = {listed.operator: listed.item for listed in grouped.listed}
        check_kernel_names(registrations, items, profile, problems)
        custom = [item.custom for item in items.values() if item.custom is not None]
        family = replace(
            aten,
            operators=aten.operators + custom,
            loose=aten.loose + custom,
            indices=_indices(aten, registrations),
        )
        warn_of_unreachable_kernels(custom, family, problems)
        indexed = self._with_derivatives(
            grouped.unit, IndexedFamily.of(family, registrations), grouped.formulas, problems
        )
        if indexed is not None and style.extends_backends:
            warn_of_lost_backward(indexed, items, self.backend, problems)
        return indexed

    def user_functions(self, family: IndexedFamily) -> list[UserFunction]:
        return backend_functions(family.registrations, self.rules.profile)

    def _required_functions(self, functions: list[UserFunction]) -> list[UserFunction]:
        distinct: dict[tuple[str, str], UserFunction] = {}
        for function in functions:
            distinct.setdefault((function.name, function.signature.types), function)
        return [function for function in distinct.values() if not function.is_generated]


def _label_of(entry: Entry) -> str:
    _, _, label = entry.name.rpartition("::")
    return label


def _shard_count(family_count: int, options: EmitOptions) -> int:
    if not options.style.shards_backends:
        return 1
    if options.shards:
        return options.shards
    for most_families, shards in _SHARDS:
        if family_count <= most_families:
            return shards
    return _MOST_SHARDS


def _indices(aten: Family, registrations: list[Registration]) -> dict[str, BackendIndex]:
    """Returns copies of ATen's backend indices, with the backend's kernels added."""
    indices = {name: BackendIndex(index.key, dict(index.kernels)) for name, index in aten.indices.items()}
    for registration in registrations:
        if registration.is_derived or registration.kernel is None:
            continue
        operator = registration.operator
        if registration.route is Route.STRUCTURED and registration.group is not None:
            operator = registration.group.out
        index = indices.setdefault(registration.key.name, BackendIndex(registration.key))
        index.kernels[operator.label] = registration.kernel
    return indices


def backend_targets(
    aten_entries: Sequence[Entry], formulas: Sequence[Entry], setup: Setup, problems: Problems
) -> list[BackendTarget]:
    """Returns a target for each backend's file, even for one whose mistakes it has added to `problems`."""
    aten_families = by_family(aten_entries)
    first_places: dict[str, Place] = {}
    targets = []
    for input_file in setup.project.files.backends:
        file = _read_file(input_file, setup.project.profile, problems)
        if file.name in first_places:
            related = (first_places[file.name], "the other is here")
            problems.error(f"two files are for the backend '{file.name}'", file.place, "join the two files", related)
            file = file._replace(name=input_file.path)
        first_places.setdefault(file.name, file.place)
        targets.append(BackendTarget(file, aten_families, formulas, setup))
        if formulas and not problems.errors and not (file.backend and file.backend.autograd_key):
            message = "formulas need a backend that lists operators, and for which torch has an autograd key"
            problems.error(message, formulas[0].place, "", (file.place, "this is not one"))
    return targets


def _read_file(file: InputFile, profile: Profile, problems: Problems) -> _File:
    mistakes = Problems()
    try:
        contents = read_backend_file(load(file.path, file.text()), profile, mistakes)
    except Failure as failure:
        mistakes.extend(failure.diagnostics)
        contents = None
    problems.extend(mistakes)
    if contents is None:
        return _File(file.path, None, Place(file.path), {})
    backend, place, items = contents
    lists: dict[str, list[Entry]] = {}
    for section, node in items:
        lists.setdefault(section, []).append(Entry.of(node, name_in(node)))
    name = file.path if mistakes.errors else backend.key
    return _File(name, backend, place, lists)
