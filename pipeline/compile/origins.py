"""Which families each generated source comes from, so that a compiler's message can lead back to the YAML."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..base.diagnostics import Diagnostic, Place, Problems
from ..build.run import Build
from ..link.plan import Planned
from ..model.operator import Family, Operator
from ..store.record import Record


class Share(NamedTuple):
    """One family's part of one output."""

    output: Planned
    record: Record

    @property
    def text(self) -> str:
        return b"".join(self.record.piece(self.output.path)[1::2]).decode()


class Origins:
    def __init__(self, build: Build, out: Path) -> None:
        self.index, self.out = build.index(), out
        #: The files that are put together from outputs, and are not outputs themselves.
        self.extracts: dict[Path, list[Share]] = {}

    def family_name(self, share: Share) -> str:
        return self.index.sources[share.record.key].name

    def family(self, share: Share) -> Family | None:
        source = self.index.sources[share.record.key]
        return source.target.analyse(source, Problems())

    def loaded(self, shares: Iterable[Share]) -> list[Share]:
        shares = list(shares)
        self.index.load(share.output for share in shares)
        return shares

    def shares(self, file: Path) -> list[Share]:
        output = self.index.plan.outputs.get(str(file.relative_to(self.out))) if file.is_relative_to(self.out) else None
        return (
            self.loaded(Share(output, record) for record in output.records) if output else self.extracts.get(file, [])
        )

    def explain(self, source: Path, printed: str) -> Diagnostic:
        """A compiler's error, whole, with the entries that gave the generated lines that it names."""
        related: dict[Place, str] = {}
        # A line that only includes the failing file says nothing about the failure.
        mentions = rf"^({re.escape(str(self.out))}/[^:\n]+):(\d+):\d+: +(?!warning)"
        for name, line in list(dict.fromkeys(re.findall(mentions, printed, re.MULTILINE)))[:20]:
            if len(related) < 3 and (operator := self._operator_at(Path(name), int(line))):
                where = f"{Path(name).relative_to(self.out)}:{line}"
                related.setdefault(operator.place, f"{where} was generated from '{operator.label}'")
        return Diagnostic(f"{source} did not compile\n{printed.rstrip()}", related=tuple(related.items()))

    def _operator_at(self, file: Path, number: int) -> Operator | None:
        texts = {share: share.text for share in self.shares(file)}
        if not texts:
            return None
        above = [line.strip() for line in file.read_text("utf-8", "replace").split("\n")[:number]][::-1]
        for line in above[:40]:
            owners = [share for share, text in texts.items() if line in text]
            if not owners:
                return None  # It is a line of the frame.
            if len(owners) == 1 and (family := self.family(owners[0])) and family.operators:
                return next(_named_in(above[:40], family), family.operators[0])
        return None


def _named_in(lines: list[str], family: Family) -> Iterator[Operator]:
    names = {k.name: o for o in family.operators for key in family.indices if (k := family.kernel(o, key))}
    names |= {operator.name.flat: operator for operator in family.operators}
    for line in lines:
        for name in sorted(names, key=len, reverse=True):
            if re.search(rf"(?<![A-Za-z0-9]){re.escape(name)}\b", line):
                yield names[name]
