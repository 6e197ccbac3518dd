"""What differs between releases. tests/slow/against_torchgen.py compares each release with its own torchgen."""

from pathlib import Path

import pytest
from support.checkouts import OPERATORS, OUT, SHIMS, make_checkout, refused, torchgen
from support.commands import generate, opforge
from support.files import edit, write
from support.installed_torch import make_aten

DECLARATION = Path("torch/_native/ops/mix/aot.py")
MIX = 'import missing_module\nATEN_OP = "mix"\nDISPATCH_KEY = "CUDA"\n'


def checkout(version, declaration=None, operators=OPERATORS):
    frames = make_checkout(version, operators).parent.parent / "templates"
    write(frames / "NativeAotStubs.h", "${native_aot_stub_declarations}\n")
    write(frames / "NativeAotStubs.cpp", "${native_aot_stub_definitions}\n")
    if declaration:
        write(DECLARATION, declaration)


def text(name):
    """Returns a generated file's text, with each run of white space as one space."""
    return " ".join((OUT / name).read_text().split())


@pytest.mark.parametrize(
    ("version", "string", "cuda_export", "has_stubs"),
    [
        ("2.13.0", "c10", "TORCH_API", False),
        ("2.14.1", "c10", "TORCH_API", False),
        ("2.15.0a0", "c10", "TORCH_CUDA_CPP_API", True),
        ("2.16.0", "::std", "TORCH_CUDA_CPP_API", True),
        ("3.1.0", "::std", "TORCH_CUDA_CPP_API", True),
    ],
)
def test_the_checkouts_version_chooses_the_rules(version, string, cuda_export, has_stubs):
    checkout(version, operators=OPERATORS.replace("int times=1", "str how"))
    warnings = [warning["message"] for warning in torchgen("--update-aoti-c-shim")["diagnostics"]]
    declaration = f"{cuda_export} at::Tensor zap_cuda(const at::Tensor & self, {string}::string_view how);"
    assert declaration in text("NativeFunctions.h")
    assert (OUT / "NativeAotStubs.cpp").exists() == has_stubs
    if version.startswith("3"):
        [warning] = warnings
        assert "is newer than this opforge" in warning
    else:
        assert warnings == []
    assert ("resolve_tensor" in (SHIMS / "c_shim_aten.cpp").read_text()) == (string == "c10")


def test_a_declared_kernel_is_offered_the_call_before_impl():
    checkout("2.15.0")
    torchgen()
    plain = text("RegisterCUDA_0.cpp")
    write(DECLARATION, MIX)
    assert set(torchgen()["written"]) == {"NativeAotStubs.h", "NativeAotStubs.cpp", "RegisterCUDA_0.cpp"}
    parameters = "const at::Tensor & self, const at::Tensor & other, const at::Tensor & out"
    assert f"bool (*)({parameters}); DECLARE_DISPATCH(mix_aot_fn, mix_aot_stub)" in text("NativeAotStubs.h")
    assert "DEFINE_DISPATCH(mix_aot_stub);" in text("NativeAotStubs.cpp")
    source, stub = text("RegisterCUDA_0.cpp"), "at::native::mix_aot_stub"
    assert "#include <ATen/Context.h> #include <ATen/NativeAotStubs.h>" in source
    offer = (
        f"if (!(at::globalContext().allowNativeAot() && {stub}.is_device_supported(c10::DeviceType::CUDA) && {stub}("
    )
    assert source.count(offer) == source.count("opforge_kernel.impl(") > 0

    write(DECLARATION, MIX + "def cpp_launch(spec, launch): ...\n")
    assert torchgen()["rendered"] == 0
    write(DECLARATION, MIX + "UNCONDITIONAL = True\n")
    torchgen()
    assert "(!at::globalContext().maskUnconditionalNativeAot() &&" in text("RegisterCUDA_0.cpp")
    torchgen("--native_aot_ops_dir=")
    assert text("RegisterCUDA_0.cpp") == plain


def test_an_unstructured_declaration_returns_the_kernels_result():
    checkout("2.16.0", MIX.replace("mix", "zap") + "STRUCTURED = False\n")
    torchgen()
    assert "int64_t times, at::Tensor& aot_result);" in text("NativeAotStubs.h")
    call = "zap_aot_stub(c10::DeviceType::CUDA, self, times, opforge_aot_result)) { return opforge_aot_result; }"
    assert call in text("RegisterCUDA_0.cpp")
    assert "'zap' is not the functional variant of a structured operator" in refused("--torch-version", "2.15")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"mix"', '"blend"', "aot.py:2:11: error: there is no operator 'blend'"),
        ('"mix"', '"mix.out"', "aot.py:2:11: error: 'mix.out' is not the functional variant"),
        ('"mix"', '"mix"; STRUCTURED = False', "must be an unstructured functional operator"),
        ('"mix"', '"mix"; UNCONDITIONAL = 1', "UNCONDITIONAL must be a bool"),
        ("ATEN_OP", "OP", "ATEN_OP must be a str"),
        ('"CUDA"', '"CDUA"', "did you mean 'CUDA'?"),
    ],
)
def test_a_wrong_declaration_is_reported_at_its_place(old, new, message):
    checkout("2.16.0", MIX.replace(old, new))
    assert message in refused()


@pytest.mark.parametrize(
    "code", ["def declarations(): ...", "from other import *", "if flag:\n  ATEN_OP = 'zap'", "STRUCTURED = flag()"]
)
def test_a_declaration_that_must_be_run_is_refused_with_the_flag_that_turns_it_off(code):
    checkout("2.16.0", MIX + code)
    assert "only by running this file" in refused()
    assert "--native-aot-ops-dir=" in refused()
    torchgen("--native-aot-ops-dir=")
    assert "--no-native-aot" in opforge("generate", "--aten", "aten/src/ATen").err
    generate("--aten", "aten/src/ATen", "--no-native-aot")


def test_two_declarations_for_one_key_are_refused_and_for_two_keys_share_a_stub():
    checkout("2.16.0", MIX)
    second = write(Path("torch/_native/ops/other/aot.py"), MIX)
    assert "'mix' has a second declaration for CUDA" in refused()
    edit(second, "CUDA", "CPU")
    torchgen()
    assert text("NativeAotStubs.cpp").count("DEFINE_DISPATCH") == 1


def test_declarations_are_found_through_a_link_to_aten():
    checkout("2.16.0", MIX)
    Path("link").symlink_to("aten/src/ATen")
    torchgen("--source-path", "link", "--torch-version", "2.16")
    assert "mix_aot_stub" in text("RegisterCUDA_0.cpp")


@pytest.mark.parametrize("folder", ["pytorch/aten/src/ATen", "link"])
def test_a_checkouts_version_file_chooses_the_rules(folder):
    make_aten(Path("pytorch/aten/src/ATen"), "- func: zap(Tensor self, str mode) -> Tensor\n")
    write(Path("pytorch/version.txt"), "2.8.0a0\n")
    Path("link").symlink_to("pytorch/aten/src/ATen")
    result = opforge("check", "--aten", folder)
    assert result.status == 1
    assert "version.txt:1:1: error: torch 2.8 is too old" in result.err
    assert opforge("check", "--aten", "pytorch/aten/src/ATen", "--torch-version", "2.13").status == 0


def test_a_version_that_is_not_a_number_is_bad_usage():
    result = opforge("generate", "--aten", "torch", "--torch-version", "new")
    assert result.status == 2
    assert "is not a torch version" in result.err
