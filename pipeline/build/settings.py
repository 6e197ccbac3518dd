"""What a run is asked to do, and the table of options that the command line, the configuration and doit share."""

from __future__ import annotations

from typing import NamedTuple

from ..products.options import EmitOptions

#: torchgen's `--generate` values. Runs for different steps may share an output folder.
STEPS = ("headers", "sources", "declarations_yaml")
#: The part of the cache's size limit that records may take. Objects have the rest.
RECORDS_SHARE = 0.25


class Settings(NamedTuple):
    out: str
    cache: str
    aten: str = ""
    ops: tuple[str, ...] = ()
    backends: tuple[str, ...] = ()
    torch_version: str = ""
    jobs: int = 0
    json: bool = False
    cache_size: int = 5 * 2**30
    emit: EmitOptions = EmitOptions()
    steps: tuple[str, ...] = STEPS
    #: Folders other than `out`, by name. An output's path reaches one as `@name/...`.
    folders: tuple[tuple[str, str], ...] = ()
    #: More files that the result depends on. They need not exist.
    extra_inputs: tuple[str, ...] = ()
    aoti: bool = False
    #: The shim headers are about to be rewritten, so they are not checked.
    update_shims: bool = False
    #: A selective build's YAML.
    selection: str = ""
    #: Where native-AOT declarations are, if not in their usual place.
    native_aot_folder: str = ""
    no_native_aot: bool = False
    impl: tuple[str, ...] = ()
    templates: str = ""
    keys: tuple[str, ...] = ()
    overlay: bool = False
    sources: tuple[str, ...] = ()
    library: str = ""
    remote: str = ""
    remote_read_only: bool = False
    launcher: str = ""

    @property
    def generates_aten(self) -> bool:
        return bool(self.aten) and not self.ops and not self.backends


class Option(NamedTuple):
    #: As on the command line. The configuration and doit also take it with underscores.
    name: str
    #: flag, text, count, size, path, paths or words
    kind: str
    #: The commands' help lists an option under its group: inputs, run, compile or check.
    group: str
    help: str
    value: str = ""


OPTIONS = (
    Option("aten", "path", "inputs", "a folder such as aten/src/ATen, or 'torch' for the installed wheel's", "DIR"),
    Option("ops", "paths", "inputs", "a library of custom operators", "FILE"),
    Option("backend", "paths", "inputs", "an out-of-tree backend's YAML", "FILE"),
    Option("torch-version", "text", "inputs", "the release whose rules apply", "X.Y"),
    Option("shards", "count", "inputs", "Register files per key, for a library or a backend", "N"),
    Option("templates", "path", "inputs", "a folder of Jinja templates that override ours", "DIR"),
    Option("rocm", "flag", "inputs", "ATen: write the CUDA keys for ROCm"),
    Option("mps", "flag", "inputs", "ATen: include the MPS keys"),
    Option("xpu", "flag", "inputs", "ATen: include the XPU keys"),
    Option("mtia", "flag", "inputs", "ATen: include the MTIA key"),
    Option("aoti", "flag", "inputs", "ATen: write the AOTInductor C shims"),
    Option("no-native-aot", "flag", "inputs", "ATen: leave out the hooks for native-AOT kernels (torch 2.15 on)"),
    Option("out", "path", "run", "the output folder (default: build/generated)", "DIR"),
    Option("cache", "path", "run", "the cache folder", "DIR"),
    Option("cache-size", "size", "run", "the most that the cache may hold (default: 5G)", "SIZE"),
    Option("jobs", "count", "run", "processes to use (default: one per core)", "N"),
    Option("json", "flag", "run", "print the result and the diagnostics as JSON"),
    Option("impl", "paths", "check", "C++ files that must define every kernel of the backends and libraries", "FILE"),
    Option("keys", "words", "compile", "the dispatch keys to build (default: all that can be built here)", "KEY,..."),
    Option("overlay", "flag", "compile", "build only what differs from the installed wheel"),
    Option("sources", "paths", "compile", "your own C++ files", "FILE"),
    Option("library", "path", "compile", "where to put the shared library", "FILE"),
    Option("remote", "text", "compile", "ccache's remote storage: an http:// or redis:// address", "URL"),
    Option("remote-read-only", "flag", "compile", "take objects from the remote, and give it none"),
    Option("launcher", "text", "compile", "a program that spreads compiles, such as distcc", "PROGRAM"),
)
