"""A compiler's depfile: a rule of Make, in which a backslash escapes a space or `#`, and a `$` is doubled."""

import os
import re
from collections.abc import Iterable


def read_depfile(path: str | os.PathLike[str]) -> list[str]:
    """Returns the prerequisites of the first rule."""
    with open(path, "rb") as file:
        first_rule, _, _ = os.fsdecode(file.read()).replace("\\\n", " ").partition("\n")
    _, _, prerequisites = first_rule.partition(": ")
    words = re.findall(r"(?:\\ |[^ \t])+", prerequisites)
    return [re.sub(r"\\(?=[ #])|\$(?=\$)", "", word) if "\\" in word or "$" in word else word for word in words]


def write_depfile(
    path: str | os.PathLike[str], target: str, prerequisites: Iterable[str], *, phony_rules: bool = False
) -> None:
    """`target` is escaped already. With `phony_rules`, each prerequisite but the first gets an empty rule."""
    names = escaped("\n".join(prerequisites))
    text = f"{target}: " + names.replace("\n", " \\\n ") + "\n"
    if phony_rules:
        text += "".join(f"{name}:\n" for name in names.split("\n")[1:])
    with open(path, "wb") as file:
        file.write(os.fsencode(text))


def escaped(name: str) -> str:
    return name.replace(" ", "\\ ").replace("#", "\\#").replace("$", "$$")
