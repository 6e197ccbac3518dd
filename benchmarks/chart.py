"""Draws times as horizontal bars, on a linear scale, in SVG."""

from __future__ import annotations

from html import escape

# All of these are pixels.
_LABEL_WIDTH = 330
_BAR_WIDTH = 380
_NOTE_WIDTH = 70
_ROW_HEIGHT = 28
_TITLE_HEIGHT = 38
_BOTTOM_MARGIN = 12

_GREY = "#8c959f"
_BLUE = "#1f6feb"


def chart(times: list[tuple[str, float]]) -> str:
    """Returns the picture of labelled seconds. The first is the baseline, whose bar has the full width."""
    (baseline_label, baseline), *others = times
    width = _LABEL_WIDTH + _BAR_WIDTH + _NOTE_WIDTH
    height = _TITLE_HEIGHT + _ROW_HEIGHT * len(times) + _BOTTOM_MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" '
        'font-size="13">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        '<text x="12" y="22" font-weight="bold">Seconds to generate ATen (shorter is better)</text>',
        *_bar(0, baseline_label, _BAR_WIDTH, _GREY, f"{baseline:.1f} s"),
    ]
    for row, (label, seconds) in enumerate(others, start=1):
        length = max(1.0, _BAR_WIDTH * seconds / baseline)
        lines += _bar(row, label, length, _BLUE, f"{seconds:.2f} s, {baseline / seconds:.0f}x faster")
    return "\n".join([*lines, "</svg>\n"])


def _bar(row: int, label: str, length: float, colour: str, note: str) -> list[str]:
    top = _TITLE_HEIGHT + _ROW_HEIGHT * row
    return [
        f'<text x="{_LABEL_WIDTH - 10}" y="{top + 14}" text-anchor="end">{escape(label)}</text>',
        f'<rect x="{_LABEL_WIDTH}" y="{top}" width="{length:.1f}" height="19" fill="{colour}"/>',
        f'<text x="{_LABEL_WIDTH + length + 7:.1f}" y="{top + 14}">{note}</text>',
    ]
