"""Draws the task graph as one self-contained SVG.

The graph is a chain that fans out once, so it needs no layout tool. A task of the chain is a large box, and the emit
tasks are a column of rows:

                            +-> [row] -+
    [box] -> [box] -> [box] +-> [row] -+-> [box] -> [box]
                            +-> [row] -+

All lengths are in pixels, and y grows downwards.
"""

from html import escape
from typing import NamedTuple

from .graph import Graph, Task, duration

_MARGIN = 24
#: The height of the title and the legend, below which the tasks begin.
_HEADING_HEIGHT = 116
_PADDING = 10

_BOX_WIDTH = 156
_BOX_HEIGHT = 74
_BOX_GAP = 28
_BOX_STRIDE = _BOX_WIDTH + _BOX_GAP

_ROW_HEIGHT = 24
_ROW_STRIDE = 29
#: The width on each side of the rows in which the arrows fan out or in.
_FAN_WIDTH = 64
#: A generous width for one character of a task's name.
_CHARACTER_WIDTH = 8

_LEGEND_STRIDE = 112
_LEGEND_SAMPLE_WIDTH = 22

_TEXT_COLOUR = "#1f2933"
_FONTS = "Helvetica, Arial, DejaVu Sans, sans-serif"
_BOLD = 'font-weight="bold"'
_RIGHT_ALIGNED = 'text-anchor="end"'


class _Style(NamedTuple):
    """The look of a task in one state."""

    fill: str
    #: The outline's SVG attributes. Outlines differ in more than hue, for print and for colour-blind readers.
    outline: str
    text_colour: str


_STYLES = {
    "rebuilt": _Style("#ffe9c7", 'stroke="#c2610a" stroke-width="1.6"', "#3d2200"),
    "unchanged": _Style("#f3f5f7", 'stroke="#b4bcc5"', "#4f5964"),
    "not run": _Style("#ffffff", 'stroke="#b4bcc5" stroke-dasharray="4 3"', "#6b7580"),
}


def svg(graph: Graph) -> str:
    """Returns the text of the SVG file."""
    return _Picture(graph).draw()


class _Picture:
    """Places the tasks of one graph. Each drawing method returns lines of SVG."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        row_widths = [len(task.name + task.detail) * _CHARACTER_WIDTH + 70 for task in graph.emit]
        tasks_height = max(len(graph.emit) * _ROW_STRIDE, _BOX_HEIGHT)

        self._chain_y = _HEADING_HEIGHT + tasks_height / 2
        self._row_width = max(row_widths, default=200)
        self._rows_left = _MARGIN + _chain_width(graph.before) + _FAN_WIDTH
        self._rows_right = self._rows_left + self._row_width
        #: The left edge of the boxes that follow the rows.
        self._after_left = self._rows_right + _FAN_WIDTH
        self._width = self._after_left + _chain_width(graph.after) + _MARGIN
        self._height = _HEADING_HEIGHT + tasks_height + _MARGIN

        times = [graph.emit_seconds] + [task.seconds for task in graph.before + graph.after]
        #: The time that fills a bar. It is never zero, as it divides the others.
        self._longest_seconds = max([1e-9] + [seconds for seconds in times if seconds is not None])

    def draw(self) -> str:
        size = f'width="{self._width}" height="{self._height}"'
        view = f'viewBox="0 0 {self._width} {self._height}"'
        lines = [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} {view} font-family="{_FONTS}">',
            f'<rect {size} fill="#ffffff"/>',
            _text(_MARGIN, 38, "opforge: the task graph", size=20, attributes=_BOLD),
            _text(_MARGIN, 60, self._graph.title, colour="#4f5964", size=13),
            *_legend(),
            *self._emit_total(),
            *self._emit_rows(),
            *self._chain(self._graph.before, _MARGIN),
            *self._chain(self._graph.after, self._after_left),
            "</svg>",
        ]
        return "\n".join(lines)

    def _emit_total(self) -> list[str]:
        """Draws the time of all the emit tasks, above their rows."""
        seconds = self._graph.emit_seconds
        if seconds is None:
            return []
        baseline = _HEADING_HEIGHT - 18
        return [
            _text(self._rows_left, baseline, "emit", size=14, attributes=_BOLD),
            _text(self._rows_left + 44, baseline, f"{duration(seconds)} in all"),
            _time_bar(self._rows_left, baseline + 6, self._bar_length(seconds)),
        ]

    def _emit_rows(self) -> list[str]:
        plain_arrows: list[str] = []
        highlighted_arrows: list[str] = []
        rows = []
        middle_number = (len(self._graph.emit) - 1) / 2
        for number, task in enumerate(self._graph.emit):
            y = self._chain_y + (number - middle_number) * _ROW_STRIDE
            rebuilt = task.state == "rebuilt"
            arrows = highlighted_arrows if rebuilt else plain_arrows
            arrows.append(_arrow(self._rows_left - _FAN_WIDTH, self._chain_y, self._rows_left, y, highlighted=rebuilt))
            arrows.append(_arrow(self._rows_right, y, self._after_left, self._chain_y, highlighted=rebuilt))
            rows += self._row(task, y)
        # The arrows of rebuilt tasks are drawn after the others, to lie on top.
        return plain_arrows + highlighted_arrows + rows

    def _row(self, task: Task, middle_y: float) -> list[str]:
        colour = _STYLES[task.state].text_colour
        weight = _BOLD if task.state == "rebuilt" else ""
        detail = task.detail
        if task.seconds is not None:
            detail += f", {duration(task.seconds)}"
        baseline = middle_y + 4
        return [
            _open_group(task),
            _rectangle(self._rows_left, middle_y - _ROW_HEIGHT / 2, self._row_width, _ROW_HEIGHT, task.state),
            _text(self._rows_left + _PADDING, baseline, task.name, colour=colour, attributes=weight),
            _text(self._rows_right - _PADDING, baseline, detail, colour=colour, attributes=_RIGHT_ALIGNED) + "</g>",
        ]

    def _chain(self, tasks: list[Task], left: int) -> list[str]:
        """Draws the tasks as boxes from left to right, with an arrow between each two."""
        lines = []
        for number, task in enumerate(tasks):
            x = left + number * _BOX_STRIDE
            if number > 0:
                lines.append(_arrow(x - _BOX_GAP, self._chain_y, x, self._chain_y, highlighted=task.state == "rebuilt"))
            lines += self._box(task, x)
        return lines

    def _box(self, task: Task, left: int) -> list[str]:
        top = self._chain_y - _BOX_HEIGHT / 2
        text_left = left + _PADDING
        text_right = left + _BOX_WIDTH - _PADDING
        colour = _STYLES[task.state].text_colour
        detail = task.detail if task.detail else task.state
        lines = [
            _open_group(task) + _rectangle(left, top, _BOX_WIDTH, _BOX_HEIGHT, task.state),
            _text(text_left, top + 22, task.name, colour=colour, size=14, attributes=_BOLD),
            _text(text_left, top + 43, detail, colour=colour),
        ]
        if task.seconds is not None:
            lines.append(_text(text_right, top + 22, duration(task.seconds), colour=colour, attributes=_RIGHT_ALIGNED))
            lines.append(_time_bar(text_left, top + 56, self._bar_length(task.seconds)))
        lines.append("</g>")
        return lines

    def _bar_length(self, seconds: float) -> int:
        """Returns a length in proportion to the time, and long enough to be seen."""
        full_length = _BOX_WIDTH - 2 * _PADDING
        return max(2, round(full_length * seconds / self._longest_seconds))


def _chain_width(tasks: list[Task]) -> int:
    return len(tasks) * _BOX_STRIDE - _BOX_GAP


def _legend() -> list[str]:
    lines = []
    x = _MARGIN
    label_offset = _LEGEND_SAMPLE_WIDTH + 7
    for state in _STYLES:
        lines.append(_rectangle(x, 76, _LEGEND_SAMPLE_WIDTH, 14, state))
        lines.append(_text(x + label_offset, 87, state))
        x += _LEGEND_STRIDE
    lines.append(_time_bar(x, 80, _LEGEND_SAMPLE_WIDTH))
    lines.append(_text(x + label_offset, 87, "time"))
    return lines


def _open_group(task: Task) -> str:
    """Opens the group of a task's shapes. A browser shows the group's title as a tooltip."""
    return f"<g><title>{escape(task.name)}: {task.state}</title>"


def _text(x: float, y: float, text: str, *, colour: str = _TEXT_COLOUR, size: int = 12, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" fill="{colour}" font-size="{size}" {attributes}>{escape(text)}</text>'


def _rectangle(x: float, y: float, width: float, height: float, state: str) -> str:
    style = _STYLES[state]
    return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="5" fill="{style.fill}" {style.outline}/>'


def _time_bar(x: float, y: float, length: int) -> str:
    return f'<rect x="{x}" y="{y}" width="{length}" height="7" rx="2" fill="#3b6ea5"/>'


def _arrow(from_x: float, from_y: float, to_x: float, to_y: float, *, highlighted: bool) -> str:
    """Draws a curve that starts and ends level, with its head pointing right."""
    colour = "#c2610a" if highlighted else "#c3cad1"
    thickness = 1.6 if highlighted else 1
    middle_x = (from_x + to_x) / 2
    curve = f"M{from_x} {from_y} C{middle_x} {from_y} {middle_x} {to_y} {to_x - 6} {to_y}"
    head = f'<path d="M{to_x} {to_y} l-7 -3.5 v7 z" fill="{colour}"/>'
    return f'<path d="{curve}" fill="none" stroke="{colour}" stroke-width="{thickness}"/>{head}'
