"""explain and graph after a real compile. It builds a precompiled header, which is too slow for the suite.

pytest tests/slow/explain_compile.py
"""

import pytest
from support.commands import spawn
from support.files import edit, write
from support.marks import needs


@needs("g++")
@pytest.mark.compiles
def test_explain_predicts_what_is_compiled(tmp_path):
    path = write(tmp_path / "ops.yaml", "- func: toy::f(int x) -> int\n  dispatch: {CPU: f}\n")
    body = "#include <cstdint>\nnamespace at::native { int64_t f(int64_t x) { return x; } }\n"
    source = write(tmp_path / "kernels.cpp", body)
    options = ("--ops", path, "--sources", "kernels.cpp", "--out", "out", "--json")
    environment = {"CXXFLAGS": "-O0"}
    assert spawn("opforge", "compile", *options, **environment).status == 0
    assert spawn("opforge", "explain", *options, **environment).json["recompile"] == {}
    edit(source, "return x", "return -x")
    assert list(spawn("opforge", "explain", *options, **environment).json["recompile"]) == ["kernels.cpp"]
    tasks = spawn("opforge", "graph", "--ops", path, "--out", "out", "--json").json["tasks"]
    assert tasks[-1]["name"] == "compile" and tasks[-1]["seconds"] > 0
