"""Small pieces of English that messages and reports share."""


def counted(number: int, singular: str, plural: str | None = None) -> str:
    """Returns the number with its noun, such as "1 file" or "2 files"."""
    if number == 1:
        return f"1 {singular}"
    return f"{number} {plural or singular + 's'}"
