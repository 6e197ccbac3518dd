"""Compiles a small library's generated sources as one, so that torch's headers are read once and not nine times."""

import re
from collections.abc import Iterator, Sequence

from ..base.forms import Listing
from ..build.run import Run
from ..link.plan import PlannedOutput
from ..products.unity import DERIVATIVES_FORM, UNITY_FORM
from ..system.files import write_if_changed
from .headers import include_lines
from .inputs import CompilerInputs
from .job import TranslationUnit, build_folder_of
from .prelude import END_OF_PRELUDE, PreludeFinder
from .spec import LibrarySpec
from .toolchain import Torch

#: Beyond this many families, files that compile side by side and change one at a time are quicker.
_MOST_FAMILIES = 16
#: A prelude of only these lines changes nothing for generated code. Python's headers, for one, define too many macros.
_HARMLESS_PRELUDE = re.compile(r'(#include [<"](ATen/(core/|ops/)?\w+\.h|c10/.*|torch/library\.h|\w+)[>"]\n)+')


def write_small_libraries(
    sources: Sequence[PlannedOutput], spec: LibrarySpec, run: Run, torch: Torch
) -> Iterator[TranslationUnit]:
    """Yields, for each small library, a source like its Unity.cc that includes only those of `sources`."""
    if run.inputs.files.overrides or run.settings.emit.shards:
        return  # Code of the user's may clash between two files, and shards are asked for to keep files apart.
    code = spec.code
    for unity in code.outputs.values():
        if unity.form.name != UNITY_FORM or len(code.family_units(unity)) > _MOST_FAMILIES:
            continue
        parts = [each for each in sources if each.target == unity.target and each.form.listing is Listing.MAIN]
        # Derivatives need far more of torch's headers, and have the user's too.
        parts = [part for part in parts if part.form.name != DERIVATIVES_FORM]
        path = build_folder_of(code.out) / "unity" / unity.path
        text = _prelude_of_kernels(spec, torch) + END_OF_PRELUDE + include_lines(part.path for part in parts)
        write_if_changed(path, text.encode())
        code.excerpts[path] = [code.section(part) for part in parts]
        yield TranslationUnit(path, parts=tuple(code.out / part.path for part in parts))


def _prelude_of_kernels(spec: LibrarySpec, torch: Torch) -> str:
    """Returns the first harmless prelude of the user's sources. With it, ours shares their precompiled header."""
    finder = PreludeFinder(CompilerInputs(spec.working_folder, started_ns=0), str(spec.code.out), torch.include_folders)
    preludes = (finder.prelude_of(str(source)) for source in spec.user_sources)
    return next(filter(_HARMLESS_PRELUDE.fullmatch, preludes), "")
