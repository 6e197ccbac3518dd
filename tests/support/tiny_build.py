"""A project of three small C++ files, for tests of compiling that need none of torch's slow headers."""

import ctypes
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

from opforge.compile import library, toolchain
from opforge.compile.builder import ObjectBuilder, lock_build_folder
from opforge.compile.job import CompileJob, TranslationUnit
from opforge.compile.report import CompileReport

#: Every source begins with this header. It has the name of one of torch's, so it is precompiled.
BASE = "out/c10/util/Flags.h"
_INCLUDE_BASE = "#include <c10/util/Flags.h>\n"
FILES = {
    "out/generated.cpp": _INCLUDE_BASE + 'int kernel();\nextern "C" int answer() { return BASE + kernel(); }\n',
    BASE: "#pragma once\n#define BASE 100\n",
    "src/kernel.cpp": _INCLUDE_BASE
    + '#include "value.h"\nconst char* where = __FILE__;\nint kernel() { return VALUE; }\n',
    "src/value.h": "#define VALUE 1\n",
    "src/other.cpp": _INCLUDE_BASE + "int other() { return 0; }\n",
}
SOURCES = ["generated.cpp", "kernel.cpp", "other.cpp"]


class Tiny:
    def __init__(self, root, cache=None):
        self.root, self.cache = root, cache or root / "cache"
        self.library = root / "libtiny.so"
        for name, text in FILES.items():
            if not (root / name).exists():
                self.write(name, text)

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def job(self, **options):
        units = tuple(TranslationUnit(self.root / name) for name in FILES if name.endswith(".cpp"))
        return CompileJob(self.root / "out", self.cache, self.root, units, ("-fPIC",), processes=2, **options)

    def build(self, **options):
        job, report = self.job(**options), CompileReport(self.library)
        with builder_for(job, report) as builder:
            builder.build()
            objects = [str(builder.object_path(unit)) for unit in job.translation_units]
            result = library.link(toolchain.find_compiler(), toolchain.find_torch(), objects, "", names_undefined=True)
            assert result.library and not result.undefined_symbols, result.printed
            self.library.write_bytes(result.library)
        return report

    def answer(self):
        # The loader would hand back the library that it already has under this name.
        copy = self.root / f"loaded{len(list(self.root.glob('loaded*')))}.so"
        shutil.copy(self.library, copy)
        return ctypes.CDLL(str(copy)).answer()


@contextmanager
def builder_for(job, report):
    with lock_build_folder(job.folder) as lock:
        yield ObjectBuilder(job, toolchain.find_torch(), toolchain.find_compiler(), lock, report)


def names(paths):
    return sorted(path.name for path in paths)


def warnings(report):
    return [diagnostic.message for diagnostic in report.diagnostics if diagnostic.severity == "warning"]


if __name__ == "__main__":
    Tiny(Path(sys.argv[1]), Path(sys.argv[2])).build()
