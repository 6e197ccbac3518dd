"""The sources by which the user's formulas for ATen take effect in a process that has the wheel's."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..base.diagnostics import Problems
from ..base.forms import Form, Output, OwnFrame, Slot
from ..base.locations import Step
from ..cpp.types import string_literal
from ..link.frames import Frame, FrameText
from ..link.plan import PlannedOutput
from ..products.autograd import standalone
from ..products.autograd.aten import SUPPORT_HEADER
from ..products.autograd.aten_files import include_line
from ..products.autograd.style import OVERLAY
from ..products.context import BANNER
from ..profiles.profile import IN_PLACE_OR_VIEW
from ..system.files import write_if_changed
from .generated import GeneratedCode, Section
from .job import build_folder_of
from .overlay import overlay_folder, write_excerpt
from .wheel import RegistrationName, WheelDifference

_SOURCE = "Derivatives.cpp"
#: The header that declares the helpers of ATen's formulas, from the root of a checkout or from the include path.
_HELPERS = "torch/csrc/autograd/FunctionsManual.h"


def write_changed_derivatives(code: GeneratedCode, difference: WheelDifference, checkout: Path) -> Path:
    """Writes the source with the derivatives that differ from the wheel's, of which there must be some."""
    (aten,) = code.targets
    context, folder = aten.context, overlay_folder(code)
    write_if_changed(folder / SUPPORT_HEADER, standalone.support_text(context).encode())
    text = context.render(
        "autograd/standalone.cpp.j2",
        banner=BANNER,
        includes=[f'"{SUPPORT_HEADER}"'],
        namespace="torch::autograd::generated",
        helpers="torch::autograd::generated::details",
    )
    includes = _include_helpers(checkout, folder) + context.user_includes()
    form = Form(_SOURCE, OwnFrame(text), {"user_includes": Slot(includes), standalone.SLOT: Slot()}, Step.SOURCES)

    fragments_by_unit = {}
    for unit in aten.units:
        changed = difference.derivatives.get(unit.name)
        family = code.family(unit) if changed else None
        if not changed or family is None or family.autograd is None:
            continue
        autograd = family.autograd
        derivatives = [
            each for each in autograd.derivatives if RegistrationName(each.key, each.operator.label) in changed
        ]
        views = [view for view in autograd.views if RegistrationName(IN_PLACE_OR_VIEW, view.label) in changed]
        output = Output(_SOURCE, _SOURCE)
        fragments = standalone.family_fragments(family.name, autograd, derivatives, views, output, OVERLAY, context)
        fragments_by_unit[unit] = list(fragments)
    return write_excerpt(_SOURCE, [Section(Frame(form, FrameText, Problems()), None, fragments_by_unit)], code)


def _include_helpers(checkout: Path, folder: Path) -> str:
    """The checkout's header is taken if there is one, since it may declare new helpers."""
    if (checkout / _HELPERS).is_file():
        return f"#include {string_literal(os.path.relpath((checkout / _HELPERS).resolve(), folder))}\n"
    return f"#include <{_HELPERS}>\n"


def write_with_renamed_nodes(
    output: PlannedOutput, changed_nodes: Mapping[str, Sequence[str]], code: GeneratedCode
) -> Path | None:
    """Writes a source that compiles one of ATen's shards with other C++ names for its changed nodes, if it has any.

    Under its own name such a node might get the wheel's virtual methods, and Python would read it as the wheel's class.
    """
    names = [name for family in output.units for name in changed_nodes.get(family, ())]
    if not names:
        return None
    text = include_line(SUPPORT_HEADER) + "".join(f"#define {name} opforge_{name}\n" for name in names)
    path = build_folder_of(code.out) / "renamed" / os.path.basename(output.path)
    write_if_changed(path, f"{text}#include <{output.path}>\n".encode())
    return path
