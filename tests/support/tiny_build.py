"""A project of three small C++ files, for tests of the compile engine that need none of torch's slow headers."""

import ctypes
import shutil
import sys
from pathlib import Path

from opforge.compile import engine, library, toolchain
from opforge.compile.plan import PRELUDE, Plan, Report, Unit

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

    def plan(self, **options):
        units = tuple(Unit(self.root / name) for name in FILES if name.endswith(".cpp"))
        preludes = {PRELUDE: "#include <base.h>\n"}
        return Plan(self.root / "out", self.cache, units, preludes, ("-fPIC",), **{"jobs": 2, **options})

    def build(self, **options):
        plan, report = self.plan(**options), Report(self.library)
        torch, compiler = toolchain.find_torch(), toolchain.find_compiler()
        with engine.locked(plan.folder) as lock:
            maker = engine.Engine(plan, torch, compiler, lock)
            maker.build(report)
            outcome = library.link(compiler, torch, [str(maker.object_of(unit)) for unit in plan.units], self.library)
        assert outcome.linked, outcome.output
        return report

    def answer(self):
        # The loader would hand back the library that it already has under this name.
        copy = self.root / f"loaded{len(list(self.root.glob('loaded*')))}.so"
        shutil.copy(self.library, copy)
        return ctypes.CDLL(str(copy)).answer()


def names(paths):
    return sorted(path.name for path in paths)


def warnings(report):
    return [diagnostic.message for diagnostic in report.diagnostics if diagnostic.severity == "warning"]


if __name__ == "__main__":
    Tiny(Path(sys.argv[1]), Path(sys.argv[2])).build()
