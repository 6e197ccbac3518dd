"""Reads `#include` lines without running a preprocessor, whichever `#if` they stand under."""

import os
import re
from collections.abc import Sequence

_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*[<"]([^>"\n]+)')


def included_names(text: bytes) -> list[str]:
    return list(map(os.fsdecode, _INCLUDE.findall(text)))


def headers_in(text: bytes, folders: Sequence[str]) -> list[str]:
    """Returns every file in the folders that an `#include` line of the text may mean."""
    candidates = [os.path.join(folder, name) for name in included_names(text) for folder in folders]
    return list(filter(os.path.isfile, candidates))
