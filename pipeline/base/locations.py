"""Where outputs go, and which of torchgen's steps writes them."""

from enum import StrEnum


class Step(StrEnum):
    """A value of torchgen's `--generate`. Runs for different steps may share an output folder."""

    HEADERS = "headers"
    SOURCES = "sources"
    DECLARATIONS_YAML = "declarations_yaml"


class SideFolder(StrEnum):
    """A folder other than the output folder that the drop-in for torchgen writes to.

    Records hold no real paths, so an output in such a folder has a path that starts with the value.
    """

    AOTI = "@aoti"
    HEADERONLY = "@headeronly"

    def path_of(self, name: str) -> str:
        return f"{self}/{name}"


#: Where PyTorch keeps the AOTInductor shims, in its tree and on the include path.
SHIM_FOLDER = "torch/csrc/inductor/aoti_torch/generated"
#: The same for the output of its autograd step.
AUTOGRAD_FOLDER = "torch/csrc/autograd/generated"
#: The names of that step's frames start with this, since ATen's own folder has a Functions.h too.
AUTOGRAD_FRAME_PREFIX = "autograd/"
#: The files of that step's generator that have tables of operators with special treatment.
AUTOGRAD_TABLE_FILES = ("gen_variable_type.py", "gen_inplace_or_view_type.py", "gen_trace_type.py")
