"""The names of backward nodes, which users see as `grad_fn`: `SumBackward1` is the second entry for `sum`."""

from collections import Counter
from collections.abc import Iterable

from .formulas import DEFAULT, Formulas


def node_stem(base: str) -> str:
    """Returns the name without its number. Operators of different families, such as `conv` and `_conv`, share one."""
    return f"{base.title().replace('_', '')}Backward".replace("ForwardBackward", "Backward")


def number_nodes(in_file_order: Iterable[Formulas]) -> dict[Formulas, str]:
    """Returns the name of the node of those that have one. No entry that shares a stem with another may be missing."""
    counts: Counter[str] = Counter()
    names = {}
    for formulas in in_file_order:
        if formulas.reverse:
            stem = node_stem(formulas.schema.name.base)
            if formulas.key != DEFAULT:
                stem += formulas.key
            names[formulas] = f"{stem}{counts[stem]}"
            counts[stem] += 1
    return names
