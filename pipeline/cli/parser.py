"""argparse, with the shared options and our form of error."""

import argparse
from collections.abc import Sequence
from functools import partial
from typing import NoReturn

from ..base.diagnostics import Diagnostic, UsageError, nearest
from ..build.run import Run
from ..build.settings import Settings
from ..system.recorder import Recorder
from .commands import COMMANDS
from .options import FLAG, PATHS, WORDS, Option
from .report import show_progress
from .resolve import resolve


class Parser(argparse.ArgumentParser):
    """The parser of one command, which takes the given groups of shared options and may add its own."""

    def __init__(self, command: str, *groups: Sequence[Option]) -> None:
        # With a fixed width argparse does not import shutil to ask for the terminal's.
        formatter = partial(argparse.HelpFormatter, width=100, max_help_position=30)
        super().__init__(
            f"opforge {command}", description=COMMANDS[command], allow_abbrev=False, formatter_class=formatter
        )
        self._shared = [option for group in groups for option in group]
        for option in self._shared:
            self._add_shared(option)

    def _add_shared(self, option: Option) -> None:
        add = partial(self.add_argument, f"--{option.name}", dest=option.name, help=option.help)
        if option.kind is FLAG:
            # The default tells a flag that was left out from one that is false, so that the configuration can set it.
            add(action="store_true", default=None)
        elif option.takes_many:
            add(action="extend", nargs="+", metavar=option.metavar)
        elif option.kind in (PATHS, WORDS):
            add(action="append", metavar=option.metavar)
        else:
            add(metavar=option.metavar)

    def error(self, message: str) -> NoReturn:
        raise UsageError(Diagnostic(message, None, f"see {self.prog} --help"))

    def read(self, arguments: Sequence[str]) -> argparse.Namespace:
        """Parses the arguments. An unknown one gets the nearest option as its fix."""
        values, unknown = self.parse_known_args(arguments)
        if not unknown:
            return values
        options = [word for word in unknown if word.startswith("-")]
        what, word = ("option", options[0]) if options else ("argument", unknown[0])
        name = word.partition("=")[0]
        fix = nearest(name, self._option_string_actions, f"see {self.prog} --help")
        raise UsageError(Diagnostic(f"unknown {what} '{name}'", None, fix))

    def settings(self, values: argparse.Namespace, recorder: Recorder, *, needs_inputs: bool = True) -> Settings:
        """Returns the settings from the shared options and the configuration file, which `recorder` reads."""
        given = {option.name: getattr(values, option.name) for option in self._shared}
        given = {name: value for name, value in given.items() if value is not None}
        return resolve(given, recorder, needs_inputs=needs_inputs)

    def start_run(self, values: argparse.Namespace, *, needs_inputs: bool = True) -> Run:
        recorder = Recorder()
        return Run(self.settings(values, recorder, needs_inputs=needs_inputs), recorder, show_progress)
