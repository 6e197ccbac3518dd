"""Compiles a small library's generated sources as one, so that torch's headers are read once and not nine times."""

from collections.abc import Iterator, Sequence

from ..base.forms import Listing
from ..build.run import Run
from ..link.plan import PlannedOutput
from ..products.unity import UNITY_FORM
from ..system.files import write_if_changed
from .generated import GeneratedCode
from .headers import header_text, include_lines
from .job import TranslationUnit, build_folder_of

#: Beyond this many families, files that compile side by side and change one at a time are quicker.
_MOST_FAMILIES = 16


def write_small_libraries(sources: Sequence[PlannedOutput], code: GeneratedCode, run: Run) -> Iterator[TranslationUnit]:
    """Yields, for each small library, a source like its Unity.cc that includes only those of `sources`."""
    if run.inputs.files.overrides or run.settings.emit.shards:
        return  # Code of the user's may clash between two files, and shards are asked for to keep files apart.
    for unity in code.outputs.values():
        if unity.form.name != UNITY_FORM or len(code.family_units(unity)) > _MOST_FAMILIES:
            continue
        parts = [each for each in sources if each.target == unity.target and each.form.listing is Listing.MAIN]
        path = build_folder_of(code.out) / "unity" / unity.path
        write_if_changed(path, (header_text("unity.h") + include_lines(part.path for part in parts)).encode())
        code.extracts[path] = [code.section(part) for part in parts]
        yield TranslationUnit(path, ("-DAT_PER_OPERATOR_HEADERS",), parts=tuple(code.out / part.path for part in parts))
