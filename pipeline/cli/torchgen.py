"""opforge torchgen: the flags of `python -m torchgen.gen`, and its files."""

import argparse
import os
from collections.abc import Sequence
from functools import partial
from typing import Any

from ..base.locations import SHIM_FOLDER, SideFolder, Step
from ..build.run import Run
from ..build.settings import Settings
from ..products.options import TORCHGEN_STYLE, EmitOptions, shim_devices
from ..syntax.text import decode
from ..system.recorder import Recorder
from . import build_files
from .configuration import find_configuration
from .options import COUNT, DEVICE_FLAGS, PATH
from .parser import Parser
from .report import print_summary, show_progress

_SWITCHES = {
    "per-operator-headers": "write one set of headers per operator, under ops/",
    "rocm": "write the CUDA keys for ROCm",
    "mps": "include the MPS keys",
    "xpu": "include the XPU keys",
    "mtia": "include the MTIA key",
    "skip-dispatcher-op-registration": "register no schema and no kernel",
    "force-schema-registration": "register the schemas of operators that are not selected too",
    "update-aoti-c-shim": "rewrite the shim headers rather than check them; includes the MPS and XPU keys",
    "extend-aoti-c-shim": "shim only the kernels that this YAML gives each device",
    "fine-shards": "opforge's many small source files, which rebuild sooner, in place of torchgen's few",
}


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    values = parser.read(arguments)
    if values.op_registration_whitelist is not None and values.op_selection_yaml_path:
        parser.error("give --op-registration-whitelist or --op-selection-yaml-path, not both")
    recorder = Recorder()
    run = Run(_settings(values, recorder), recorder, show_progress)
    build_files.generate_for_build_system(run, values, has_xpu_list=values.xpu, companions=_shim_headers(run))
    print_summary(run.summary(), as_json=values.json)
    return 0


def _path(text: str) -> str:
    if PATH.convert(text) is None:
        raise argparse.ArgumentTypeError("expected a path")
    return text


def _count(text: str) -> object:
    count = COUNT.convert(text.lstrip("0"))
    if count is None:
        raise argparse.ArgumentTypeError(f"expected {COUNT.expected}")
    return count


def _parser() -> Parser:
    parser = Parser("torchgen")

    def add(name: str, *short: str, **details: Any) -> None:
        """Adds a flag, and its spelling with underscores, which the help leaves out."""
        action = parser.add_argument(name, *short, **details)
        if "-" in name[2:]:
            hidden: dict[str, Any] = details | {"dest": action.dest, "help": argparse.SUPPRESS}
            parser.add_argument("--" + name[2:].replace("-", "_"), **hidden)

    steps = [step.value for step in Step]
    add_folder = partial(add, metavar="DIR", type=_path)
    add_folder("--source-path", "-s", default="aten/src/ATen", help="ATen's folder (default: %(default)s)")
    add_folder("--install-dir", "-d", default="build/aten/src/ATen", help="the output folder (default: %(default)s)")
    add_folder("--aoti-install-dir", help=f"the AOTInductor shims' folder (default: {SHIM_FOLDER})")
    add("--fallback-ops", metavar="FILE", type=_path, help="torchgen/aoti/fallback_ops.py, which lists the shims")
    add_folder("--headeronly-install-dir", help="the folder for enum_tag.h (default: core/ in the output folder)")
    add("--native-aot-ops-dir", metavar="DIR", help="the native-AOT declarations (torch 2.15 on); empty for none")
    add("--generate", nargs="*", choices=steps, default=steps, metavar="STEP", help=f"some of {', '.join(steps)}")
    add("--backend-whitelist", nargs="*", metavar="KEY", help="write only these keys, and the Composite ones")
    add("--static-dispatch-backend", nargs="*", metavar="KEY", help="call these keys' kernels past the dispatcher")
    add("--op-registration-whitelist", nargs="*", metavar="OP", help="register only these, such as aten::add")
    add("--op-selection-yaml-path", metavar="FILE", type=_path, help="register only the operators in this file")
    for name, purpose in _SWITCHES.items():
        add(f"--{name}", action="store_true", help=purpose)
    build_files.add_options(add)
    add_folder("--cache", help="the cache folder")
    add("--torch-version", metavar="X.Y", help="the release whose rules apply")
    add("--jobs", type=_count, metavar="N", help="processes to use (default: one per core)")
    add("--json", action="store_true", help="print the result and the diagnostics as JSON")
    return parser


def _settings(values: argparse.Namespace, recorder: Recorder) -> Settings:
    configuration = find_configuration(recorder)
    side_folders = _side_folders(values)
    version = values.torch_version or configuration.values.get("torch-version")
    return Settings(
        out=values.install_dir,
        cache=values.cache or configuration.cache_folder(),
        cache_size=configuration.cache_size(),
        # To the other commands, a bare `torch` means the installed wheel.
        aten="./torch" if values.source_path == "torch" else values.source_path,
        torch_version=version or _version_of_working_folder(values.source_path, recorder),
        jobs=values.jobs or configuration.values.get("jobs"),
        emit=_emit_options(values, headeronly_apart=SideFolder.HEADERONLY in side_folders),
        steps=tuple(step for step in Step if step in values.generate),
        side_folders=side_folders,
        aoti=True,
        shim_lists=values.fallback_ops,
        needs_shims=bool(values.aoti_install_dir or values.update_aoti_c_shim or values.extend_aoti_c_shim),
        update_shims=values.update_aoti_c_shim,
        selection=values.op_selection_yaml_path,
        native_aot_folder=values.native_aot_ops_dir or None,
        no_native_aot=values.native_aot_ops_dir == "",
    )


def _side_folders(values: argparse.Namespace) -> dict[SideFolder, str]:
    folders = {SideFolder.AOTI: values.aoti_install_dir or SHIM_FOLDER}
    headeronly, usual = values.headeronly_install_dir, os.path.join(values.install_dir, "core")
    # If the usual folder had a second name, its enum_tag.h would be removed as a leftover of the first.
    if headeronly and os.path.realpath(headeronly) != os.path.realpath(usual):
        folders[SideFolder.HEADERONLY] = headeronly
    return folders


def _emit_options(values: argparse.Namespace, *, headeronly_apart: bool) -> EmitOptions:
    implied_devices = ("mps", "xpu") if values.update_aoti_c_shim else ()
    selected = None
    if values.op_registration_whitelist is not None:
        names = values.op_registration_whitelist
        selected = tuple(sorted({*names, *[f"{name}.*" for name in names]}))
    return EmitOptions(
        style=TORCHGEN_STYLE,
        per_operator_headers=values.per_operator_headers,
        fine_shards=values.fine_shards,
        rocm=values.rocm,
        devices=tuple(name for name in DEVICE_FLAGS if getattr(values, name) or name in implied_devices),
        only_keys=tuple(sorted(set(values.backend_whitelist or ()))),
        static_dispatch=tuple(dict.fromkeys(values.static_dispatch_backend or ())),
        selected=selected,
        skip_registration=values.skip_dispatcher_op_registration,
        force_schemas=values.force_schema_registration,
        headeronly_apart=headeronly_apart,
        extend_shims=values.extend_aoti_c_shim,
        names_native_aot_folder=bool(values.native_aot_ops_dir),
    )


def _version_of_working_folder(source_path: str, recorder: Recorder) -> str | None:
    """Returns the version of the checkout that the command runs in, for a YAML that belongs to no checkout.

    A device's own YAML is such a file. Run from the root of a checkout, `python -m` would use that one's torchgen.
    """
    if os.path.basename(os.path.abspath(source_path)) == "ATen":
        return None
    if recorder.is_file("torchgen/gen.py") and recorder.is_file("version.txt"):
        return decode("version.txt", recorder.read("version.txt"), "replace")
    return None


def _shim_headers(run: Run) -> build_files.Companions:
    """Returns the shim headers that `--update-aoti-c-shim` rewrites."""
    settings = run.settings
    if not settings.update_shims or Step.SOURCES not in settings.steps:
        return {}

    def content(device: str, path: str) -> bytes:
        from ..build.shims import updated_shim_header

        return updated_shim_header(device, path, run.stages.units(), run.check())

    headers = {}
    for device in shim_devices(settings.emit):
        path = os.path.join(settings.side_folders[SideFolder.AOTI], f"c_shim_{device}.h")
        headers[path] = partial(content, device, path)
    return headers
