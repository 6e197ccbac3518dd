"""The targets that a run's inputs ask for."""

from __future__ import annotations

from ..base.diagnostics import Place
from ..build.inputs import Inputs
from ..profiles.profile import load_profile
from ..read.tags import read_tags
from ..syntax.entries import Entry, EntryFile
from .tables import TableTarget
from .target import Target


class Sources:
    """The inputs, split into entries. It outlives a restart, since it remembers which files must be parsed whole."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self._files: dict[str, EntryFile] = {}

    def entries(self, path: str) -> list[Entry]:
        if path not in self._files:
            self._files[path] = EntryFile(path, self.inputs.files[path])
        if not (entries := self._files[path].entries()):
            self.inputs.warnings.warning("this file holds no operators", Place(path))
        return entries

    def targets(self) -> list[Target]:
        inputs, settings = self.inputs, self.inputs.settings
        tags = read_tags(inputs.tags, inputs.files[inputs.tags]) if inputs.tags else load_profile(inputs.version).tags
        if settings.generates_aten:
            return [TableTarget(self.entries(inputs.operators), inputs, tags)]
        libraries: dict[str, list[Entry]] = {}
        for path in settings.ops:
            for entry in self.entries(path):
                libraries.setdefault(entry.name.rpartition("::")[0], []).append(entry)
        targets: list[Target] = [TableTarget(libraries[name], inputs, tags, name) for name in sorted(libraries)]
        if settings.backends:
            from .backend import backend_targets

            targets += backend_targets(self.entries(inputs.operators), inputs, tags)
        return targets
