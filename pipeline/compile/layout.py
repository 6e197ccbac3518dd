"""The build folder, and the names by which the compiler knows each file.

A compiler's arguments enter ccache's keys, and `__FILE__` enters objects. So the compiler runs in the build folder and
reaches everything else by a relative name: the output folder as `../..`, and torch, each of the user's sources and
each `-I` folder through a symbolic link. The links exist only while a build runs, as they may lead to a folder above.
"""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .plan import Plan, Unit
from .toolchain import Torch

_OUT = "../.."
_PATH_FLAG = re.compile(r"(-I|-isystem|-iquote|-idirafter|-include|-imacros|--sysroot=|@)(.*)", re.DOTALL)


class Layout:
    def __init__(self, plan: Plan, torch: Torch, user_flags: Sequence[str]) -> None:
        self.plan = plan
        self.folder = plan.folder
        self.links: dict[str, Path] = {}
        root = self._link("torch", torch.includes[0])
        self._torch = [
            word for path in torch.includes for word in ("-isystem", str(root / path.relative_to(torch.includes[0])))
        ]
        self._user_flags = list(self._relocate(user_flags))
        self.sources: dict[Unit, str] = {}
        self.objects: dict[Unit, str] = {}
        for unit in plan.units:
            if unit.source.is_relative_to(plan.out):
                self.sources[unit] = f"{_OUT}/{(unit.stand_in or unit.source).relative_to(plan.out)}"
            else:
                self.sources[unit] = str(self._link(unit.source.name, unit.source.parent) / unit.source.name)
            stem = unit.source.relative_to(plan.out) if self.sources[unit].startswith(_OUT) else unit.source.name
            self.objects[unit] = _unused(f"objects/{_plain(str(stem))}", [o[:-2] for o in self.objects.values()]) + ".o"

    def _link(self, name: str, target: Path) -> Path:
        link = _unused(f"links/{_plain(name)}", list(self.links))
        self.links[link] = target
        return Path(link)

    def _relocate(self, flags: Sequence[str]) -> Iterator[str]:
        """The user's flags, whose paths are relative to the current folder."""
        words = iter(flags)
        for word in words:
            found = _PATH_FLAG.fullmatch(word)
            if not found:
                yield word
                continue
            flag, path = found[1], Path(found[2] or next(words, "")).absolute()
            if flag in ("--sysroot=", "@"):
                yield f"{flag}{path}"
            elif flag not in ("-include", "-imacros"):
                yield from (flag, str(self._link("include", path)))
            elif path.exists():
                yield from (flag, str(self._link("include", path.parent) / path.name))
            else:
                yield from (flag, os.path.relpath(path))  # It is to be found on the include path.

    def flags(self, unit: Unit | None = None) -> list[str]:
        """The flags of a unit, or else of a prelude."""
        generated = ["-idirafter" if unit and unit.stock_headers else "-I", _OUT]
        flags = [*self.plan.flags, *generated, *self._torch, *self._user_flags, *(unit.flags if unit else ())]
        if any(re.fullmatch(r"-g(?!0).*", flag) for flag in flags):
            flags += [f"-fdebug-prefix-map={link}/={target}/" for link, target in self.links.items()]
        return flags

    def real(self, text: str) -> str:
        """`text`, with the compiler's names for files replaced by their real paths."""
        targets = {**self.links, _OUT: self.plan.out}
        names = "|".join(map(re.escape, targets))
        return re.sub(rf"(?<![\w./-])(?:\./)?({names})(?![\w.-])", lambda found: str(targets[found[1]]), text)

    @contextmanager
    def linked(self) -> Iterator[None]:
        links = self.folder / "links"
        shutil.rmtree(links, ignore_errors=True)
        try:
            links.mkdir()
            for link, target in self.links.items():
                (self.folder / link).symlink_to(target)
            yield
        finally:
            shutil.rmtree(links, ignore_errors=True)


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.]", "-", name).lstrip(".")[-150:]


def _unused(name: str, taken: Sequence[str]) -> str:
    return next(found for n in range(len(taken) + 1) if (found := f"{name}-{n}" if n else name) not in taken)


def write_if_changed(path: Path, text: str, mode: int = 0o666) -> None:
    data = os.fsencode(text)
    if path.is_file() and path.read_bytes() == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.new")
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, mode), "wb") as file:
        file.write(data)
    draft.replace(path)
