"""tags.yaml: the names that `tags:` may use."""

from __future__ import annotations

import re

from ..base.diagnostics import Problems
from ..syntax.nodes import Fields, Mapping, Scalar, as_list, describe
from ..syntax.text import decode
from ..syntax.yaml_loader import load


def read_tags(path: str, data: bytes) -> list[str]:
    problems = Problems()
    names = set()
    for item in as_list(load(path, decode(path, data)), "the top level of the tags file", problems):
        if not isinstance(item, Mapping):
            problems.error(
                f"each tag must be a mapping with 'tag' and 'desc', but this is {describe(item)}", item.place
            )
            continue
        # Other fields are the user's own notes.
        fields = Fields(item, {key.text for key, _ in item.pairs if isinstance(key, Scalar)}, problems)
        if fields.get("tag") is None:
            problems.error("this entry has no 'tag' field", item.place, "add 'tag: name'")
        elif name := fields.text("tag"):
            if not re.fullmatch(r"[A-Za-z_]\w*", name.text, re.A):
                problems.error(f"the tag {describe(name)} is not an identifier", name.place)
            elif (description := fields.get("desc")) is None or not description[0]:
                problems.error(f"the tag '{name.text}' has no description", name.place, "add 'desc: what it means'")
            names.add(name.text)
    problems.raise_errors()
    return sorted(names)
