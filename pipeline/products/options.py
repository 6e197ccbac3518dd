"""The options that change generated text. All of them enter the digest of every unit."""

from typing import NamedTuple

from ..base.locations import SHIM_FOLDER, SideFolder


class Style(NamedTuple):
    """What differs between opforge's own commands and the drop-ins, whose files and rules are torchgen's."""

    #: ATen's files go to `ATen/`, so that the output folder can stand on the include path.
    uses_include_folder: bool
    #: There may be files that torchgen does not write, which a build that calls torchgen would not expect. One is the
    #: header with the machinery that wrappers share; without it, each Register file carries the machinery itself.
    allows_own_files: bool
    #: An output replaces whatever file stands in its place, since torchgen leaves some of its own without a banner.
    replaces_foreign_files: bool
    #: A backend's Register files are divided into shards. Otherwise its key has one file, even when that is empty.
    shards_backends: bool
    #: A backend's variants are derived from its out kernels too, and derivations that may surprise get warnings.
    extends_backends: bool
    #: The wrappers of libraries and backends look for the device of a call among all its arguments.
    finds_call_device: bool
    #: The folder of the AOTInductor shims, as the start of an output's path.
    shim_folder: str
    #: The CMake lists name the shims. PyTorch's own CMake files name them by hand.
    lists_shims: bool
    #: The flag that names `fallback_ops.py`, for messages, or '' if there is none.
    shim_lists_flag: str
    #: The flag that leaves out native-AOT kernels, for messages.
    no_native_aot_flag: str


OPFORGE_STYLE = Style(
    uses_include_folder=True,
    allows_own_files=True,
    replaces_foreign_files=False,
    shards_backends=True,
    extends_backends=True,
    finds_call_device=True,
    shim_folder=SHIM_FOLDER,
    lists_shims=True,
    shim_lists_flag="",
    no_native_aot_flag="--no-native-aot",
)
TORCHGEN_STYLE = Style(
    uses_include_folder=False,
    allows_own_files=False,
    replaces_foreign_files=True,
    shards_backends=False,
    extends_backends=False,
    finds_call_device=False,
    shim_folder=SideFolder.AOTI.value,
    lists_shims=False,
    shim_lists_flag="--fallback-ops",
    no_native_aot_flag="--native-aot-ops-dir=",
)


class EmitOptions(NamedTuple):
    """The user's choices about the generated text."""

    style: Style = OPFORGE_STYLE
    per_operator_headers: bool = True
    #: ATen gets our many small Register files, each of which sees only its own key's kernels, not torchgen's few.
    fine_shards: bool = True
    #: The number of Register files per key for a library or a backend, and of each kind of ATen's autograd sources.
    #: None chooses it from the input's size.
    shards: int | None = None
    rocm: bool = False
    #: Those of "mps", "xpu" and "mtia" whose keys are generated.
    devices: tuple[str, ...] = ()
    #: If this is not empty, only these keys and the Composite ones get files.
    only_keys: tuple[str, ...] = ()
    static_dispatch: tuple[str, ...] = ()
    #: A selective build's operators, as `ns::name.overload` or `ns::name.*`. None selects every operator.
    selected: tuple[str, ...] | None = None
    skip_registration: bool = False
    force_schemas: bool = False
    #: enum_tag.h goes to `SideFolder.HEADERONLY`.
    headeronly_apart: bool = False
    #: Only the kernels that this YAML gives each device get shims, as an addition to PyTorch's own.
    extend_shims: bool = False
    #: The user named a folder of native-AOT declarations, which is an error for a release that has none.
    names_native_aot_folder: bool = False
    #: ATen also gets the files of torchgen's autograd step.
    autograd: bool = False
    #: A library is registered through torch's stable ABI.
    stable_abi: bool = False
    #: The names of the user's headers, without their folders.
    header_names: tuple[str, ...] = ()


def shim_devices(options: EmitOptions) -> dict[str, str | None]:
    """Maps the device in each shim file's name to the key whose kernels it calls. The `aten` shims have no key."""
    devices: dict[str, str | None] = {"aten": None, "cpu": "CPU", "cuda": "CUDA"}
    for device in ("mps", "xpu"):
        if device in options.devices:
            devices[device] = device.upper()
    return devices
