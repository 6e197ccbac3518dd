"""Reads tags.yaml, which gives the names that `tags:` may use."""

from ..base.diagnostics import Problems
from ..model.names import IDENTIFIER
from ..syntax.nodes import Fields, Mapping, Node, Scalar, Sequence, as_list, describe
from ..syntax.text import decode
from ..syntax.yaml_loader import load


def read_tags(path: str, data: bytes) -> list[str]:
    """Returns the sorted names of the tags. Raises Failure with all the file's errors."""
    problems = Problems()
    names = set()
    for item in as_list(load(path, decode(path, data)), "the top level of the tags file", problems):
        if name := _read_tag(item, problems):
            names.add(name.text)
    problems.raise_errors()
    return sorted(names)


def _read_tag(item: Node, problems: Problems) -> Scalar | None:
    if not isinstance(item, Mapping):
        problems.error(f"each tag must be a mapping with 'tag' and 'desc', but this is {describe(item)}", item.place)
        return None
    # Fields other than `tag` and `desc` are the user's own notes, so none is unknown.
    fields = Fields(item, {name.text for name, _ in item.pairs if isinstance(name, Scalar)}, problems)
    if fields.get("tag") is None:
        problems.error("this entry has no 'tag' field", item.place, "add 'tag: name'")
    name = fields.text("tag")
    if name is None:
        return None
    if not IDENTIFIER.fullmatch(name.text):
        problems.error(f"the tag {describe(name)} is not an identifier", name.place)
    elif _is_empty(fields.get("desc")):
        problems.error(f"the tag '{name.text}' has no description", name.place, "add 'desc: what it means'")
    return name


def _is_empty(node: Node | None) -> bool:
    if isinstance(node, Scalar):
        return not node.text
    if isinstance(node, Sequence):
        return not node.items
    return node is None or not node.pairs
