"""What products hand to the linker: the forms of their files, and the fragments of text that go into them.

A form is one kind of output. Its frame is text with `${slot}` placeholders, and it declares every slot that a frame may
name or a fragment may fill. A fragment that names an undeclared form or slot stops the run as soon as it is emitted.
"""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from .locations import Step


class Listing(StrEnum):
    """One of the CMake lists of outputs. The value is the prefix of the list's file and of its variable."""

    MAIN = ""
    CORE = "core_"
    CPU_VEC = "cpu_vec_"
    OPS = "ops_"
    CUDA = "cuda_"
    XPU = "xpu_"


class Joining(StrEnum):
    """How a slot puts its fragments together."""

    #: In order of family name, and within a family in order of emission.
    IN_ORDER = "in order"
    #: As a sorted set of lines, which suits `#include` lines.
    SORTED_LINES = "sorted lines"
    #: As a sorted set of lines that continue a `#define`.
    MACRO_LINES = "macro lines"
    #: As `IN_ORDER`, with no indentation added and no white space taken away.
    VERBATIM = "verbatim"


class OwnFrame(NamedTuple):
    """A frame whose text comes from one of our templates."""

    text: str


class UserFrame(NamedTuple):
    """A frame that is the file of this name in the user's `ATen/templates`."""

    name: str


class Slot(NamedTuple):
    """A place in a frame. It takes fragments, unless another frame is nested in it."""

    #: The text that comes before every fragment. A `$` in it stays text.
    start: str = ""
    joining: Joining = Joining.IN_ORDER
    nested: OwnFrame | UserFrame | None = None


class Form(NamedTuple):
    """One kind of output. Its name is unique within a target."""

    name: str
    frame: OwnFrame | UserFrame
    #: Every slot of the frame and of the frames that are nested in it.
    slots: Mapping[str, Slot]
    step: Step
    #: The paths that exist even if no family adds to them.
    always: tuple[str, ...] = ()
    #: Each file of this form belongs to one family, so a second family that adds to it is a clash.
    exclusive: bool = False
    #: The dispatch key that files of this form register kernels for, if any. It also chooses their doit task.
    key: str | None = None
    #: The CMake list that names files of this form, if any does.
    listing: Listing | None = Listing.MAIN


class Output(NamedTuple):
    """One generated file."""

    #: Relative to the output folder, or else made by `SideFolder.path_of`.
    path: str
    #: The name of its form.
    form: str


class Role(StrEnum):
    """What a fragment is to its operator."""

    #: The `m.def` line.
    SCHEMA = "schema"
    #: The struct in `_ops`.
    DISPATCHER_ENTRY = "dispatcher entry"
    #: The public C++ functions.
    API_FUNCTION = "API function"
    #: The function that stands between the dispatcher and a kernel.
    WRAPPER = "wrapper"
    #: The definition of a kernel that is generated whole, such as one for Functionalize or an `autogen` variant.
    GENERATED_KERNEL = "generated kernel"
    #: The definition of a backward node or of an autograd kernel, which holds the operator's formulas.
    DERIVATIVE = "derivative"
    #: The `m.impl` line.
    REGISTRATION = "registration"
    #: The definitions of the functions that call the wrapper directly, such as `at::cpu::add`.
    ENTRY_POINT = "entry point"
    #: The definitions of the C functions for AOTInductor.
    SHIM = "shim"


class WrapperFacts(NamedTuple):
    """What a wrapper needs from torch's headers, which `compile` includes only where they are needed."""

    parameter_types: tuple[str, ...]
    #: One type for each result of the schema.
    result_types: tuple[str, ...]
    #: It looks into a `c10::List`, or takes or passes on an `ITensorListRef` or an `IOptTensorListRef`.
    reads_lists: bool


class Fact(NamedTuple):
    """Says what a fragment is, so that no later step has to parse generated C++."""

    role: Role
    namespace: str
    #: The operator's `name.overload`.
    label: str
    wrapper: WrapperFacts | None = None
    #: For a shim, the declarations that its header must hold.
    declarations: str = ""
    #: For a registration, its dispatch key if that is not the key of the fragment's form.
    key: str | None = None


class Fragment(NamedTuple):
    """Whole lines for one slot of one output."""

    output: Output
    slot: str
    text: str
    fact: Fact | None = None


class Claim(NamedTuple):
    """A C++ name that no other family may define, or a kernel that others may share if they expect the same result."""

    #: A kernel's name ends with its parameter types.
    name: str
    #: The `name.overload` of the operator that defines it.
    label: str
    #: The return type of a kernel that may be shared.
    returns: str = ""


Emitted = Fragment | Claim | Form


class ProductError(Exception):
    """A product has broken its contract with the linker. This is a bug in opforge, never a mistake in an input."""
