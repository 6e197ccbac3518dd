"""The receipt beside each object and precompiled header, which says what it was made from."""

from pathlib import Path
from typing import NamedTuple

from ..base.digest import Digest
from ..store.sealed import read_sealed, write_sealed

SUFFIX = ".receipt"
_FORMAT = 1


class Receipt(NamedTuple):
    """An output is up to date while its command and the contents of its inputs are those of its receipt."""

    command: Digest
    #: The compiler's names for the files that it read.
    inputs: list[str]
    inputs_digest: Digest
    seconds: float


def receipt_path(output: Path) -> Path:
    return output.with_name(output.name + SUFFIX)


def read_receipt(output: Path) -> Receipt | None:
    """Returns None if the receipt or the output is missing, or is not as it was written."""
    document = read_sealed(str(receipt_path(output)), _FORMAT).document
    if not document or not output.exists() or document["output"] != _size_and_time(output):
        return None
    return Receipt(**document["receipt"])


def write_receipt(output: Path, receipt: Receipt) -> None:
    write_sealed(str(receipt_path(output)), _FORMAT, {"output": _size_and_time(output), "receipt": receipt._asdict()})


def _size_and_time(output: Path) -> list[int]:
    status = output.stat()
    return [status.st_size, status.st_mtime_ns]
