"""The tables in PyTorch's autograd generator that name ATen's operators with special treatment."""

from enum import StrEnum
from typing import NamedTuple

from ...base.locations import AUTOGRAD_TABLE_FILES
from ..operator import Operator, default_kernel_name


class Table(StrEnum):
    """The value is the table's name in the generator."""

    NEEDS_NO_DERIVATIVE = "DONT_REQUIRE_DERIVATIVE"
    DIFFERENTIABLE_IF_COMPLEX = "GRADIENT_IMPLEMENTED_FOR_COMPLEX"
    RESETS_GRAD_ACCUMULATOR = "RESET_GRAD_ACCUMULATOR"
    MAY_REPLACE_INPUTS = "DONT_ENFORCE_SAME_TENSOR_IMPL_OR_STORAGE"
    MAY_SHARE_RESULTS = "DONT_ENFORCE_TENSOR_IMPL_USE_COUNT"
    MAY_SHARE_STORAGE = "DONT_ENFORCE_STORAGE_IMPL_USE_COUNT"
    ROOT_VIEWS = "VIEW_FUNCTIONS"
    VIEWS = "RETURNS_VIEWS_OF_INPUT"
    VIEWS_OF_OTHER_METADATA = "VIEW_FUNCTIONS_WITH_METADATA_CHANGE"
    SHARES_STORAGE = "ALL_VIEW_FUNCTIONS"
    DIFFERENTIATED_BY_HAND = "MANUAL_AUTOGRAD"
    TRACED_BY_HAND = "MANUAL_TRACER"
    TRACED_IN_PARTS = "DONT_RECORD_TRACE"


_OF_KERNELS = (
    Table.NEEDS_NO_DERIVATIVE,
    Table.DIFFERENTIABLE_IF_COMPLEX,
    Table.RESETS_GRAD_ACCUMULATOR,
    Table.MAY_REPLACE_INPUTS,
    Table.MAY_SHARE_RESULTS,
    Table.MAY_SHARE_STORAGE,
)
_OF_VIEWS = (Table.ROOT_VIEWS, Table.VIEWS, Table.VIEWS_OF_OTHER_METADATA, Table.SHARES_STORAGE)
_OF_TRACING = (Table.DIFFERENTIATED_BY_HAND, Table.TRACED_BY_HAND, Table.TRACED_IN_PARTS)
#: The tables in each of the generator's files.
TABLE_FILES = dict(zip(AUTOGRAD_TABLE_FILES, (_OF_KERNELS, _OF_VIEWS, _OF_TRACING), strict=True))
#: The tables that spell an operator with its overload, as in `dequantize_self`.
TABLES_OF_OVERLOADS = (Table.MAY_SHARE_RESULTS, Table.MAY_SHARE_STORAGE)
#: The tables that name all the variants of an operator at once, by their root. The others name one function each.
_TABLES_OF_ROOTS = (
    Table.NEEDS_NO_DERIVATIVE,
    Table.DIFFERENTIABLE_IF_COMPLEX,
    Table.VIEWS,
    Table.SHARES_STORAGE,
    Table.TRACED_IN_PARTS,
)


class Row(NamedTuple):
    """One name in one table."""

    table: Table
    name: str


def tables_naming(operator: Operator, rows: tuple[Row, ...]) -> frozenset[Table]:
    """Returns the tables that name an operator, given their rows for its family."""
    return frozenset(table for table, name in rows if name == _spelling(operator, table))


def _spelling(operator: Operator, table: Table) -> str:
    name, function = operator.name, default_kernel_name(operator.schema)
    if table in TABLES_OF_OVERLOADS:
        return f"{function}_{name.overload}" if name.overload else function
    if table in _TABLES_OF_ROOTS:
        return name.root
    if table is Table.RESETS_GRAD_ACCUMULATOR:
        return name.base
    return function
