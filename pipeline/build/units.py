"""The targets that a run's inputs ask for, and all their units."""

from collections.abc import Iterable

from ..base import digest
from ..base.diagnostics import Problems
from ..link.plan import UnitName
from ..syntax.entries import EntryFile
from ..targets.select import choose_targets
from ..targets.target import AnyTarget
from ..targets.unit import Kind, Unit
from .identity import generator
from .inputs import Inputs
from .parse import split
from .settings import Settings


def name_of(unit: Unit) -> UnitName:
    return UnitName(unit.target, unit.name)


class Units:
    """Making this parses no operator, and renders nothing."""

    def __init__(self, files: list[EntryFile], inputs: Inputs, settings: Settings) -> None:
        #: What is wrong with the input files as a whole, rather than with one unit.
        self.problems = Problems(inputs.warnings)
        entries = split(files)
        salt = [("generator", generator().identity)]
        self.targets = choose_targets(inputs.files, entries, inputs.version, settings.emit, salt, self.problems)
        self.by_digest: dict[digest.Digest, Unit] = {}
        self._targets = {target.name: target for target in self.targets}
        self._by_name: dict[str, dict[str, Unit]] = {}
        for target in self.targets:
            self.by_digest.update({unit.digest: unit for unit in target.units})
            self._by_name[target.name] = {unit.name: unit for unit in target.units}

    def named(self, target: str, name: str) -> Unit:
        return self._by_name[target][name]

    def all_named(self, target: str, names: Iterable[str]) -> list[Unit]:
        by_name = self._by_name[target]
        return [by_name[name] for name in names]

    def target_of(self, unit: Unit) -> AnyTarget:
        return self._targets[unit.target]

    def families(self) -> list[Unit]:
        return [unit for unit in self.by_digest.values() if unit.kind is Kind.FAMILY]
