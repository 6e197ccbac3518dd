"""Prints figures as Markdown tables, each row as soon as it is measured."""

from __future__ import annotations

from collections.abc import Iterable

from .measuring import Comparison, Row


def print_rows(title: str, rows: Iterable[Row]) -> None:
    _print_heading(title, "Measured", "Ratio", "Floor")
    for row in rows:
        bound = ""
        if row.at_most:
            bound = _bound("at most", row.floor, is_met=row.met)
        elif row.floor > 1:
            bound = _bound("at least", row.floor, is_met=row.met)
        _print_cells(row.case, row.measured, _ratio(row.ratio), bound)


def print_comparisons(title: str, other: str, comparisons: Iterable[Comparison], *, with_floors: bool) -> None:
    """`other` names what opforge is compared with."""
    heading = [title, "opforge", other, f"Ratio: {other} / opforge"]
    if with_floors:
        heading.append("Floor")
    _print_heading(*heading)
    for comparison in comparisons:
        cells = [comparison.case, comparison.ours, comparison.theirs, _ratio(comparison.ratio)]
        if comparison.floor is not None:
            cells.append(_bound("at least", comparison.floor, is_met=comparison.ratio >= comparison.floor))
        _print_cells(*cells)


def _print_heading(*cells: str) -> None:
    print()
    _print_cells(*cells)
    print("|---" * len(cells) + "|", flush=True)


def _print_cells(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def _ratio(ratio: float) -> str:
    if ratio >= 30:
        return f"{ratio:.0f}x"
    if ratio >= 3:
        return f"{ratio:.1f}x"
    return f"{ratio:.2f}x"


def _bound(direction: str, floor: float, *, is_met: bool) -> str:
    bound = f"{direction} {floor:g}x"
    return bound if is_met else f"{bound}: **short**"
