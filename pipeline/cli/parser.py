"""argparse, with the shared options and our form of error."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from functools import partial
from typing import NoReturn

from ..base.diagnostics import Diagnostic, UsageError, nearest
from ..build.settings import OPTIONS, Settings
from . import COMMANDS
from .configuration import resolve


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, *groups: str) -> None:
        """`groups` names the groups of shared options that the command takes."""
        # A fixed width spares argparse an import of shutil.
        formatter = partial(argparse.HelpFormatter, width=100, max_help_position=30)
        purpose = COMMANDS[command.split()[0]]
        super().__init__(f"opforge {command}", description=purpose, allow_abbrev=False, formatter_class=formatter)
        self._shared = [option for option in OPTIONS if option.group in groups]
        for name, kind, _, help, value in self._shared:
            if kind == "flag":
                self.add_argument(f"--{name}", dest=name, action="store_true", default=None, help=help)
            elif name in ("ops", "backend") or kind == "words":
                self.add_argument(f"--{name}", dest=name, action="append", metavar=value, help=help)
            elif kind == "paths":
                self.add_argument(f"--{name}", dest=name, action="extend", nargs="+", metavar=value, help=help)
            else:
                self.add_argument(f"--{name}", dest=name, metavar=value, help=help)

    def error(self, message: str) -> NoReturn:
        raise UsageError(Diagnostic(message, None, f"see {self.prog} --help"))

    def read(self, arguments: Sequence[str]) -> argparse.Namespace:
        values, unknown = self.parse_known_args(arguments)
        if unknown:
            word = next((word for word in unknown if word.startswith("-")), unknown[0]).partition("=")[0]
            fix = nearest(word, self._option_string_actions, f"see {self.prog} --help")
            raise UsageError(
                Diagnostic(f"unknown {'option' if word.startswith('-') else 'argument'} '{word}'", None, fix)
            )
        return values

    def settings(self, values: argparse.Namespace, needs_inputs: bool = True) -> Settings:
        given = {option.name: getattr(values, option.name) for option in self._shared}
        return resolve({name: value for name, value in given.items() if value is not None}, needs_inputs=needs_inputs)


def read_settings(command: str, arguments: Sequence[str], *groups: str, needs_inputs: bool = True) -> Settings:
    """For a command that has only shared options."""
    parser = Parser(command, *groups)
    return parser.settings(parser.read(arguments), needs_inputs)
