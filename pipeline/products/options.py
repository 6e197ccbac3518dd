"""The options that change generated text. All of them enter the cache key."""

from __future__ import annotations

from typing import NamedTuple

#: Where PyTorch keeps the AOTInductor shims, in its tree and on the include path.
SHIM_FOLDER = "torch/csrc/inductor/aoti_torch/generated"


class ShimVersion(NamedTuple):
    number: int
    #: The arguments that earlier versions lack.
    added: tuple[str, ...]
    #: The macro of the release that brought it, if the declaration is guarded by one.
    since: str


class Shim(NamedTuple):
    """An operator that AOTInductor calls through a C function."""

    #: `namespace.name.overload`, where no overload is `default`.
    operator: str
    #: Its one shim enters the dispatcher. Otherwise each device has a shim that calls its own kernel.
    dispatched: bool
    #: The newest first.
    versions: tuple[ShimVersion, ...]


class AotHook(NamedTuple):
    """A native-AOT declaration: a kernel built elsewhere may take a call before the key's own."""

    #: `name.overload`. For a structured group the overload may be left out.
    operator: str
    key: str
    structured: bool
    #: The user's switch for native-AOT kernels does not turn it off.
    unconditional: bool


class EmitOptions(NamedTuple):
    per_operator_headers: bool = True
    #: Write ATen straight into the output folder, as the drop-in commands do, and add no file to torchgen's.
    drop_in: bool = False
    #: Our many small Register files, each seeing only its own key's declarations, rather than torchgen's few.
    fine_shards: bool = True
    #: Register files per key for a library or a backend; 0 for the default.
    shards: int = 0
    rocm: bool = False
    #: Those of "mps", "xpu" and "mtia" whose keys are generated.
    devices: tuple[str, ...] = ()
    #: If not empty, only these keys and the Composite ones get files.
    only_keys: tuple[str, ...] = ()
    static_dispatch: tuple[str, ...] = ()
    #: Selective build: `ns::name.overload`, or `ns::name.*` for all overloads. None selects everything.
    selected: tuple[str, ...] | None = None
    skip_registration: bool = False
    force_schemas: bool = False
    #: Put enum_tag.h in the folder `@headeronly`.
    headeronly_apart: bool = False
    #: None writes no shims. This and `aot_hooks` are read from the checkout, not given by the user.
    shims: tuple[Shim, ...] | None = None
    #: Shim only the kernels that this YAML gives each device, as an addition to PyTorch's own shims.
    extend_shims: bool = False
    aot_hooks: tuple[AotHook, ...] = ()


def shim_devices(options: EmitOptions) -> dict[str, str]:
    """The name in each shim file, and the dispatch key whose kernels it calls."""
    optional = [device for device in ("mps", "xpu") if device in options.devices]
    return {"aten": "", **{device: device.upper() for device in ("cpu", "cuda", *optional)}}
