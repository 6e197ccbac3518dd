"""Chooses the preludes that are worth precompiling, and precompiles each when a compiler first needs it.

A precompiled header is only a shortcut. It enters no key, so a build that finds every object in the cache makes none.
"""

import re
import threading
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from ..system.files import write_if_changed
from .commands import Command, Commands
from .compilation import PRECOMPILED, Compilation, Outcome, Result, Shortcut
from .job import CompileJob
from .receipts import Receipts
from .toolchain import Compiler, digest_of_words

#: A precompiled header takes about 250 MB, so only this many are kept.
_MOST_HEADERS = 4
#: g++ takes three times as long to precompile headers as to read them. That pays for a prelude of this many sources.
_ENOUGH_SOURCES = 4
#: A build of so few sources is probably of those that are being edited, and that will be compiled again.
_FEW_SOURCES = 3
#: With one of these, something else comes before a source's first line, or its headers are found in another way.
_FLAG_AGAINST_PRELUDES = re.compile(r"(^|,)--?(include|imacros|iquote|I-$)")
#: Collecting garbage costs g++ a tenth of its time, and saves little: a file needs about 500 MB.
_NO_GARBAGE_COLLECTION = ("--param", "ggc-min-heapsize=786432")


class PrecompiledHeaders:
    """The precompiled headers of one build. Several threads may call `shortcut_for` at once."""

    def __init__(
        self,
        job: CompileJob,
        compiler: Compiler,
        commands: Commands,
        receipts: Receipts,
        compilation: Compilation,
        preludes: Mapping[Command, str],
    ) -> None:
        """`preludes` has the prelude of each C++ source that is to be compiled, which may be empty."""
        self._job = job
        self._compiler = compiler
        self._commands = commands
        self._receipts = receipts
        self._compilation = compilation
        self._folder = job.folder / PRECOMPILED
        self._tuning = () if compiler.is_clang else _NO_GARBAGE_COLLECTION
        self._preludes = preludes
        self._headers = self._choose()
        self._turn = threading.Lock()
        self._begun: set[Command] = set()
        #: The result of each header that was needed.
        self.results: dict[Command, Result] = {}

    def shortcut_for(self, command: Command, *, may_precompile: bool) -> Shortcut:
        """No source waits while another precompiles its header, since reading the headers takes less time than that."""
        if command not in self._preludes or self._job.launcher:
            return Shortcut()  # A launcher's other machines cannot use a precompiled header.
        header = self._headers.get(command)
        if header is not None:
            self._find(header, self._preludes[command], may_precompile=may_precompile)
        if header not in self.results or self.results[header].outcome is Outcome.FAILED:
            return Shortcut(self._tuning)
        # g++ finds the precompiled header beside its source.
        flags = ("-include-pch", header.output) if self._compiler.is_clang else ("-include", header.source)
        return Shortcut((*self._tuning, *flags), self.results[header].inputs)

    def remove_least_recently_used(self) -> None:
        sources = sorted(self._folder.glob("*.h"), key=lambda path: path.stat().st_mtime_ns)
        for source in sources[:-_MOST_HEADERS]:
            for path in self._folder.glob(f"{source.name}*"):
                path.unlink()

    def _choose(self) -> dict[Command, Command]:
        """Returns the command of the header that each source is to use."""
        wishes = {}
        for command, prelude in self._preludes.items():
            if prelude and not any(map(_FLAG_AGAINST_PRELUDES.search, command.driver.user_flags)):
                wishes[command] = self._header_command(command, prelude)
        chosen = []
        for header, count in Counter(wishes.values()).most_common():
            if count >= _ENOUGH_SOURCES or self._suits_few_sources(header):
                chosen.append(header)
        return {command: header for command, header in wishes.items() if header in chosen[:_MOST_HEADERS]}

    def _suits_few_sources(self, header: Command) -> bool:
        """An edit of the YAML does not repay precompiling, as the next one may outdate the header again."""
        if self._receipts.up_to_date(header):
            return True
        has_edited_yaml = any(self._receipts.has_changed_headers(command) for command in self._preludes)
        is_outdated_by_yaml = has_edited_yaml and self._receipts.has_changed_headers(header)
        return len(self._preludes) <= _FEW_SOURCES and not is_outdated_by_yaml

    def _header_command(self, command: Command, prelude: str) -> Command:
        driver = command.driver.with_flags("-x", "c++-header")
        if self._compiler.is_clang:
            # Otherwise clang refuses the header once one of its files has been touched.
            driver = driver.with_flags("-Xclang", "-fno-pch-timestamp")
        flags = [flag for flag in driver.arguments[1:] if "-fdebug-prefix-map=" not in flag]
        source = self._commands.name(self._folder / f"{digest_of_words(prelude, *flags)[:16]}.h")
        return Command(driver, source, f"{source}.pch" if self._compiler.is_clang else f"{source}.gch")

    def _find(self, header: Command, prelude: str, *, may_precompile: bool) -> None:
        with self._turn:
            if header in self.results or header in self._begun:
                return
            source = Path(self._job.working_folder, header.source)
            write_if_changed(source, prelude.encode())
            source.touch()
            if receipt := self._receipts.up_to_date(header):
                self.results[header] = Result(Outcome.UP_TO_DATE, inputs=receipt.inputs)
            if receipt or not may_precompile:
                return
            self._begun.add(header)
        # clang's header names its files by absolute path, so it would serve no other checkout.
        is_cached = not self._compiler.is_clang
        self.results[header] = self._compilation.make(header, Shortcut, is_cached=is_cached)
