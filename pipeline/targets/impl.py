"""`--impl`: whether the user's C++ files define every kernel that a backend or a library promises."""

from __future__ import annotations

from typing import NamedTuple

from ..base import digest
from ..base.diagnostics import Place, Problems
from ..build.inputs import Inputs
from ..cpp.signatures import Signature
from ..syntax.text import decode
from .target import FamilySource

#: The source that makes the check. It depends on all of its target's others, and renders nothing.
IMPL = "<impl>"


class Promised(NamedTuple):
    #: Qualified as its definition would be.
    name: str
    signature: Signature
    operator: str
    place: Place


def impl_sources(sources: list[FamilySource], inputs: Inputs) -> list[FamilySource]:
    if not inputs.settings.impl or not sources:
        return []
    parts = [("impl", digest.of_bytes(inputs.files[path])) for path in inputs.settings.impl]
    parts += [ingredient for source in sources for ingredient in source.ingredients()]
    return [FamilySource(sources[0].target, IMPL, (), digest.of_ingredients(parts))]


def check_impl(promised: list[Promised], inputs: Inputs, problems: Problems) -> None:
    from ..syntax.cpp_match import missing

    # A compiler takes any bytes in a comment.
    files = [(path, decode(path, inputs.files[path], "replace")) for path in inputs.settings.impl]
    where = files[0][0] if len(files) == 1 else "the --impl files"
    wanted = list({(one.name, one.signature.types): one for one in promised}.values())
    for position, near in missing([(one.name, one.signature.defined) for one in wanted], files):
        name, signature, operator, place = wanted[position]
        message = f"the kernel '{name}' for '{operator}' is missing from {where}"
        other = (near, "this has the name, but other parameters") if near else None
        problems.error(message, place, f"define {signature.head(name)}", other)
