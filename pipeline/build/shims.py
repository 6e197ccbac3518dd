"""Connects a run to the checked-in headers of the AOTInductor shims, which hold their ABI.

The headers are the user's files. opforge does not own them, so no run removes one.
"""

from ..base.diagnostics import Place, Problems
from ..base.forms import Fact, Role
from ..products.aoti.headers import check_headers, updated_header
from ..products.aoti.names import shim_source_path
from ..system.files import read_if_present
from .inputs import Inputs
from .linker import Linker
from .units import Units


def check_shim_headers(inputs: Inputs, units: Units, linker: Linker, warnings: Problems) -> None:
    """Raises Failure unless each header that exists declares just the shims that are generated."""
    assert inputs.files.shim_lists is not None

    def place_of(shim: Fact) -> Place | None:
        for unit in units.families():
            for entry in unit.entries:
                if entry.name.rpartition("::")[2] == shim.label:
                    return entry.place
        return None

    shims = {device: _shims_of(device, units, linker) for device in inputs.shim_headers}
    check_headers(inputs.shim_headers, shims, place_of, inputs.files.shim_lists.path, warnings)


def updated_shim_header(device: str, path: str, units: Units, linker: Linker) -> bytes:
    """Returns the header at `path`, with the declarations of today's shims in place of its own."""
    (aten,) = units.targets
    return updated_header(read_if_present(path), _shims_of(device, units, linker), aten.context)


def _shims_of(device: str, units: Units, linker: Linker) -> list[Fact]:
    (aten,) = units.targets
    (output,) = linker.outputs([shim_source_path(device, aten.context.options)])
    linker.load([output])
    fragments = [fragment for unit in linker.units_of(output) for fragment in linker.fragments(output, unit)]
    return [fragment.fact for fragment in fragments if fragment.fact and fragment.fact.role is Role.SHIM]
