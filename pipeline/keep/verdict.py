"""Decides whether an object is still right, given how its generated headers have changed and what its source names."""

from collections.abc import Mapping

from ..base import digest
from ..system.files import read_if_present
from . import storage
from .summaries import Difference, Read, Usage


def find_difference(old_versions: Mapping[str, digest.Digest], read: Read = read_if_present) -> Difference:
    """`old_versions` has the object's version of each generated header that has changed or gone, by its real path.

    Most objects of a build ask the same question, so the answer is stored.
    """
    question = sorted((path, old, _version(read(path))) for path, old in old_versions.items())
    stored_path = storage.stored_path(question[0][0], f"{digest.of_text(repr(question))}.difference")
    if stored := storage.read_value(stored_path):
        difference = Difference(*stored)
        others = difference.consulted.keys() - old_versions.keys()
        if all(_version(read(path)) == difference.consulted[path] for path in others):
            return difference

    from .difference import difference_of

    difference = difference_of(old_versions, read)
    # A header may have been written again meanwhile.
    if all(difference.consulted.get(path, new) == new for path, _, new in question):
        storage.write_value(stored_path, tuple(difference))
    return difference


def reason_to_compile(difference: Difference, usage: Usage) -> str:
    """Returns "" if the object can be kept."""
    if difference.obstacle or usage.obstacle:
        return difference.obstacle or usage.obstacle
    for owner, name in sorted(difference.names):
        if f" {name} " in usage.names_by_owner.get(owner, usage.names):
            return f"it names '{name}', whose declaration changes"
    for word in sorted(difference.mentions):
        if not word.endswith("_API") and f" {word} " in usage.macros:
            return f"it has a macro '{word}', which is a word in a declaration that changes"
    kernels = usage.after(difference).kernels
    for word in difference.new_kernels:
        name, form, header = word.split("|")
        for rest in kernels.split(f" {name}|")[1:]:
            other_form, _, other_header = rest.partition(" ")[0].partition("|")
            if other_form != form and other_header != header:
                return f"two of its headers declare the kernel '{name}', and may be at odds"
    for path, first_moved in difference.first_moved_lines.items():
        if usage.last_numbered_lines.get(path, 0) >= first_moved:
            return f"it holds the number of a line of {path} that moves"
    return ""


def _version(content: bytes | None) -> digest.Digest:
    return "" if content is None else digest.of_bytes(content)
