"""Gives each operator of a family the formulas that hold for it.

An operator takes its own entry's formulas. Without an entry, a view's `_copy` twin takes the view's, a `_foreach_`
operator takes those of the operator that it repeats, and any other takes those of one of its variants.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from ...base.diagnostics import Problems, nearest
from ..operator import Family, Operator
from ..schema import Schema
from .foreach import find_reference
from .formulas import Formulas, is_foreach
from .node_names import number_nodes
from .nodes import Node, Pairing, copy_node, foreach_node, node_of
from .scope import Scope

#: What one entry says, key by key.
Entry = list[Formulas]


class FamilyEntries(NamedTuple):
    """The entries that bear on one family."""

    own: list[Entry]
    #: Its own, those whose nodes are numbered together with them, and those that it may repeat, in file order.
    related: list[Entry]


class Match(NamedTuple):
    """The formulas that hold for an operator on one key."""

    formulas: Formulas
    node: Node | None
    pairing: Pairing | None = None


class Matching:
    """Making one reports the entries that name no operator of the family."""

    def __init__(self, family: Family, entries: FamilyEntries, scope: Scope, problems: Problems) -> None:
        self._family = family
        self._scope = scope
        self._related = [formulas for entry in entries.related for formulas in entry]
        self._node_names = number_nodes(self._related)
        #: The entry of each operator that has its own.
        self.entries: dict[Operator, Entry] = {}
        #: The operators whose entries have other names for their arguments, each with a copy that has those names.
        self.renamed: dict[Operator, Operator] = {}
        for entry in entries.own:
            self._place(entry, problems)
        #: The nodes that the family defines.
        self.nodes: list[Node] = []
        self._direct = {operator: self._own_matches(entry) for operator, entry in self.entries.items()}
        for group in family.views:
            if group.copy and group.copy not in self._direct and group.view in self._direct:
                self._direct[group.copy] = [self._copy_match(match) for match in self._direct[group.view]]
        self.matches: Mapping[Operator, list[Match]] = {each: self._matches(each) for each in family.operators}

    def _place(self, entry: Entry, problems: Problems) -> None:
        located = entry[0].located
        label = str(located.schema.name)
        namesakes = [
            each for each in self._family.operators if each.label == label and located.namespace in ("", each.namespace)
        ]
        if not namesakes:
            fix = nearest(label, self._scope.all_labels(), "define the operator first, or remove this entry")
            problems.error(f"there is no operator '{label}'", located.place, fix)
            return
        # A backend's custom operator may be called as one of ATen's is, and then comes first.
        namesakes.sort(key=lambda each: (each.schema.text != located.schema.text, each.namespace == "aten"))
        operator = namesakes[0]
        if self._scope.is_lenient and _differ_only_in_names(operator.schema, located.schema):
            self.renamed[operator] = replace(operator, located=located)
        if operator.schema.text != located.schema.text and operator not in self.renamed:
            prefix = f"{located.namespace}::" if located.namespace else ""
            related = (operator.place, "the operator is defined here")
            problems.error(
                f"this is not the schema of '{label}'", located.place, f"write {prefix}{operator.schema}", related
            )
        elif operator in self.entries:
            related = (self.entries[operator][0].located.place, "the other is here")
            problems.error(f"'{label}' has two entries", located.place, "keep one of the two", related)
        else:
            self.entries[operator] = entry

    def _node(self, formulas: Formulas) -> Node | None:
        if formulas not in self._node_names:
            return None
        return node_of(formulas, self._node_names[formulas], as_torchgen=self._scope.is_aten)

    def _defined(self, node: Node | None) -> Node | None:
        if node is not None:
            self.nodes.append(node)
        return node

    def _own_matches(self, entry: Entry) -> list[Match]:
        return [Match(formulas, self._defined(self._node(formulas))) for formulas in entry]

    def _copy_match(self, of_view: Match) -> Match:
        return of_view._replace(node=self._defined(copy_node(of_view.node) if of_view.node else None))

    def _matches(self, operator: Operator) -> list[Match]:
        if operator in self._direct:
            return self._direct[operator]
        if operator.generated and operator.schema.outs:
            return []
        if is_foreach(operator.schema):
            return self._foreach_matches(operator)
        variants = [other for other in self._direct if _signature(other) == _signature(operator)]
        for other in sorted(variants, key=lambda other: other.schema.kind != "functional"):
            if self._passes_on(other, operator):
                return self._direct[other]
        return []

    def _passes_on(self, source: Operator, operator: Operator) -> bool:
        """Whether an operator takes the formulas of its variant `source`."""
        if source in self.renamed or (source.schema.written and not operator.generated):
            return False
        if self._scope.is_aten:
            return True
        # Elsewhere it takes them only if the one tensor that is written is the first input, and is the one result.
        mutating = source.schema if source.schema.written else operator.schema
        if mutating.outs or [argument.type.text for argument in mutating.written] != ["Tensor"]:
            return False
        for formulas, _, _ in self._direct[source]:
            first_inputs = [argument.name for argument in formulas.inputs[:1]]
            if len(formulas.results) != 1 or first_inputs != [mutating.written[0].name]:
                return False
        return True

    def _foreach_matches(self, operator: Operator) -> list[Match]:
        if not self._scope.defines(operator):
            return []
        found = find_reference(operator.schema, self._related)
        if found is None:
            return []
        formulas, pairing = found
        node = self._node(formulas)
        if node is not None and not operator.name.inplace:
            node = self._defined(foreach_node(node, operator.schema, pairing))
        return [Match(formulas, node, pairing)]


def _differ_only_in_names(schema: Schema, other: Schema) -> bool:
    def types(of: Schema) -> list[object]:
        return [len(of.arguments), *((each.type, each.alias) for each in (*of.arguments, *of.returns))]

    return schema.text != other.text and types(schema) == types(other)


def _signature(operator: Operator) -> tuple[object, ...]:
    """Returns what the variants that can share formulas have in common. Their defaults may differ."""
    schema = operator.schema
    arguments = [(argument.type, argument.name) for argument in schema.inputs if argument not in schema.options]
    results = [result.type for result in (*schema.returns, *schema.hidden_results())]
    return operator.namespace, schema.name.root, schema.name.dunder, len(schema.positional), arguments, results
