"""Builds the operators of mutation_forms.py, and has mutation_checks.py run them in a process of its own."""

import json
import sys
from pathlib import Path

from support import mutation_forms
from support.commands import generate, opforge, output_of
from support.cpp import LINK_TO_TORCH, WARNINGS_AS_ERRORS, compile_cpp
from support.files import write
from support.paths import ROOT


def _write_inputs(operators, target, folder):
    """Returns the options that name the YAML, and the source of the kernels."""
    kernels = write(folder / "kernels.cpp", mutation_forms.kernels_cpp(operators, target))
    if target == "backend":
        return ("--backend", write(folder / "backend.yaml", mutation_forms.backend_yaml(operators))), kernels
    return ("--ops", write(folder / "ops.yaml", mutation_forms.library_yaml(operators))), kernels


def build_plain(operators, target, folder):
    """Compiles all the sources as one file, which takes a third of the time. Returns the library."""
    inputs, kernels = _write_inputs(operators, target, folder)
    generate(*inputs, "--out", folder / "out", "--cache", folder / "cache")
    if target == "library":
        # The Register files declare the kernels themselves.
        write(folder / f"out/{mutation_forms.NAMESPACE}/NativeFunctions.h", "")
        sources = [*sorted(folder.glob("out/*/*.cpp")), kernels]
    else:
        sources = [kernels, *sorted(folder.glob("out/*.cpp"))]
    # The Register files share one private name.
    lines = [
        f'#define OutputDevice Device{n}\n#include "{path}"\n#undef OutputDevice\n' for n, path in enumerate(sources)
    ]
    source, library = write(folder / "all.cpp", "".join(lines)), folder / "libsweep.so"
    flags = (*WARNINGS_AS_ERRORS, "-Wno-unused-function", "-shared", "-fPIC", f"-I{folder / 'out'}")
    compile_cpp("c++", *flags, source, "-o", library, *LINK_TO_TORCH)
    return library


def build_with_opforge(operators, target, folder):
    """Runs `opforge compile`. Two shards make a backend's files lean. Returns the library."""
    inputs, kernels = _write_inputs(operators, target, folder)
    library = folder / "libsweep.so"
    shards = ("--shards", "2") if target == "backend" else ()
    options = ("--sources", kernels, "--out", folder / "out", "--library", library, "--jobs", "1", *shards)
    result = opforge("compile", *inputs, *options)
    assert result.status == 0, result.out + result.err
    return library


def check(library, operators, target, *, compiled, with_inductor=0, seed=0):
    """Runs every eager and functionalized case, and a seeded `compiled` of those for torch.compile.

    Returns the number of cases of each kind under "cases", and what went wrong under "wrong".
    """
    request = {
        "library": str(Path(library).absolute()),
        "operators": [operator.name for operator in operators],
        "target": target,
        "compiled": compiled,
        "with inductor": with_inductor,
        "seed": seed,
    }
    command = (sys.executable, "-m", "support.mutation_checks", json.dumps(request))
    return json.loads(output_of(*command, cwd=ROOT / "tests"))
