"""The AOTInductor C shims, and the checked-in headers that hold their ABI."""

from pathlib import Path

import pytest
from support.checkouts import OUT, SHIMS, UPDATE_SHIMS, make_checkout, refused, shim_headers, torchgen
from support.commands import generate, opforge
from support.files import edit, snapshot

LISTS = Path("torchgen/aoti/fallback_ops.py")


def test_a_new_argument_fails_with_the_difference_until_it_has_a_version():
    operators = make_checkout()
    torchgen(UPDATE_SHIMS)
    assert torchgen()["diagnostics"] == []
    good = snapshot(OUT), snapshot(SHIMS)
    edit(operators, "int times=1", "int times=1, bool fast=True")
    # After the first, the family comes from the cache.
    for flags in ((), (), ("--dry-run",), ("--generate", "sources")):
        message = refused(*flags)
        assert "native_functions.yaml:1:" in message
        assert "- aoti_torch_cpu_zap(AtenTensorHandle self, int64_t times, AtenTensorHandle* ret0)" in message
        assert "+ aoti_torch_cpu_zap(AtenTensorHandle self, int64_t times, int32_t fast, Aten" in message
        assert '"v2": {"new_args": [...]}' in message
    assert (snapshot(OUT), snapshot(SHIMS)) == good
    torchgen("--generate", "headers")

    edit(LISTS, '"aten.zap.default": {}', '"aten.zap.default": {"v2": {"new_args": ["fast"]}}')
    assert "aoti_torch_cpu_zap_v2 is not declared" in refused()
    torchgen(UPDATE_SHIMS)
    torchgen()
    _, newer, older = "".join((SHIMS / "c_shim_cpu.cpp").read_text().split()).split("aoti_torch_cpu_zap")
    assert "at::cpu::zap(resolve_tensor_dispatch_flags(self),times,fast)" in newer
    assert "at::cpu::zap(resolve_tensor_dispatch_flags(self),times,true)" in older


def test_an_edited_header_is_checked_though_the_outputs_are_fresh():
    make_checkout()
    torchgen(UPDATE_SHIMS)
    torchgen()
    header = SHIMS / "c_shim_cuda.h"
    edit(header, "(AtenTensorHandle self, int64_t times", "(\n  AtenTensorHandle  self, /* how often; */ int64_t times")
    assert torchgen()["written"] == []
    edit(
        header, "#if TORCH_FEATURE_VERSION >= TORCH_VERSION_2_10_0", "#if TORCH_FEATURE_VERSION >= TORCH_VERSION_2_9_0"
    )
    assert "since TORCH_VERSION_2_9_0" in refused()


def test_a_shim_may_not_vanish():
    operators = make_checkout()
    torchgen(UPDATE_SHIMS)
    edit(operators, "    CUDA: zap_cuda\n", "")
    assert "c_shim_cuda.h:13:1: error: the AOTInductor shim aoti_torch_cuda_zap would no longer exist" in refused()


def test_the_headers_are_never_removed_and_an_update_restores_them():
    make_checkout()
    assert "c_shim_aten.h, c_shim_cpu.h, c_shim_cuda.h not found" in torchgen()["diagnostics"][0]["message"]
    assert shim_headers() == {}
    torchgen(UPDATE_SHIMS)
    good = shim_headers()
    assert len(good) == 5
    edit(SHIMS / "c_shim_xpu.h", "int64_t times", "int32_t times")
    (SHIMS / "c_shim_cpu.h").unlink()
    torchgen(UPDATE_SHIMS)
    assert shim_headers() == good
    assert "@aoti/c_shim_xpu.cpp" in torchgen()["removed"]
    assert opforge("clean", "--out", OUT).status == 0
    assert shim_headers() == good


def test_generate_writes_shims_only_on_request_and_checks_the_checkouts_headers():
    operators = make_checkout()
    torchgen(UPDATE_SHIMS)
    run = ("--aten", "aten/src/ATen", "--out", "out")
    generate(*run)
    assert not Path("out/torch").exists()
    generate(*run, "--aoti")
    sources = {name: (SHIMS / name).read_bytes() for name in ("c_shim_aten.cpp", "c_shim_cpu.cpp", "c_shim_cuda.cpp")}
    assert snapshot("out" / SHIMS) == sources
    edit(operators, "int times", "float times")
    assert "aoti_torch_cpu_zap would change" in opforge("generate", *run, "--aoti").err
    generate(*run)
    assert not Path("out/torch").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{},", "{}", "error: invalid Python"),
        ("{},", "versions(),", "fallback_ops.py:2:25: error: this value is known only by running this file"),
        ("{},", "[],", "fallback_ops.py:2:5: error: this operator's entry must be a dict"),
        ("{},", '{"v1": {}},', "has the key 'v1'"),
        ("{},", '{"v2": ["fast"]},', "whose 'new_args' is a list of names"),
        ("_2_10_0", "_2_10_0\\n#error", "not of the form TORCH_VERSION_X_Y_Z"),
        ('"aten.zap.default": {}', "**more", "must have a name"),
        ("aten_shimified_ops", "other", "'aten_shimified_ops' must be a literal dict"),
        ("aten_shim", "inductor_fallback_ops.update(more)\naten_shim", ":5:1: error: 'inductor_fallback_ops' is known"),
        ("aten_shim", "inductor_fallback_ops['x'] = {}\naten_shim", ":5:1: error: 'inductor_fallback_ops' is known"),
    ],
)
def test_a_bad_list_is_reported_at_its_place(old, new, message):
    make_checkout()
    edit(LISTS, old, new)
    assert message in refused()


def test_the_lists_are_not_run_and_a_comment_in_them_renders_nothing():
    make_checkout()
    torchgen()
    LISTS.write_text("# more\nopen('ran', 'w')\n" + LISTS.read_text())
    assert torchgen()["rendered"] == 0
    assert not Path("ran").exists()
