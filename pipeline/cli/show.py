"""opforge show"""

from collections.abc import Iterator, Sequence

from ..base.diagnostics import Diagnostic
from ..build.run import Run
from ..build.settings import Settings
from ..inspect.generated_lines import Location
from ..inspect.kernels import KeyKernel
from ..inspect.lookup import Description, Variant, look_up, split_name
from ..model.names import family_of
from ..model.operator import Operator
from ..system.packages import installed_package
from ..system.recorder import Recorder
from .options import INPUT_OPTIONS, RUN_OPTIONS
from .parser import Parser
from .report import JsonFields, place_fields, print_result, show_progress


def main(arguments: Sequence[str]) -> int:
    parser = Parser("show", INPUT_OPTIONS, RUN_OPTIONS)
    parser.add_argument("operator", metavar="OPERATOR", help="such as add.Tensor, aten::relu or my_library::scale")
    values = parser.read(arguments)
    recorder = Recorder()
    # The command tells which kernels to write, so it does not look for them.
    settings = parser.settings(values, recorder, needs_inputs=False)._replace(impl=())
    uses_installed_torch = _needs_installed_torch(values.operator, settings)
    if uses_installed_torch:
        settings = _for_installed_torch(settings)
    run = Run(settings, recorder, show_progress)
    descriptions = look_up(run, values.operator)

    notes = list(run.notes)
    if uses_installed_torch:
        message = "this is the installed torch's operator, with the lines that 'opforge generate --aten torch' writes"
        notes.append(Diagnostic(message, severity="note"))
    elif not run.is_fresh():
        message = f"{settings.out} is not up to date, so the generated lines are those that the next run writes"
        notes.append(Diagnostic(message, severity="note"))
    text = "\n\n".join("\n".join(_lines(description)) for description in descriptions)
    fields = {"operators": [_operator_fields(description) for description in descriptions]}
    print_result(text, notes, fields, as_json=settings.json)
    return 0


# Where to look.


def _needs_installed_torch(asked: str, settings: Settings) -> bool:
    """Whether to look in the installed torch, because there are no inputs, or only libraries that lack the name."""
    if settings.aten or settings.backends:
        return False
    if not settings.ops:
        return True
    name = split_name(asked)
    if name.namespace:
        return name.namespace == "aten"
    if installed_package("torchgen") is None:
        return False
    family = family_of(name.label)
    return not _has_family(settings, family) and _has_family(_for_installed_torch(settings), family)


def _for_installed_torch(settings: Settings) -> Settings:
    return settings._replace(aten="torch", ops=())


def _has_family(settings: Settings, family: str) -> bool:
    return any(unit.name == family for unit in Run(settings, Recorder()).stages.units().families())


# Text.


def _lines(description: Description) -> Iterator[str]:
    operator = description.operator
    yield _schema(operator)
    yield f"  {operator.place.path}:{operator.place.line}{_autogen_mark(operator)}"
    if operator.tags:
        yield f"  tags: {', '.join(sorted(operator.tags))}"
    if description.functions:
        yield "\nC++ API"
        for function in description.functions:
            yield f"  {function}"
    yield from _variant_lines(description)
    yield from _kernel_lines(description)
    yield from _other_code_lines(description.other_code())


def _schema(operator: Operator) -> str:
    return f"{operator.namespace}::{operator.schema}"


def _autogen_mark(operator: Operator) -> str:
    return " (from autogen)" if operator.generated else ""


def _variant_lines(description: Description) -> Iterator[str]:
    yield "\nVariants"
    width = max(len(variant.operator.label) for variant in description.variants)
    for kind, operator in description.variants:
        place = operator.place
        is_in_same_file = place.path == description.operator.place.path
        where = f"line {place.line}" if is_in_same_file else f"{place.path}:{place.line}"
        yield f"  {kind:12} {operator.label:{width}}  {where}{_autogen_mark(operator)}"


def _kernel_lines(description: Description) -> Iterator[str]:
    yield "\nKernels" if description.kernels else "\nNo kernels"
    for kernel in description.kernels:
        yield f"  {kernel.key}: {kernel.description}"
        for signature in kernel.signatures:
            yield f"    {signature}"
        registration = description.registration_of(kernel)
        if registration is not None:
            yield f"    registered at {registration.path}:{registration.line}"


def _other_code_lines(locations: list[Location]) -> Iterator[str]:
    if not locations:
        return
    yield "\nOther generated code"
    width = max(len(location.what) for location in locations)
    for location in locations:
        yield f"  {location.what:{width}}  {location.path}:{location.line}"


# JSON.


def _operator_fields(description: Description) -> JsonFields:
    operator = description.operator
    return {
        "name": f"{operator.namespace}::{operator.label}",
        "schema": _schema(operator),
        "place": place_fields(operator.place),
        "generated": operator.generated,
        "tags": sorted(operator.tags),
        "functions": description.functions,
        "variants": [_variant_fields(variant) for variant in description.variants],
        "kernels": [_kernel_fields(kernel, description.registration_of(kernel)) for kernel in description.kernels],
        "code": [_location_fields(location) for location in description.other_code()],
    }


def _variant_fields(variant: Variant) -> JsonFields:
    return {
        "kind": variant.kind,
        "name": variant.operator.label,
        "place": place_fields(variant.operator.place),
        "generated": variant.operator.generated,
    }


def _kernel_fields(kernel: KeyKernel, registration: Location | None) -> JsonFields:
    return {
        "key": kernel.key,
        "kernel": kernel.description,
        "signatures": kernel.signatures,
        "registered": None if registration is None else _location_fields(registration),
    }


def _location_fields(location: Location) -> JsonFields:
    return {"what": location.what, "path": location.path, "line": location.line}
