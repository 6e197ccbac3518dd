"""Compares the generated headers that an object was made from with those of today."""

import os
from collections.abc import Iterator, Mapping
from itertools import takewhile

from ..base import digest
from . import storage
from .declarations import INCLUDE, NAMESPACE, ONCE, TEXT, Declaration, Header
from .summaries import Difference, Read, kernel_word
from .versions import divided

_Item = tuple[str, str]


class _Obstacle(Exception):
    """The headers differ in more than declarations."""


def difference_of(old_versions: Mapping[str, digest.Digest], read: Read) -> Difference:
    """`old_versions` has the earlier version of each header that has changed or gone. `read` gives today's."""
    comparison = _Comparison(old_versions, read)
    try:
        comparison.compare_all()
    except _Obstacle as obstacle:
        return comparison.difference._replace(obstacle=str(obstacle))
    return comparison.difference


class _Comparison:
    """Gathers the difference, one header at a time."""

    def __init__(self, old_versions: Mapping[str, digest.Digest], read: Read) -> None:
        self._old_versions = old_versions
        self._read = read
        self._no_longer_included: set[str] = set()
        self.difference = Difference("", set(), set(), [], {}, [], [], {})

    def compare_all(self) -> None:
        for path in self._old_versions:
            new = self._new(path)
            if new is None:
                self.difference.gone.append(path)
            else:
                self._compare(path, self._old(path), new)
        for path in self.difference.gone:
            if path not in self._no_longer_included:
                raise _Obstacle(f"{path} has gone")
            # A source that includes it by itself has this word, and no longer compiles.
            self.difference.names.add(("", os.path.basename(path).removesuffix(".h")))

    def _new(self, path: str) -> Header | None:
        content = self._read(path)
        version = self.difference.consulted[path] = "" if content is None else digest.of_bytes(content)
        return None if content is None else divided(path, version, content)

    def _old(self, path: str) -> Header:
        header = divided(path, self._old_versions[path]) if path in self._old_versions else self._new(path)
        if header is None:
            raise _Obstacle(f"the earlier text of {path} is not known")
        return header

    def _compare(self, path: str, old: Header, new: Header) -> None:
        removed = {item for item in set(old.skeleton).difference(new.skeleton) if item[0] == INCLUDE}
        added = {item for item in set(new.skeleton).difference(old.skeleton) if item[0] == INCLUDE}
        if [item for item in old.skeleton if item not in removed] != [
            item for item in new.skeleton if item not in added
        ]:
            raise _Obstacle(f"{path} has changed in more than its declarations")
        self._no_longer_included.update(self._take_includes(path, old.skeleton, removed, is_old=True))
        self.difference.added.extend(self._take_includes(path, new.skeleton, added, is_old=False))

        common = {each.digest for each in old.declarations} & {each.digest for each in new.declarations}
        old_order, new_order = ([each.digest for each in it.declarations if each.digest in common] for it in (old, new))
        if old_order != new_order:
            raise _Obstacle(f"the declarations in {path} have changed their order")
        self._count_as_changed([each for each in old.declarations if each.digest not in common])
        self._count_as_changed([each for each in new.declarations if each.digest not in common], new_in=path)
        moved = [min(lines) for lines in zip(old.text_lines, new.text_lines, strict=True) if lines[0] != lines[1]]
        if moved:
            self.difference.first_moved_lines[path] = min(moved)

    def _count_as_changed(self, declarations: list[Declaration], new_in: str = "") -> None:
        for declaration in declarations:
            if new_in and declaration.kernel_form:
                self.difference.new_kernels.append(kernel_word(declaration.name, declaration.kernel_form, new_in))
            self.difference.names.add((declaration.owner, declaration.name))
            self.difference.mentions.update(declaration.mentions.split())

    def _take_includes(self, path: str, skeleton: list[_Item], lone: set[_Item], *, is_old: bool) -> Iterator[str]:
        """Counts the declarations behind the includes that only one version has. Yields the headers that hold them.

        Such an include must do nothing else that the includes beside it would not have done, in the same order.
        """
        for position, item in enumerate(skeleton):
            if item not in lone:
                continue
            headers: dict[str, Header] = {}
            effects = self._effects_of(item, path, headers, is_old=is_old)
            earlier, later = (
                (other for other in takewhile(lambda other: other[0] == INCLUDE, side) if other not in lone)
                for side in (reversed(skeleton[:position]), skeleton[position + 1 :])
            )
            while effects and (neighbour := next(earlier, None)):
                done = self._effects_of(neighbour, path, {}, is_old=False)
                effects = [effect for effect in effects if effect not in done]
            following = next(later, None) if effects else None
            if effects and (
                not following or effects != self._effects_of(following, path, {}, is_old=False)[: len(effects)]
            ):
                raise _Obstacle(
                    f"{path} {'no longer' if is_old else 'now'} includes {item[1]}, which brings more with it"
                )
            for included, header in headers.items():
                self._count_as_changed(header.declarations, new_in="" if is_old else included)
            yield from headers

    def _effects_of(self, include: _Item, includer: str, headers: dict[str, Header], *, is_old: bool) -> list[_Item]:
        """Returns the namespaces that an include opens and the other headers that it includes, in order.

        It looks into the generated headers that have only declarations besides those, and adds them to `headers`.
        """
        path = self._find(include[1], includer, is_old=is_old)
        if path is None:
            return [include]
        if path in headers:
            return []
        header = self._old(path) if is_old else self._new(path)
        if header is None or header.skeleton[:1] != [(ONCE, "")] or any(kind == TEXT for kind, _ in header.skeleton):
            return [include]
        headers[path] = header
        effects = []
        for item in header.skeleton[1:]:
            effects += [item] if item[0] == NAMESPACE else self._effects_of(item, path, headers, is_old=is_old)
        return list(dict.fromkeys(effects))

    def _find(self, spelling: str, includer: str, *, is_old: bool) -> str | None:
        """Generated headers name each other from a folder above them, which is on the include path."""
        folder = os.path.dirname(includer)
        while folder != "/":
            path = storage.generated_header(f"{folder}/{spelling}")
            if path and ((is_old and path in self._old_versions) or self._read(path) is not None):
                return path
            folder = os.path.dirname(folder)
        return None
