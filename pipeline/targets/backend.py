"""The target of an out-of-tree backend. A family's unit has ATen's entries for it, and the backend's items about it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..base import digest
from ..base.diagnostics import Place, Problems
from ..base.forms import Emitted, Fragment, Output
from ..model.backend import LAYOUTS, Backend, Item, Listed
from ..model.operator import Operator
from ..model.registration import IndexedFamily
from ..products.backend.class_header import CLASS_HEADER
from ..products.backend.free_kernels import FREE_KERNEL_HEADERS
from ..products.backend.register import BACKEND_REGISTER_FILES
from ..products.backend.schemas import CUSTOM_SCHEMAS
from ..products.backend.vendor_files import VENDOR_FILES, refuse_taken_paths
from ..products.context import Context
from ..products.layout import backend_layout
from ..products.options import EmitOptions
from ..products.product import Product
from ..products.reads import OPERATORS, EntriesRead, Project
from ..read.backend_file import REMARKS, SECTIONS, WITH_SCHEMAS
from ..read.backend_items import read_item
from ..read.backend_lists import resolve
from ..read.entry import Rules
from ..read.family import Declared, Grouped, group_variants, index_kernels, parse_entries
from ..syntax.entries import Entry
from .backend_checks import check_kernel_names, check_split_groups, refuse_fields_that_need_files, warn_of_lost_backward
from .backend_files import SplitBackend, read_backends
from .backend_functions import backend_functions
from .backend_libraries import group_libraries, index_library, joined
from .backend_registrations import Registrar
from .backend_shims import shim_choices
from .families import by_family
from .target import Setup, Target
from .unit import Unit
from .user_functions import UserFunction

if TYPE_CHECKING:
    from ..model.autograd.matching import FamilyEntries

#: Each pair is an upper bound on the number of families, and the Register files per key for it. Each file costs seconds
#: even when empty, so a small backend has one. The steps are few and far apart, because crossing one moves most
#: operators to another file.
_SHARDS = ((50, 1), (150, 12))
_MOST_SHARDS = 64


def _list_read(section: str) -> EntriesRead:
    return EntriesRead(section, lambda project: by_family(project.backend_lists.get(section, ())))


#: A family's items in each list of the backend's file. Each read has its list's name.
LISTS = tuple(_list_read(section) for section in (*SECTIONS, *REMARKS))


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
    #: The custom operators of each namespace.
    libraries: dict[str, Grouped]
    items: list[Item]
    listed: list[Listed]
    formulas: FamilyEntries | None


class BackendTarget(Target[ParsedItems, GroupedItems]):
    """Generates a backend's class header and registrations. Its stages go on after an error, with the sound items."""

    def __init__(
        self, file: SplitBackend, aten_families: Mapping[str, Sequence[Entry]], formulas: Sequence[Entry], setup: Setup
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
        templates = setup.templates.for_dialect(file.backend.quirks.templates if file.backend else "")
        context = Context(profile, options, layout, templates, file.backend)
        products, differentiation = _products(file.backend, project), None
        if project.files.derivatives and file.backend is not None and file.backend.autograd_key:
            from ..products.autograd.custom import BACKEND_DERIVATIVES
            from .derivatives import Differentiation, backend_scope

            products.append(BACKEND_DERIVATIVES)
            differentiation = Differentiation(formulas, backend_scope(file.backend, self._operator_names))
        salt_ingredients = [
            # The target's name stays out of the salt: a file with errors goes by its path, and its sound families
            # should still be found in the cache.
            *setup.salt_ingredients("backend", products),
            ("backend's settings", digest.of_text(repr(file.backend))),
            ("number of shards", str(self.shards)),
        ]
        rules = Rules(profile, frozenset(project.tags))
        super().__init__(file.name, project, rules, context, products, salt_ingredients, LISTS, differentiation)
        if file.backend is not None:
            self._add_forms_unit()
        self._add_family_units({*self.listed_families, *self._unlisted_families(project)})
        self._add_check_unit()

    def _unlisted_families(self, project: Project) -> set[str]:
        """Returns those of ATen's families that may get code although no item names them."""
        if self.backend is None:
            return set()
        cuda_keys = [f"{LAYOUTS[layout]}CUDA" for layout in self.backend.reuse_shared]
        names = set()
        for key in cuda_keys:
            names |= {name for name, entries in self.families.items() if any(each.may_mention(key) for each in entries)}
        if project.files.shim_lists is not None:
            from ..products.aoti.shims import SHIMS

            names |= self._selections[SHIMS].keys() & self.families.keys()
        return names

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
        if self.backend is None:
            return GroupedItems(parsed.unit, aten, {}, parsed.items, listed, parsed.formulas)
        if not self.context.options.style.allows_own_files:
            refuse_fields_that_need_files(listed, problems)
        libraries = group_libraries(parsed.unit.name, listed, self.backend, self.rules.profile, problems)
        if libraries is None:
            return None
        return GroupedItems(parsed.unit, aten, libraries, parsed.items, listed, parsed.formulas)

    def _operator_names(self) -> list[str]:
        """Returns every name that an item may use. Only the fix for an unknown name looks this far."""
        names = [entry.name for entries in self.families.values() for entry in entries]
        for section in WITH_SCHEMAS:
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
        groups = aten.groups + [group for library in grouped.libraries.values() for group in library.family.groups]
        registrar = Registrar(aten, groups, self.context, _with_formulas(grouped), problems)
        registrations = registrar.register(grouped.listed)
        items = {listed.operator: listed.item for listed in reversed(grouped.listed)}
        check_kernel_names(registrations, items, profile, problems)
        libraries = {
            namespace: index_library(library, registrations, profile, problems)
            for namespace, library in grouped.libraries.items()
        }
        family = joined(aten, libraries, grouped.listed, registrations)
        family.shim_choices = shim_choices(grouped.items, family, problems)
        indexed = self._with_derivatives(grouped.unit, family, grouped.formulas, problems)
        if indexed is not None and style.extends_backends:
            warn_of_lost_backward(indexed, items, self.backend, problems)
        return indexed

    def emit(self, families: Mapping[Unit, IndexedFamily]) -> dict[Unit, list[Emitted]]:
        emitted = super().emit(families)
        if self.context.has_overrides:
            outputs = [Output(path, form.name) for form in self.forms.values() for path in form.always]
            outputs += [item.output for items in emitted.values() for item in items if isinstance(item, Fragment)]
            refuse_taken_paths(outputs, self.context)
        return emitted

    def place_of(self, operator: Operator, family: IndexedFamily) -> Place:
        """An operator of ATen's is defined in torch's YAML, and the backend's file only gives it a kernel."""
        kernels = [each.kernel for each in family.registrations if each.origin is operator and each.kernel]
        return kernels[0].place if kernels and operator.namespace == "aten" else operator.place

    def user_functions(self, family: IndexedFamily) -> list[UserFunction]:
        return backend_functions(family, self.context)

    def _required_functions(self, functions: list[UserFunction]) -> list[UserFunction]:
        distinct: dict[tuple[str, str], UserFunction] = {}
        for function in functions:
            distinct.setdefault((function.name, function.signature.types), function)
        return [function for function in distinct.values() if not function.is_generated and function.kernel]


def _products(backend: Backend | None, project: Project) -> list[Product]:
    products = [CLASS_HEADER, FREE_KERNEL_HEADERS, CUSTOM_SCHEMAS, BACKEND_REGISTER_FILES]
    if backend is None or not project.options.style.allows_own_files:
        return products
    products.append(VENDOR_FILES)
    if backend.custom_namespaces:
        from ..products.backend.libraries import LIBRARY_PRODUCTS

        products += LIBRARY_PRODUCTS
    if project.files.shim_lists is not None:
        from ..products.aoti.backend import BACKEND_SHIMS

        products.append(BACKEND_SHIMS)
    return products


def _with_formulas(grouped: GroupedItems) -> set[Operator]:
    """Returns those of ATen's operators whose group has an entry in the derivatives files."""
    labels = {str(entry[0].schema.name) for entry in grouped.formulas.own} if grouped.formulas else set()
    family = grouped.aten.family
    operators = {operator for operator in family.operators if operator.label in labels}
    return operators | {group.out for group in family.groups if group.functional in operators}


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


def backend_targets(
    aten_entries: Sequence[Entry], formulas: Sequence[Entry], setup: Setup, problems: Problems
) -> list[BackendTarget]:
    """Returns a target for each backend, even for one whose mistakes it has added to `problems`."""
    aten_families = by_family(aten_entries)
    first_places: dict[str, Place] = {}
    targets = []
    for file in read_backends(setup, problems):
        if file.name in first_places:
            related = (first_places[file.name], "the other is here")
            problems.error(f"two files are for the backend '{file.name}'", file.place, "join the two files", related)
            file = file._replace(name=file.place.path)
        first_places.setdefault(file.name, file.place)
        targets.append(BackendTarget(file, aten_families, formulas, setup))
        if formulas and not problems.errors and not (file.backend and file.backend.autograd_key):
            message = "formulas need a backend that lists operators, and for which torch has an autograd key"
            problems.error(message, formulas[0].place, "", (file.place, "this is not one"))
    # A file with a mistake counts as a backend of its own, even if it was meant as a part of another.
    if formulas and not problems.errors and len(targets) > 1:
        fix = "generate each backend into its own folder"
        problems.error("--derivatives can be for only one backend", formulas[0].place, fix)
    return targets
