"""opforge backend-stubs: the flags, file names, class and registrations of python -m torchgen.gen_backend_stubs."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..base.diagnostics import Problems
from ..build.inputs import read_file
from ..build.run import Build
from ..build.settings import Settings
from ..products.options import EmitOptions
from ..syntax.text import decode
from .configuration import default_cache, find_config
from .parser import Parser
from .report import conclude

_BACKEND = re.compile(r"""(?:^|[{,])[ \t"']*backend["' \t]*:[\s"']*(\w+)""", re.M)


def run(arguments: Sequence[str]) -> int:
    parser = Parser("backend-stubs")
    # Builds may shorten these flags, as gen_backend_stubs lets them.
    parser.allow_abbrev = True
    add = parser.add_argument
    add("-s", "--source-yaml", "--source_yaml", metavar="FILE", help="the backend's YAML")
    add("-o", "--output-dir", "--output_dir", metavar="DIR", help="the output folder")
    add("--impl-path", "--impl_path", metavar="FILE", help="a C++ file that must define every kernel")
    add("--dry-run", "--dry_run", metavar="VALUE", nargs="?", const="1", help="with any value but '', write nothing")
    add("--cache", metavar="DIR", help="the cache folder")
    add("--torch-version", "--torch_version", metavar="X.Y", default="", help="the release whose rules apply")
    values = parser.read(arguments)
    if not values.source_yaml or not values.output_dir:
        parser.error("both --source-yaml and --output-dir are required")
    # Some builds write several backends into one folder. With a step each, none removes the files of another.
    backend = _BACKEND.search(decode(values.source_yaml, read_file(values.source_yaml)))
    config, configured = find_config()
    settings = Settings(
        out=values.output_dir,
        cache=values.cache or configured.get("cache") or default_cache(config),
        backends=(values.source_yaml,),
        torch_version=values.torch_version or configured.get("torch-version", ""),
        emit=EmitOptions(drop_in=True, fine_shards=False),
        steps=(f"backend {backend[1] if backend else ''}",),
        impl=(values.impl_path,) if values.impl_path else (),
    )
    build = Build(settings)
    if not values.dry_run:
        conclude("", build.generate().warnings, False)
        return 0
    build.index()
    warnings = Problems(build.summary().warnings)
    if values.dry_run.lower() in ("false", "0", "no"):
        warnings.warning(f"nothing is written: any value of --dry-run, even '{values.dry_run}', turns it on", None)
    conclude("", warnings, False)
    return 0
