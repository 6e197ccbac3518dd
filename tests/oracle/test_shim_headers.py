"""opforge and torchgen accept each other's AOTInductor shim headers."""

import shutil

from support import oracle
from support.checkouts import SHIMS, UPDATE_SHIMS, refused, shim_headers, torchgen
from support.commands import spawn
from support.files import edit, write
from support.installed_torch import ATEN, TORCH, make_aten


def test_torchgen_accepts_its_header_after_our_update(tmp_path):
    operators = make_aten(tmp_path / "ATen", "- func: zap(Tensor self) -> Tensor\n")
    flags = ("-s", tmp_path / "ATen", "--generate", "sources", "--mps", "--xpu")
    assert spawn("torchgen.gen", *flags, UPDATE_SHIMS).status == 0
    empty = shim_headers()
    write(operators, oracle.subset())
    torchgen(*flags, UPDATE_SHIMS)
    assert all(len(data) > len(empty[name]) for name, data in shim_headers().items())
    theirs = spawn("torchgen.gen", *flags)
    assert theirs.status == 0, theirs.err


def test_the_wheels_headers_pass_the_check():
    shutil.copytree(TORCH / "include" / SHIMS, SHIMS)
    assert torchgen("-s", ATEN, "--mps", "--xpu", "--dry-run")["diagnostics"] == []
    edit(SHIMS / "c_shim_mps.h", "aoti_torch_mps_abs(", "aoti_torch_mps_absolute(")
    assert "aoti_torch_mps_absolute would no longer exist" in refused("-s", ATEN, "--mps", "--xpu", "--dry-run")
