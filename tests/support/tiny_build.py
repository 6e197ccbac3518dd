"""A project of three small C++ files, for tests of compiling that need none of torch's slow headers."""

import ctypes
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

from opforge.compile import library, toolchain
from opforge.compile.build_folder import lock_build_folder
from opforge.compile.builder import ObjectBuilder
from opforge.compile.job import PRELUDE, CompileJob, TranslationUnit
from opforge.compile.report import CompileReport

FILES = {
    "out/generated.cpp": '#include <base.h>\nint kernel();\nextern "C" int answer() { return BASE + kernel(); }\n',
    "out/base.h": "#pragma once\n#define BASE 100\n",
    "src/kernel.cpp": '#include "value.h"\nconst char* where = __FILE__;\nint kernel() { return VALUE; }\n',
    "src/value.h": "#define VALUE 1\n",
    "src/other.cpp": "int other() { return 0; }\n",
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
        translation_units = tuple(TranslationUnit(self.root / name) for name in FILES if name.endswith(".cpp"))
        preludes = {PRELUDE: "#include <base.h>\n"}
        return CompileJob(
            self.root / "out", self.cache, translation_units, preludes, ("-fPIC",), processes=2, **options
        )

    def build(self, **options):
        job, report = self.job(**options), CompileReport(self.library)
        with builder_for(job) as builder:
            builder.build(report)
            objects = [str(builder.object_path(translation_unit)) for translation_unit in job.translation_units]
            result = library.link(toolchain.find_compiler(), toolchain.find_torch(), objects, self.library)
        assert result.succeeded, result.printed
        return report

    def answer(self):
        # The loader would hand back the library that it already has under this name.
        copy = self.root / f"loaded{len(list(self.root.glob('loaded*')))}.so"
        shutil.copy(self.library, copy)
        return ctypes.CDLL(str(copy)).answer()


@contextmanager
def builder_for(job):
    with lock_build_folder(job.folder) as lock:
        yield ObjectBuilder(job, toolchain.find_torch(), toolchain.find_compiler(), lock)


def names(paths):
    return sorted(path.name for path in paths)


def warnings(report):
    return [diagnostic.message for diagnostic in report.diagnostics if diagnostic.severity == "warning"]


if __name__ == "__main__":
    Tiny(Path(sys.argv[1]), Path(sys.argv[2])).build()
