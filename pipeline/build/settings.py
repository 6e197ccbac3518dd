"""What a run is asked to do. The command line, the configuration and doit all end in one of these values."""

import os
from collections.abc import Mapping
from typing import NamedTuple, Self

from ..base.locations import SideFolder, Step
from ..products.options import EmitOptions

#: The part of the cache's size limit that records may take. Compiled objects have the rest.
RECORDS_SHARE = 0.25
DEFAULT_CACHE_SIZE = 5 * 2**30


class CompileOptions(NamedTuple):
    """The options that bear only on `compile`."""

    keys: tuple[str, ...] = ()
    overlay: bool = False
    sources: tuple[str, ...] = ()
    library: str | None = None
    remote: str | None = None
    remote_read_only: bool = False
    launcher: str | None = None
    include_dirs: tuple[str, ...] = ()
    #: The folder of the configuration file, or else the current one. It is no option.
    project_folder: str = "."


class Settings(NamedTuple):
    """Most fields are options, which the table in cli/options.py explains."""

    out: str
    cache: str
    aten: str | None = None
    ops: tuple[str, ...] = ()
    backends: tuple[str, ...] = ()
    derivatives: tuple[str, ...] = ()
    headers: tuple[str, ...] = ()
    impl: tuple[str, ...] = ()
    templates: str | None = None
    torch_version: str | None = None
    aoti: bool = False
    no_native_aot: bool = False
    jobs: int | None = None
    json: bool = False
    cache_size: int = DEFAULT_CACHE_SIZE
    emit: EmitOptions = EmitOptions()
    compile: CompileOptions = CompileOptions()

    # Only the drop-ins set the fields below.
    steps: tuple[Step, ...] = tuple(Step)
    #: The name under which the run owns all its files. Otherwise each file is owned by its step.
    owner: str | None = None
    side_folders: Mapping[SideFolder, str] = {}
    #: The shim headers are about to be rewritten, so they are not checked.
    update_shims: bool = False
    #: The path of fallback_ops.py, if it is not in its usual place.
    shim_lists: str | None = None
    #: The build has asked for the shims by name, so it is an error if they cannot be written.
    needs_shims: bool = True
    #: The path of a selective build's YAML.
    selection: str | None = None
    #: The folder of the native-AOT declarations, if they are not in their usual place.
    native_aot_folder: str | None = None

    @property
    def generates_aten(self) -> bool:
        """Whether ATen is the target. With a library or a backend, it only supplies operators and tags."""
        return self.aten is not None and not self.ops and not self.backends

    @property
    def reads_aten_formulas(self) -> bool:
        """An overlay follows the checkout's formulas, though it needs none of the autograd step's files."""
        return self.generates_aten and (self.emit.autograd or self.compile.overlay)

    @property
    def header_folders(self) -> list[str]:
        """The folders in which the user's own headers are found."""
        return [*self.compile.include_dirs, *(os.path.dirname(header) or "." for header in self.headers)]

    @property
    def owners(self) -> list[str]:
        """The names under which this run owns files. It never removes a file of another owner."""
        return [self.owner] if self.owner else [step.value for step in self.steps]

    @property
    def scope(self) -> str:
        """Names this run's part of the output folder in the names of its bookkeeping files."""
        if self.owners == list(Step):
            return "all"
        return "+".join(self.owners).replace(" ", "-") or "none"

    def shaping_the_output(self) -> Self:
        """Returns the settings without those that can change neither an output nor a warning."""
        return self._replace(out="", cache="", jobs=None, json=False, cache_size=0, compile=CompileOptions())
