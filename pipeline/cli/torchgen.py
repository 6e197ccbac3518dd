"""opforge torchgen: the flags of `python -m torchgen.gen`, and its files."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from functools import partial
from typing import Any

from ..build.inputs import read_file
from ..build.run import Build
from ..build.settings import STEPS, Settings
from ..products.options import SHIM_FOLDER, EmitOptions, shim_devices
from . import build_files
from .configuration import default_cache, find_config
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


def _path(text: str) -> str:
    if not text or "\0" in text:
        raise argparse.ArgumentTypeError("expected a path")
    return text


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 5 and 0 < int(text) <= 4096):
        raise argparse.ArgumentTypeError("expected a whole number from 1 to 4096")
    return int(text)


def _parser() -> Parser:
    parser = Parser("torchgen")

    def add(name: str, *short: str, **details: Any) -> None:
        action = parser.add_argument(name, *short, **details)
        if "-" in name[2:]:
            hidden: dict[str, Any] = details | {"dest": action.dest, "help": argparse.SUPPRESS}
            parser.add_argument("--" + name[2:].replace("-", "_"), **hidden)

    folder = partial(add, metavar="DIR", type=_path)
    folder("--source-path", "-s", default="aten/src/ATen", help="ATen's folder (default: %(default)s)")
    folder("--install-dir", "-d", default="build/aten/src/ATen", help="the output folder (default: %(default)s)")
    folder("--aoti-install-dir", default=SHIM_FOLDER, help="the AOTInductor shims' folder (default: %(default)s)")
    folder("--headeronly-install-dir", help="the folder for enum_tag.h (default: core/ in the output folder)")
    add("--native-aot-ops-dir", metavar="DIR", help="the native-AOT declarations (torch 2.15 on); empty for none")
    add("--generate", nargs="*", choices=STEPS, default=STEPS, metavar="STEP", help=f"some of {', '.join(STEPS)}")
    add("--backend-whitelist", nargs="*", metavar="KEY", help="write only these keys, and the Composite ones")
    add("--static-dispatch-backend", nargs="*", metavar="KEY", help="call these keys' kernels past the dispatcher")
    add("--op-registration-whitelist", nargs="*", metavar="OP", help="register only these, such as aten::add")
    add("--op-selection-yaml-path", metavar="FILE", type=_path, help="register only the operators in this file")
    for name, purpose in _SWITCHES.items():
        add(f"--{name}", action="store_true", help=purpose)
    build_files.add_options(add)
    folder("--cache", help="the cache folder")
    add("--torch-version", default="", metavar="X.Y", help="the release whose rules apply")
    add("--jobs", type=_count, default=0, metavar="N", help="processes to use (default: one per core)")
    add("--json", action="store_true", help="print the result and the diagnostics as JSON")
    return parser


def _settings(values: argparse.Namespace) -> Settings:
    source, out, names = values.source_path, values.install_dir, values.op_registration_whitelist
    folders = [("aoti", values.aoti_install_dir)]
    # Under two names, one file would be removed as the other's leftover.
    headeronly = values.headeronly_install_dir
    if apart := bool(headeronly) and os.path.realpath(headeronly) != os.path.realpath(os.path.join(out, "core")):
        folders.append(("headeronly", headeronly))
    implied = ("mps", "xpu") if values.update_aoti_c_shim else ()
    emit = EmitOptions(
        drop_in=True,
        per_operator_headers=values.per_operator_headers,
        fine_shards=values.fine_shards,
        rocm=values.rocm,
        devices=tuple(name for name in ("mps", "xpu", "mtia") if getattr(values, name) or name in implied),
        only_keys=tuple(sorted(set(values.backend_whitelist or ()))),
        static_dispatch=tuple(dict.fromkeys(values.static_dispatch_backend or ())),
        selected=None if names is None else tuple(sorted({*names, *(f"{name}.*" for name in names)})),
        skip_registration=values.skip_dispatcher_op_registration,
        force_schemas=values.force_schema_registration,
        headeronly_apart=apart,
        extend_shims=values.extend_aoti_c_shim,
    )
    config, configured = find_config()
    version = values.torch_version or configured.get("torch-version", "")
    # A vendor's YAML belongs to no checkout. Run from the root of one, `python -m` would use that one's torchgen.
    borrowed = os.path.basename(os.path.abspath(source)) != "ATen" and os.path.isfile("torchgen/gen.py")
    borrowed = borrowed and not version and os.path.isfile("version.txt")
    return Settings(
        out=out,
        cache=values.cache or configured.get("cache") or default_cache(config),
        cache_size=configured.get("cache-size") or Settings._field_defaults["cache_size"],
        aten="./torch" if source == "torch" else source,
        torch_version=read_file("version.txt").decode(errors="replace") if borrowed else version,
        extra_inputs=("version.txt",) if borrowed else (),
        jobs=values.jobs or configured.get("jobs", 0),
        emit=emit,
        steps=tuple(step for step in STEPS if step in values.generate),
        folders=tuple(folders),
        aoti=True,
        update_shims=values.update_aoti_c_shim,
        selection=values.op_selection_yaml_path or "",
        native_aot_folder=values.native_aot_ops_dir or "",
        no_native_aot=values.native_aot_ops_dir == "",
    )


def _shim_header(build: Build, device: str, path: str) -> bytes:
    from ..build.shim_headers import updated_header

    return updated_header(build.index(), device, path)


def run(arguments: Sequence[str]) -> int:
    parser = _parser()
    values = parser.read(arguments)
    if values.op_registration_whitelist is not None and values.op_selection_yaml_path:
        parser.error("give --op-registration-whitelist or --op-selection-yaml-path, not both")
    settings, headers = _settings(values), {}
    build = Build(settings, show_progress)
    for device in shim_devices(settings.emit) if settings.update_shims and "sources" in settings.steps else ():
        path = os.path.join(values.aoti_install_dir, f"c_shim_{device}.h")
        headers[path] = partial(_shim_header, build, device, path)
    build_files.run_with(build, values, values.xpu, headers)
    print_summary(build.summary(), values.json)
    return 0
