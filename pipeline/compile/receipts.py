"""The receipt beside each object and precompiled header, which says what it was made from."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..base.digest import Digest
from ..keep.storage import generated_header, remember_header
from ..store.sealed import read_sealed, write_sealed
from .commands import Command
from .inputs import CompilerInputs
from .job import CompileJob
from .toolchain import digest_of_words

_FORMAT = 1


class Receipt(NamedTuple):
    """An output is up to date while its command and the contents of its inputs are those of its receipt."""

    command: Digest
    #: The digest of each generated header, by the compiler's name for it.
    generated_inputs: dict[str, Digest]
    #: The compiler's names for the other files that it read, and one digest of them all.
    other_inputs: list[str]
    others_digest: Digest
    seconds: float

    @property
    def inputs(self) -> tuple[str, ...]:
        return (*self.other_inputs, *self.generated_inputs)


def read_receipt(output: Path) -> Receipt | None:
    """Returns None if the receipt or the output is missing, or is not as it was written."""
    document = read_sealed(f"{output}.receipt", _FORMAT).document
    if not document or not output.exists() or document["output"] != _size_and_time(output):
        return None
    return Receipt(**document["receipt"])


def _size_and_time(output: Path) -> list[int]:
    status = output.stat()
    return [status.st_size, status.st_mtime_ns]


class Receipts:
    """Checks and writes the receipts of one build."""

    def __init__(self, job: CompileJob, files: CompilerInputs) -> None:
        self._job = job
        self._files = files
        self._remembered: set[str] = set()
        #: Returns the real path of an input that is a generated header, and None for any other.
        self.generated_header = cache(lambda name: generated_header(os.path.join(job.working_folder, name)))

    def up_to_date(self, command: Command) -> Receipt | None:
        """Returns None unless the output is what the command would make now."""
        receipt = self.but_for_generated_headers(command)
        return receipt if receipt and not self.changed_headers(receipt) else None

    def but_for_generated_headers(self, command: Command) -> Receipt | None:
        """Returns None if anything else has changed since the output was made."""
        receipt = read_receipt(self._job.working_folder / command.output)
        if receipt is None or receipt.command != self._digest_of(command):
            return None
        return receipt if receipt.others_digest == self._files.digest_of_all(receipt.other_inputs) else None

    def changed_headers(self, receipt: Receipt) -> dict[str, Digest]:
        """Returns the earlier digest of each generated header that has changed or gone."""
        return {name: old for name, old in receipt.generated_inputs.items() if self._files.digest_of(name) != old}

    def has_changed_headers(self, command: Command) -> bool:
        receipt = read_receipt(self._job.working_folder / command.output)
        return receipt is not None and bool(self.changed_headers(receipt))

    def write(self, command: Command, inputs: Sequence[str], seconds: float) -> None:
        """The generated headers are remembered too, so that their next versions can be compared with them."""
        generated, others = {}, []
        for name in inputs:
            header = self.generated_header(name)
            if header is None:
                others.append(name)
                continue
            generated[name] = self._files.digest_of(name)
            if name not in self._remembered:
                self._remembered.add(name)
                remember_header(header, self._files.read(name) or b"")
        receipt = Receipt(self._digest_of(command), generated, others, self._files.digest_of_all(others), seconds)
        output = self._job.working_folder / command.output
        write_sealed(f"{output}.receipt", _FORMAT, {"output": _size_and_time(output), "receipt": receipt._asdict()})

    def _digest_of(self, command: Command) -> Digest:
        """With the remote in the digest, objects that were built before it was set are uploaded too."""
        remote = self._job.remote
        upload_url = remote.url if remote and not remote.read_only else ""
        return digest_of_words(command.driver.digest, str(self._job.working_folder), upload_url, *command.arguments)
