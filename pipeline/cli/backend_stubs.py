"""opforge backend-stubs: the flags, file names, class and registrations of python -m torchgen.gen_backend_stubs."""

import argparse
import re
from collections.abc import Sequence

from ..base.diagnostics import Problems
from ..build.run import Run
from ..build.settings import Settings
from ..products.options import TORCHGEN_STYLE, EmitOptions
from ..syntax.text import decode
from ..system.recorder import Recorder
from .configuration import find_configuration
from .parser import Parser
from .report import print_diagnostics

#: Finds the value of `backend:` without a YAML parser, which a run with nothing to do must not load.
_BACKEND_NAME = re.compile(r"""(?:^|[{,])[ \t"']*backend["' \t]*:[\s"']*(\w+)""", re.MULTILINE)


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    values = parser.read(arguments)
    if not values.source_yaml or not values.output_dir:
        parser.error("both --source-yaml and --output-dir are required")
    recorder = Recorder()
    run = Run(_settings(values, recorder), recorder)
    if not values.dry_run:
        print_diagnostics(run.generate().warnings)
        return 0
    run.check()
    warnings = Problems(run.summary().warnings)
    if values.dry_run.lower() in ("false", "0", "no"):
        warnings.warning(f"nothing is written: any value of --dry-run, even '{values.dry_run}', turns it on", None)
    print_diagnostics(warnings)
    return 0


def _parser() -> Parser:
    parser = Parser("backend-stubs")
    # Builds may shorten these flags, as gen_backend_stubs lets them.
    parser.allow_abbrev = True
    add = parser.add_argument
    add("-s", "--source-yaml", "--source_yaml", metavar="FILE", help="the backend's YAML")
    add("-o", "--output-dir", "--output_dir", metavar="DIR", help="the output folder")
    add("--impl-path", "--impl_path", metavar="FILE", help="a C++ file that must define every kernel")
    add("--dry-run", "--dry_run", metavar="VALUE", nargs="?", const="1", help="with any value but '', write nothing")
    add("--cache", metavar="DIR", help="the cache folder")
    add("--torch-version", "--torch_version", metavar="X.Y", help="the release whose rules apply")
    return parser


def _settings(values: argparse.Namespace, recorder: Recorder) -> Settings:
    backend = _BACKEND_NAME.search(decode(values.source_yaml, recorder.read(values.source_yaml)))
    configuration = find_configuration(recorder)
    return Settings(
        out=values.output_dir,
        cache=values.cache or configuration.cache_folder(),
        cache_size=configuration.cache_size(),
        jobs=configuration.values.get("jobs"),
        backends=(values.source_yaml,),
        impl=(values.impl_path,) if values.impl_path else (),
        torch_version=values.torch_version or configuration.values.get("torch-version"),
        emit=EmitOptions(style=TORCHGEN_STYLE, fine_shards=False),
        # Some builds write several backends into one folder. With an owner each, none removes the files of another.
        owner=f"backend {backend[1] if backend else ''}",
    )
