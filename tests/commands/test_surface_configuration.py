"""The released configuration keys, in each place where they may stand, and the environment variables."""

import contextlib
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
from surface_project import (
    ATEN,
    LIBRARY,
    enter_project,
    files_in,
    json_of,
    opforge,
    read,
    run_module,
    succeed,
    write,
)

OPS = {"ops": ["ops.yaml"]}
OUT = "build/generated"

#: Options, and a path that exists after `generate` only if the last of them took effect.
EFFECTS = [
    ({"aten": "aten"}, f"{OUT}/ATen/ops/glow.h"),
    ({"ops": ["ops.yaml", "other.yaml"]}, f"{OUT}/annex/Functions.h"),
    ({"aten": "aten", "backend": ["backend.yaml"]}, f"{OUT}/PrivateUse1NativeFunctions.h"),
    ({"aten": "aten", "backend": ["backend.yaml"], "shards": 2}, f"{OUT}/RegisterPrivateUse1_support.cpp"),
    ({"aten": "aten", "mps": True}, f"{OUT}/ATen/MPSFunctions.h"),
    ({"aten": "aten", "xpu": True}, f"{OUT}/ATen/XPUFunctions.h"),
    ({"aten": "aten", "mtia": True}, f"{OUT}/ATen/MTIAFunctions.h"),
    ({"aten": "aten", "aoti": True}, f"{OUT}/torch/csrc/inductor/aoti_torch/generated/c_shim_cpu.cpp"),
    (OPS | {"out": "elsewhere"}, "elsewhere/lab/Functions.h"),
    (OPS | {"cache": "chosen-cache"}, "chosen-cache"),
]

#: A sound value for every key.
EVERY_KEY = {
    "aten": "aten",
    "ops": ["ops.yaml"],
    "backend": ["backend.yaml"],
    "torch-version": "2.13",
    "shards": 2,
    "templates": "overrides",
    "rocm": True,
    "mps": True,
    "xpu": True,
    "mtia": True,
    "aoti": True,
    "no-native-aot": True,
    "out": "out",
    "cache": "cache",
    "cache-size": "500M",
    "jobs": 1,
    "json": True,
    "impl": ["kernels.cpp"],
    "keys": ["CPU"],
    "overlay": True,
    "sources": ["kernels.cpp"],
    "library": "lib.so",
    "remote": "file:/shared",
    "remote-read-only": True,
    "launcher": "env",
}
KERNELS = """\
namespace lab::native { at::Tensor glow_cpu(const at::Tensor& self) { return self; } }
namespace toy { at::Tensor PrivateUse1NativeFunctions::glow(const at::Tensor& self) { return self; } }
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    enter_project(tmp_path, monkeypatch)


def toml(options):
    """For strings, numbers, booleans and lists of those, JSON is also TOML."""
    return "".join(f"{key} = {json.dumps(value)}\n" for key, value in options.items())


def through_flags(options):
    flags = []
    for key, value in options.items():
        for item in value if isinstance(value, list) else [value]:
            flags.append(f"--{key}" if item is True else f"--{key}={item}")
    return opforge("generate", *flags)


def through_opforge_toml(options):
    write("opforge.toml", toml(options))
    return opforge("generate")


def through_pyproject_toml(options):
    write("pyproject.toml", "[tool.opforge]\n" + toml(options))
    return opforge("generate")


def through_doit_tasks(options):
    write("dodo.py", f"import opforge\nglobals().update(opforge.doit_tasks(**{options!r}))\n")
    return run_module("doit")


def through_doit_variables(options):
    write("dodo.py", "import opforge\nglobals().update(opforge.doit_tasks())\n")
    variables = [f"{key}={','.join(value) if isinstance(value, list) else value}" for key, value in options.items()]
    return run_module("doit", "generate", *variables)


@pytest.mark.parametrize("give", [through_flags, through_opforge_toml])
@pytest.mark.parametrize(("options", "path"), EFFECTS, ids=[list(options)[-1] for options, _ in EFFECTS])
def test_an_option_takes_effect(give, options, path):
    outcome = give(options)
    assert outcome.status == 0, outcome.err
    assert Path(path).exists()


@pytest.mark.parametrize("give", [through_flags, through_opforge_toml])
def test_the_options_that_add_no_file_take_effect(give):
    give({"aten": "aten", "rocm": True})
    assert "ATen/hip/" in "".join(read(path) for path in Path(OUT).glob("ATen/RegisterCUDA*.cpp"))
    assert "too old" in give(OPS | {"torch-version": "2.8"}).err
    assert "glow_cpu" in give(OPS | {"impl": ["nothing.cpp"]}).err
    write("overrides/register/wrapper.cpp.j2", "// overridden\n")
    assert json.loads(give(OPS | {"templates": "overrides", "json": True}).out)["ok"]
    assert "// overridden" in read(f"{OUT}/lab/RegisterCPU.cpp")


@pytest.mark.parametrize("separator", ["-", "_"])
@pytest.mark.parametrize(
    "give", [through_opforge_toml, through_pyproject_toml, through_doit_tasks, through_doit_variables]
)
def test_every_key_is_accepted(give, separator):
    Path("overrides").mkdir()
    write("kernels.cpp", KERNELS)
    outcome = give({key.replace("-", separator): value for key, value in EVERY_KEY.items()})
    assert outcome.status == 0, outcome.err
    assert json.loads(outcome.out)["ok"]
    assert {"lab/Functions.h", "RegisterPrivateUse1_support.cpp"} <= files_in("out")


def test_an_unknown_key_is_bad_usage():
    assert through_opforge_toml(OPS | {"conjure": True}).status == 2


def test_a_list_key_takes_one_string():
    assert through_opforge_toml({"ops": "ops.yaml"}).status == 0
    assert "lab/Functions.h" in files_in(OUT)


@pytest.mark.parametrize(("size", "limit"), [("500M", 500 * 2**20), ("5G", 5 * 2**30)])
def test_sizes(size, limit):
    write("opforge.toml", toml({"cache-size": size}))
    assert json_of("cache", "stats")["limit"] == limit


def test_the_nearest_configuration_counts_and_its_paths_are_relative_to_it(monkeypatch):
    write("opforge.toml", toml(OPS))
    write("inner/opforge.toml", toml({"ops": "../other.yaml"}))
    Path("inner/deeper").mkdir()
    monkeypatch.chdir("inner/deeper")
    succeed("generate")
    assert os.listdir() == []
    assert "annex/Functions.h" in files_in(f"../{OUT}")


def test_the_command_line_wins():
    write("opforge.toml", toml(OPS | {"out": "configured"}))
    succeed("generate", "--out", "given")
    assert files_in("given")
    assert not files_in("configured")


def test_other_inputs_on_the_command_line_drop_the_keys_that_describe_the_configured_ones():
    write(
        "opforge.toml", toml(OPS | {"impl": "absent.cpp", "sources": "absent.cpp", "templates": "absent", "shards": 2})
    )
    succeed("generate", "--ops", "other.yaml")
    assert "annex/Operators.cpp" in files_in(OUT)
    assert "lab/Functions.h" not in files_in(OUT)
    # This command reads the sources, so it would fail if the absent one still counted.
    succeed("cache", "key", "--ops", "other.yaml")


def test_torchgen_reads_only_its_own_keys_of_the_configuration():
    write("opforge.toml", toml({"mps": True, "out": "configured", "cache": "chosen-cache"}))
    succeed("torchgen", "-s", "aten")
    assert "CPUFunctions.h" in files_in("build/aten/src/ATen")
    assert "MPSFunctions.h" not in files_in("build/aten/src/ATen")
    assert Path("chosen-cache").is_dir()
    write("opforge.toml", toml({"torch-version": "2.8"}))
    assert "too old" in opforge("torchgen", "-s", "aten").err


#: Each place for the cache, with the one that wins first.
CACHES = ["flag-cache", "configured-cache", "environment-cache", "cache", "xdg/opforge", "home/.cache/opforge"]


@pytest.mark.parametrize("winner", CACHES)
def test_where_the_cache_is(winner, tmp_path, monkeypatch):
    offered = CACHES[CACHES.index(winner) :]
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    if "xdg/opforge" in offered:
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))
    if "cache" in offered:
        write("opforge.toml", toml({"cache": "configured-cache"} if "configured-cache" in offered else {}))
    if "environment-cache" not in offered:
        monkeypatch.delenv("OPFORGE_CACHE")
    flags = ["--cache", "flag-cache"] if "flag-cache" in offered else []
    succeed("generate", *LIBRARY, *flags)
    assert [cache for cache in CACHES if Path(cache).exists()] == [winner]


def test_github_actions_gets_annotations_with_paths_from_its_workspace(tmp_path, monkeypatch):
    assert opforge("check", "--ops", "broken.yaml").out == ""
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path.parent))
    annotation = opforge("check", "--ops", "broken.yaml").out
    assert annotation.startswith(f"::error file={tmp_path.name}/broken.yaml,line=1,col=35")


@pytest.mark.parametrize(
    ("environment", "coloured"),
    [({"TERM": "xterm"}, True), ({"TERM": "xterm", "NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)],
)
def test_colour_on_a_terminal(environment, coloured):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "opforge", "check", "--ops", "broken.yaml"]
    subprocess.run(command, stderr=terminal, env=os.environ | environment)
    os.close(terminal)
    shown = b""
    # Linux reports the end of a terminal's output as an error.
    with open(screen, "rb", buffering=0) as file, contextlib.suppress(OSError):
        while chunk := file.read(4096):
            shown += chunk
    assert b"Tenser" in shown
    assert (b"\x1b[" in shown) == coloured


@pytest.mark.parametrize("variable", ["CXX", "CXXFLAGS"])
def test_the_compiler_variables_enter_the_cache_key(variable, monkeypatch):
    before = succeed("cache", "key", *ATEN)
    monkeypatch.setenv(variable, "something-else")
    assert succeed("cache", "key", *ATEN) != before


def test_compile_uses_the_compiler_that_cxx_names(monkeypatch):
    monkeypatch.setenv("CXX", "absent-compiler")
    outcome = opforge("compile", *LIBRARY)
    assert outcome.status == 1
    assert "absent-compiler" in outcome.err
