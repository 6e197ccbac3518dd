"""Small pieces of English that messages and reports share."""

from collections.abc import Sequence

_MOST_NAMED = 3


def counted(number: int, singular: str, plural: str | None = None) -> str:
    """Returns the number with its noun, such as "1 file" or "2 files"."""
    if number == 1:
        return f"1 {singular}"
    return f"{number} {plural or singular + 's'}"


def first_few(items: Sequence[str], separator: str) -> str:
    """Names the first few items, and counts the rest."""
    text = separator.join(items[:_MOST_NAMED])
    if len(items) > _MOST_NAMED:
        text += f"{separator}and {len(items) - _MOST_NAMED} more"
    return text
