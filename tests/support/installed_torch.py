"""The installed torch wheel: its folders, ATen folders made from its files, and running code in it."""

import shutil
import sys
import textwrap
from importlib.util import find_spec
from pathlib import Path

from opforge.model.names import family_of
from support.commands import generate, output_of
from support.files import write


def _folder_of(package):
    """Returns an installed package's folder without importing the package, which for torch takes seconds."""
    spec = find_spec(package)
    if spec is None:
        raise ModuleNotFoundError(f"{package} is not installed; only tests/unit and tests/golden run without it")
    return Path(spec.origin).parent


TORCH = _folder_of("torch")
ATEN = _folder_of("torchgen") / "packaged/ATen"
AUTOGRAD = ATEN.parent / "autograd"
NATIVE_FUNCTIONS = (ATEN / "native/native_functions.yaml").read_text(encoding="utf-8")


def make_aten(folder, operators=NATIVE_FUNCTIONS):
    """Makes an ATen folder with torch's tags and frames. Returns the path of its native_functions.yaml."""
    shutil.copytree(ATEN / "templates", folder / "templates")
    path = write(folder / "native/native_functions.yaml", operators)
    shutil.copy(ATEN / "native/tags.yaml", path.parent)
    return path


def torch_entries(*families):
    """Returns the text of these families' entries in torch's own YAML."""
    entries = []
    for entry in NATIVE_FUNCTIONS.split("\n- func: ")[1:]:
        operator_name = entry.partition("(")[0]
        if family_of(operator_name) in families:
            entries.append(f"- func: {entry}\n")
    return "".join(entries)


def in_torch(library, code):
    """Returns the lines that `code` prints, in a new process that has imported torch and loaded the library."""
    program = f"import torch\ntorch.ops.load_library({str(library)!r})\n{textwrap.dedent(code)}"
    return output_of(sys.executable, "-c", program).splitlines()


def generate_aten(folder, operators, *options):
    """Generates an ATen that has only these operators, for any release. Returns the folder of its C++."""
    make_aten(folder / "aten", operators)
    # Later releases have these frames, and the installed one does not.
    for frame in ("NativeAotStubs.h", "NativeAotStubs.cpp"):
        write(folder / "aten/templates" / frame, "")
    generate("--aten", folder / "aten", "--out", folder / "out", *options)
    return folder / "out/ATen"
