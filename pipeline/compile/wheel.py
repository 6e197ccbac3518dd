"""How the user's ATen differs from that of the installed wheel, into whose process the library is loaded."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..base.diagnostics import Diagnostic, Place, Problems
from ..base.forms import Fragment
from ..build import release
from ..model.operator import Operator
from ..model.registration import IndexedFamily
from ..products.backend_select import BACKEND_SELECT
from ..products.context import Context
from ..products.functionalize.aten import FUNCTIONALIZATION
from ..products.input_files import InputFiles
from ..products.register.routes import wrapper_of
from ..syntax.entries import EntryFile
from ..syntax.input_file import InputFile
from ..system.files import read_file
from ..targets.aten import AtenTarget
from ..targets.unit import Kind, Unit
from .generated import registered_labels

#: The keys that have no backend index, with the product of each. Their kernels follow from the schema alone.
_SCHEMA_DRIVEN_KEYS = {"BackendSelect": BACKEND_SELECT, "Functionalize": FUNCTIONALIZATION}


class RegistrationName(NamedTuple):
    """Names one `m.impl` line."""

    key: str
    #: The operator's `name.overload`.
    label: str


@dataclass
class WheelDifference:
    """What a library must add to the wheel, and what it cannot change there."""

    #: The families that have a signature that the wheel lacks, with the labels of their new operators.
    added: dict[str, set[str]] = field(default_factory=dict)
    #: The registrations that are new or run other code, by family.
    changed: dict[str, set[RegistrationName]] = field(default_factory=dict)
    #: The same for the kernels that formulas give, if the run has read any.
    derivatives: dict[str, set[RegistrationName]] = field(default_factory=dict)
    #: Every dispatch key on which a registration differs, whether or not the library holds that key.
    edited_keys: set[str] = field(default_factory=set)
    #: The names of the backward nodes that are new or differ, by family.
    nodes: dict[str, list[str]] = field(default_factory=dict)
    #: The labels of the operators whose C++ signature is not the wheel's. Registering a kernel for one of them would
    #: abort the process.
    retyped: set[str] = field(default_factory=set)
    #: Whether a method that the wheel's Tensor has is gone, or has another schema or signature.
    alters_methods: bool = False
    #: An error for each difference that no library can bring about.
    unalterable: list[Diagnostic] = field(default_factory=list)


def compare_with_wheel(aten: AtenTarget, files: InputFiles, keys: Collection[str]) -> WheelDifference:
    """Compares `files`, which are the inputs of `aten`, with the wheel's. Only the kernels of `keys` count."""
    assert files.aten_operators is not None
    stock = _stock_files(files)
    if _contents(stock) == _contents(files):
        return WheelDifference()
    assert stock.aten_operators is not None
    formulas = EntryFile(*stock.aten_derivatives, schema_field="name").entries() if stock.aten_derivatives else None
    wheel = aten.with_inputs(EntryFile(*stock.aten_operators).entries(), formulas, stock.autograd_tables)
    comparison = _Comparison(wheel, aten, keys, Place(files.aten_operators.path))
    stock_units = {unit.name: unit for unit in wheel.units if unit.kind is Kind.FAMILY}
    units = {unit.name: unit for unit in aten.units if unit.kind is Kind.FAMILY}
    for name in sorted(stock_units.keys() | units.keys()):
        # Only the families whose text differs are analysed.
        stock_unit, unit = stock_units.get(name), units.get(name)
        if stock_unit is None or unit is None or _differs(stock_unit, unit):
            comparison.add_family(stock_unit, unit)
    return comparison.difference


def _stock_files(files: InputFiles) -> InputFiles:
    """Returns the files, with the wheel's operators, formulas and tables in place of those that the run has read."""
    aten = release.installed_aten()

    def stock(*parts: str) -> InputFile:
        path = os.path.normpath(os.path.join(aten, *parts))
        return InputFile(path, read_file(path))

    return files._replace(
        aten_operators=stock("native", "native_functions.yaml"),
        derivatives=(),
        aten_derivatives=stock(os.pardir, "autograd", "derivatives.yaml") if files.aten_derivatives else None,
        autograd_tables={name: stock(os.pardir, "autograd", name) for name in files.autograd_tables},
    )


def _contents(files: InputFiles) -> list[bytes]:
    compared = [files.aten_operators, files.aten_derivatives, *files.derivatives, *files.autograd_tables.values()]
    return [file.data for file in compared if file is not None]


def _differs(stock: Unit, unit: Unit) -> bool:
    """The wheel's target has fewer products, so only its reads are compared."""
    return any(read.ingredients(value) != read.ingredients(unit.read(read)) for read, value in stock.values.items())


class _Comparison:
    """Gathers the difference, one family at a time."""

    def __init__(self, wheel: AtenTarget, aten: AtenTarget, keys: Collection[str], file: Place) -> None:
        self._wheel = wheel
        self._aten = aten
        self._keys = keys
        self._file = file
        self.difference = WheelDifference()

    def add_family(self, stock_unit: Unit | None, unit: Unit | None) -> None:
        stock_family = self._wheel.analyse(stock_unit, Problems()) if stock_unit else None
        family = self._aten.analyse(unit, Problems()) if unit else None
        if stock_unit and stock_family is None:
            message = f"the wheel's '{stock_unit.name}' does not obey these tags and rules, so it cannot be compared"
            self.difference.unalterable.append(Diagnostic(message, stock_unit.entries[0].place))
            self.difference.alters_methods = True
            return
        stock_operators, operators = _by_label(stock_family), _by_label(family)
        for label, stock in stock_operators.items():
            operator = operators.get(label)
            self._compare_operator(stock, operator)
            is_altered = (
                operator is None or operator.schema.text != stock.schema.text or label in self.difference.retyped
            )
            self.difference.alters_methods |= stock.is_method and is_altered
        if family is None:
            return
        new_labels = operators.keys() - stock_operators.keys()
        if new_labels or not self.difference.retyped.isdisjoint(operators):
            self.difference.added[family.name] = new_labels
        self._compare_registrations(stock_family, family)
        if family.autograd is not None:
            self._compare_derivatives(stock_family, family)

    def _compare_operator(self, stock: Operator, operator: Operator | None) -> None:
        if operator is None:
            message = f"'{stock.label}' is removed, and the wheel keeps it"
            related = ((stock.place, "the wheel has it here"),)
            self.difference.unalterable.append(Diagnostic(message, self._file, related=related))
            return
        stock_signature = self._aten.context.api(stock).dispatcher
        signature = self._aten.context.api(operator).dispatcher
        if (signature.returns, signature.types) != (stock_signature.returns, stock_signature.types):
            self.difference.retyped.add(operator.label)
        if part := _differing_fixed_part(stock, operator):
            message = f"'{operator.label}' has other {part} than in the wheel, which keeps its own"
            fix = "try the change under a new name or overload"
            related = ((stock.place, "the wheel's"),)
            self.difference.unalterable.append(Diagnostic(message, operator.place, fix, related=related))

    def _compare_registrations(self, stock_family: IndexedFamily | None, family: IndexedFamily) -> None:
        context = self._aten.context.with_values(self._aten.family_unit(family.name).values)
        stock_wrappers = {} if stock_family is None else _wrappers(stock_family, context)
        wrappers = _wrappers(family, context)
        edited = {name for name in stock_wrappers | wrappers if stock_wrappers.get(name) != wrappers.get(name)}
        self.difference.edited_keys |= {name.key for name in edited}
        in_library = {name for name in edited if name.key in self._keys}
        if changed := in_library & wrappers.keys():
            self.difference.changed[family.name] = changed
        self._report_lost(in_library - wrappers.keys(), family)

    def _compare_derivatives(self, stock_family: IndexedFamily | None, family: IndexedFamily) -> None:
        from .wheel_derivatives import changed_nodes, derivative_texts

        context = self._aten.context
        stock_texts, texts = derivative_texts(stock_family, context), derivative_texts(family, context)
        if changed := {RegistrationName(*name) for name, text in texts.items() if stock_texts.get(name) != text}:
            self.difference.derivatives[family.name] = changed
        self.difference.nodes[family.name] = changed_nodes(stock_family, family, context)
        self._report_lost(stock_texts.keys() - texts.keys(), family)

    def _report_lost(self, lost: Iterable[tuple[str, str]], family: IndexedFamily) -> None:
        operators = _by_label(family)
        for key, label in sorted(lost):
            if label in operators:
                message = f"'{label}' has lost its {key} kernel, and the wheel's cannot be unregistered"
                self.difference.unalterable.append(Diagnostic(message, operators[label].place))


def _by_label(family: IndexedFamily | None) -> dict[str, Operator]:
    if family is None:
        return {}
    return {operator.label: operator for operator in family.operators}


def _differing_fixed_part(stock: Operator, operator: Operator) -> str | None:
    """Returns what differs among the things that the wheel has compiled in, and that no registration replaces."""
    if stock.schema.text != operator.schema.text:
        return "arguments or results"
    if stock.tags != operator.tags:
        return "tags"
    if _ufunc_loops(stock) != _ufunc_loops(operator):
        return "ufunc loops"
    return None


def _ufunc_loops(operator: Operator) -> dict[str, object]:
    """Returns the operator's loops without their places, which differ between any two files."""
    return {kind: (loop.name, loop.dtypes) for kind, loop in operator.ufunc_loops.items()}


def _wrappers(family: IndexedFamily, context: Context) -> dict[RegistrationName, str]:
    """Returns the definition of each registration's wrapper. It is empty where the schema alone gives the kernel."""
    definitions = {}
    for registration in family.registrations:
        key = registration.key
        if key.built_in:
            name = RegistrationName(key.name, registration.operator.label)
            definitions[name] = wrapper_of(registration, context).definition
    for key_name, product in _SCHEMA_DRIVEN_KEYS.items():
        fragments = [item for item in product.emit(family, context) if isinstance(item, Fragment)]
        for label in registered_labels(fragments):
            definitions[RegistrationName(key_name, label)] = ""
    return definitions
