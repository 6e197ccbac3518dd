"""The generated AOTInductor C shims compile."""

from pathlib import Path

import pytest
from support import oracle
from support.checkouts import SHIMS, torchgen
from support.cpp import compile_cpp, include_all
from support.installed_torch import make_aten
from support.marks import needs


@needs("g++")
@pytest.mark.compiles
def test_the_shims_compile(tmp_path):
    make_aten(tmp_path / "ATen", oracle.subset())
    torchgen("-s", tmp_path / "ATen")
    source = include_all(Path("both.cpp"), [SHIMS / "c_shim_cpu.cpp", SHIMS / "c_shim_aten.cpp"])
    compile_cpp("g++", "-fsyntax-only", "-DAT_PER_OPERATOR_HEADERS", source)
