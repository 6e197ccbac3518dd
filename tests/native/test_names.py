"""What `check` accepts, compiles. This is a short run of tests/slow/names.py."""

import random
from pathlib import Path

import pytest
from support import name_sweep, taken_names
from support.commands import generate
from support.cpp import compile_cpp
from support.files import write
from support.marks import needs

pytestmark = [pytest.mark.compiles, needs("g++")]
#: Names that users have met.
KNOWN = {"select", "log", "time", "T", "NAN", "result_", "self_clone", "native", "c10", "errno", "assert", "linux"}
KNOWN.add("OPFORGE_REGISTRATION_SUPPORT_H")


def test_the_names_that_check_accepts_compile():
    rng, entries = random.Random(0), ""
    plain, with_parameters = taken_names.macros("g++")
    for place in name_sweep.ENTRIES:
        names = {*KNOWN, *rng.sample(sorted(plain), 10), *rng.sample(sorted(with_parameters), 10)}
        names.update(rng.sample(sorted(name_sweep.template_identifiers()), 30))
        accepted = name_sweep.accepted(place, names)
        assert "T" in accepted and "self_clone" in accepted
        # An argument may be named as a macro is, because C++ gets another name for it.
        assert ("NAN" in accepted) == (place == "argument")
        entries += name_sweep.entries_for(place, accepted)
    name_sweep.compile_generated(entries)


def test_operators_may_share_a_kernel_with_a_default_argument():
    entry = "- func: lab::{}(Tensor self, int times={}) -> Tensor\n  dispatch: {{CPU: lab::shared}}\n"
    write(Path("ops.yaml"), entry.format("first", 1) + entry.format("second", 2))
    generate("--ops", "ops.yaml", "--out", "out")
    source = "#include <lab/NativeFunctions.h>\nauto call(const at::Tensor& x) { return lab::native::shared(x); }\n"
    compile_cpp("g++", "-fsyntax-only", "-Iout", write(Path("kernels.cpp"), source))
