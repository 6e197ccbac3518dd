"""Small sources that hold only what the wheel lacks, put together from the same fragments and frames as the outputs."""

from collections.abc import Collection, Mapping
from pathlib import Path

from ..base.diagnostics import Problems
from ..base.forms import Fragment, Output, OwnFrame, Role
from ..link.frames import Frame, FrameText
from ..link.plan import PlannedOutput
from ..products import mutation_tracking
from ..products.mutation_tracking import MUTATION_HEADER
from ..system.files import write_if_changed
from ..targets.unit import Unit
from .generated import GeneratedCode, Section
from .headers import header_text
from .job import build_folder_of
from .prelude import END_OF_PRELUDE
from .wheel import WheelDifference

#: The form of the file that defines the kernels of `autogen` variants and view copies.
GENERATED_KERNELS_FORM = "CompositeViewCopyKernels.cpp"
_OPERATORS_FORM = "Operators.cpp"
_SCHEMAS_FORM = "RegisterSchema.cpp"

#: The user's frame of RegisterSchema.cpp opens the namespace `aten`, which only the wheel may do. The second slot has
#: the operators of other namespaces, which bring their own blocks.
_SCHEMAS_FRAME = OwnFrame("""
#include <torch/library.h>

TORCH_LIBRARY_FRAGMENT(aten, m) {
  ${aten_schema_registrations}
}
${schema_registrations}
""")
_TRACKING_FRAME = OwnFrame(f"""
#include "{MUTATION_HEADER.name}"

${{schema_registrations}}
""")


def write_new_operators(code: GeneratedCode, difference: WheelDifference, *, with_kernels: bool) -> Path:
    """Writes the source with the schemas and the `_ops` structs of the new operators, of which there must be some.

    `with_kernels` adds their generated kernels, for a library that does not hold the whole file of those.
    """
    families = difference.added
    forms = [GENERATED_KERNELS_FORM, _OPERATORS_FORM] if with_kernels else [_OPERATORS_FORM]
    schema_sources = _sources_of_form(code, _SCHEMAS_FORM)
    # Starting as the lean files do, the source shares their precompiled header.
    start = schema_sources[0].form._replace(frame=OwnFrame(header_text("tensor.h") + END_OF_PRELUDE))
    sections = [Section(Frame(start, FrameText, Problems()), None, {})]
    for form in forms:
        section = code.section_of_families(_sources_of_form(code, form), families)
        if section.fragments_by_unit:
            sections.append(section)

    frame = Frame(schema_sources[0].form._replace(frame=_SCHEMAS_FRAME), FrameText, Problems())
    schemas = code.section_of_families(schema_sources, families)._replace(frame=frame)
    new_labels = {label for labels in families.values() for label in labels}
    sections.append(_registering_only(new_labels, schemas))

    tracking = _tracking_section(code, families, schema_sources[0])
    if tracking.fragments():
        (aten,) = code.targets
        write_if_changed(
            overlay_folder(code) / MUTATION_HEADER.name, mutation_tracking.MUTATION_HEADER.text(aten.context).encode()
        )
        sections.append(tracking)
    return write_excerpt("NewOperators.cpp", sections, code)


def _tracking_section(
    code: GeneratedCode, new_labels: Mapping[str, Collection[str]], schemas: PlannedOutput
) -> Section:
    """Returns the kernels that tell autograd of the new operators' mutations. The wheel has those of its own."""
    output = Output(schemas.path, schemas.form.name)
    fragments_by_unit: dict[Unit, list[Fragment]] = {}
    for unit in code.section_of_families([schemas], new_labels).fragments_by_unit:
        family = code.family(unit)
        assert family is not None
        fragments = fragments_by_unit[unit] = []
        for operator in family.operators:
            if operator.label in new_labels[unit.name]:
                fragments += mutation_tracking.tracking_kernel(operator, family, output, "schema_registrations")
    frame = Frame(schemas.form._replace(frame=_TRACKING_FRAME), FrameText, Problems())
    return Section(frame, None, fragments_by_unit)


def write_changed_registrations(code: GeneratedCode, difference: WheelDifference) -> dict[str, Path]:
    """Writes a source for each dispatch key with the registrations that differ from the wheel's, and returns them."""
    families: dict[str, set[str]] = {}
    labels: dict[str, set[str]] = {}
    for family, registrations in difference.changed.items():
        for key, label in registrations:
            families.setdefault(key, set()).add(family)
            labels.setdefault(key, set()).add(label)
    sources = {}
    for key in sorted(families):
        shards = [output for output in code.sources if output.form.key == key]
        section = _registering_only(labels[key], code.section_of_families(shards, families[key]))
        sources[key] = write_excerpt(f"Register{key}.cpp", [section], code)
    return sources


def _sources_of_form(code: GeneratedCode, form: str) -> list[PlannedOutput]:
    return [output for output in code.sources if output.form.name == form]


def _registering_only(labels: Collection[str], section: Section) -> Section:
    """Returns the section without the `m.def` and `m.impl` lines of any other operators."""

    def is_kept(fragment: Fragment) -> bool:
        fact = fragment.fact
        return fact is None or fact.role not in (Role.SCHEMA, Role.REGISTRATION) or fact.label in labels

    kept = {unit: list(filter(is_kept, fragments)) for unit, fragments in section.fragments_by_unit.items()}
    return section._replace(fragments_by_unit=kept)


def overlay_folder(code: GeneratedCode) -> Path:
    return build_folder_of(code.out) / "overlay"


def write_excerpt(name: str, sections: list[Section], code: GeneratedCode) -> Path:
    path = overlay_folder(code) / name
    write_if_changed(path, b"".join(section.content() for section in sections))
    code.excerpts[path] = sections
    return path
