"""opforge show"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ..base.diagnostics import Diagnostic
from ..build import release
from ..build.run import Build
from ..build.settings import Settings
from ..inspect.lookup import Facts, look_up, split_name
from ..model.names import family_of
from .parser import Parser
from .report import conclude, show_progress


def run(arguments: Sequence[str]) -> int:
    parser = Parser("show", "inputs", "run")
    parser.add_argument("operator", metavar="OPERATOR", help="such as add.Tensor, aten::relu or my_library::scale")
    values = parser.read(arguments)
    settings = parser.settings(values, needs_inputs=False)._replace(impl=())
    borrowed = not settings.aten and not settings.backends and _is_torchs(values.operator, settings)
    if borrowed:
        settings = settings._replace(aten="torch", ops=())
    build = Build(settings, show_progress)
    found = look_up(build, values.operator)
    notes = list(build.notes)
    if borrowed:
        message = "this is the installed torch's operator, with the lines that 'opforge generate --aten torch' writes"
        notes.append(Diagnostic(message, severity="note"))
    elif not build.is_fresh():
        message = f"{settings.out} is not up to date, so the generated lines are those that the next run writes"
        notes.append(Diagnostic(message, severity="note"))
    text = "\n\n".join("\n".join(_lines(facts)) for facts in found)
    conclude(text, notes, settings.json, operators=_plain(found))
    return 0


def _is_torchs(name: str, settings: Settings) -> bool:
    """Whether to look in the installed torch, for a name that the libraries do not have."""
    if not settings.ops:
        return True
    namespace, label = split_name(name)
    if namespace or not release.installed("torchgen"):
        return namespace == "aten"

    def has_it(inputs: Settings) -> bool:
        return any(source.name == family_of(label) for source in Build(inputs).group())

    return not has_it(settings) and has_it(settings._replace(aten="torch", ops=()))


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return {name: _plain(item) for name, item in value._asdict().items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value


def _lines(facts: Facts) -> Iterator[str]:
    yield facts.schema
    yield f"  {facts.place.path}:{facts.place.line}{' (from autogen)' * facts.generated}"
    if facts.tags:
        yield f"  tags: {', '.join(facts.tags)}"
    if facts.functions:
        yield "\nC++ API"
        yield from (f"  {function}" for function in facts.functions)
    yield "\nVariants"
    width = max(len(variant.name) for variant in facts.variants)
    for kind, name, place, generated in facts.variants:
        where = f"line {place.line}" if place.path == facts.place.path else f"{place.path}:{place.line}"
        yield f"  {kind:12} {name:{width}}  {where}{' (from autogen)' * generated}"
    yield "\nKernels" if facts.kernels else "\nNo kernels"
    for key, kernel, signatures, registered in facts.kernels:
        yield f"  {key}: {kernel}"
        yield from (f"    {signature}" for signature in signatures)
        if registered:
            yield f"    registered at {registered.path}:{registered.line}"
    if facts.code:
        yield "\nOther generated code"
        width = max(len(location.what) for location in facts.code)
        yield from (f"  {what:{width}}  {path}:{line}" for what, path, line in facts.code)
