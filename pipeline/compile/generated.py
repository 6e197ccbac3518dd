"""The generated C++ as fragments with their facts, so that nothing in this package has to parse it."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..base.diagnostics import Problems
from ..base.forms import Fragment, Role
from ..build.run import Run
from ..link.assemble import assemble_fragments
from ..link.frames import Frame
from ..link.plan import PlannedOutput
from ..model.registration import IndexedFamily
from ..targets.unit import Kind, Unit
from ..targets.user_functions import UserFunction


class Section(NamedTuple):
    """A frame with the fragments that fill it. An output is one section, and a source of an overlay may be several."""

    frame: Frame
    #: The dispatch key that it registers kernels for, if any.
    key: str | None
    #: The fragments of each family, in order.
    fragments_by_unit: dict[Unit, list[Fragment]]

    def fragments(self) -> list[Fragment]:
        return [fragment for fragments in self.fragments_by_unit.values() for fragment in fragments]

    def content(self) -> bytes:
        return assemble_fragments(self.frame, self.fragments())


class GeneratedCode:
    """The outputs that a run's inputs give, whether or not they are written yet. Raises Failure for bad input."""

    def __init__(self, run: Run) -> None:
        self._linker = run.check()
        self._units = run.stages.units()
        self.out = Path(run.settings.out).resolve()
        self.targets = self._units.targets
        #: Every output, by its path in the output folder.
        self.outputs = self._linker.plan()
        #: The outputs that are C++ sources.
        self.sources = [output for path, output in self.outputs.items() if path.endswith(".cpp")]
        #: The sections of each source that is put together from fragments of outputs, and is no output itself.
        self.excerpts: dict[Path, list[Section]] = {}
        self._sections: dict[str, Section] = {}
        self._families: dict[Unit, IndexedFamily | None] = {}

    def family_units(self, output: PlannedOutput) -> list[Unit]:
        """Returns the units of the families that add to an output, in order."""
        return [unit for unit in self._linker.units_of(output) if unit.kind is Kind.FAMILY]

    def frame(self, output: PlannedOutput) -> Frame:
        return self._linker.frame(output)

    def section(self, output: PlannedOutput) -> Section:
        """Returns the whole of an output."""
        if output.path not in self._sections:
            self._sections[output.path] = self.section_of_families([output], output.units)
        return self._sections[output.path]

    def section_of_families(self, shards: list[PlannedOutput], families: Iterable[str]) -> Section:
        """Returns what the named families give to the outputs of one form, in one frame and in order of name."""
        wanted = set(families)
        narrowed = [shard._replace(units=sorted(wanted.intersection(shard.units))) for shard in shards]
        self._linker.load(narrowed)
        shard_of = {unit: shard for shard in narrowed for unit in self.family_units(shard)}
        fragments_by_unit = {}
        for unit in sorted(shard_of, key=lambda unit: unit.name):
            fragments_by_unit[unit] = self._linker.fragments(shard_of[unit], unit)
        return Section(self.frame(shards[0]), shards[0].form.key, fragments_by_unit)

    def sections_of_file(self, file: Path) -> list[Section]:
        """Returns the sections of an output or an excerpt. Any other file, such as one of the user's, has none."""
        if file.is_relative_to(self.out):
            output = self.outputs.get(str(file.relative_to(self.out)))
            if output is not None:
                return [self.section(output)]
        return self.excerpts.get(file, [])

    def family(self, unit: Unit) -> IndexedFamily | None:
        """Returns the model of a family, which is parsed again for this."""
        if unit not in self._families:
            self._families[unit] = self._units.target_of(unit).analyse(unit, Problems())
        return self._families[unit]

    def user_functions(self, unit: Unit) -> list[UserFunction]:
        """Returns the kernels and meta functions that a family's wrappers call."""
        family = self.family(unit)
        if family is None:
            return []
        return self._units.target_of(unit).user_functions(family)


def frame_text(frame: Frame) -> str:
    """Returns the text that every file of a form has, whichever families add to it."""
    return assemble_fragments(frame, []).decode()


def registered_labels(fragments: Iterable[Fragment]) -> list[str]:
    """Returns the labels of the operators for which the fragments register a kernel."""
    facts = [fragment.fact for fragment in fragments]
    return [fact.label for fact in facts if fact is not None and fact.role is Role.REGISTRATION]
