"""Writes compile_commands.json, from which editors learn how each source is compiled."""

import json

from ..system.files import write_if_changed
from .build_folder import BuildFolder
from .toolchain import Compiler


def write_compile_commands(folder: BuildFolder, compiler: Compiler) -> None:
    """Editors run the commands when the folder's links have gone, so the commands have real paths and no prelude."""
    entries = []
    for translation_unit in folder.job.translation_units:
        source = str(translation_unit.source)
        output = folder.object_names[translation_unit]
        flags = [flag for flag in folder.flags(translation_unit) if "-prefix-map=links/" not in flag]
        arguments = [*compiler.command, *map(folder.with_real_paths, flags), "-c", source, "-o", output]
        entries.append({"directory": str(folder.path), "file": source, "output": output, "arguments": arguments})
    text = json.dumps(entries, indent=1) + "\n"
    write_if_changed(folder.path.parent / "compile_commands.json", text.encode())
