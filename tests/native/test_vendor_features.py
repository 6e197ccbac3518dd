"""The example device, built with every feature that a vendor's generator has beyond gen_backend_stubs."""

import json
import re
import sys
from pathlib import Path

import pytest
import yaml
from support.commands import opforge, output_of, spawn
from support.marks import needs

pytestmark = [pytest.mark.long, pytest.mark.compiles, needs("g++")]

VENDOR = Path(__file__).with_name("vendor")
CHECKS = re.findall(r"^def (\w+)\(\):", (VENDOR / "checks.py").read_text(), re.M)


@pytest.fixture(scope="module")
def device(tmp_path_factory, quick_environment):
    folder = tmp_path_factory.mktemp("vendor")
    assert opforge("init", "backend", folder, "--name", "toy").status == 0
    settings = yaml.safe_load((folder / "backend.yaml").read_text())
    for key, value in yaml.safe_load((VENDOR / "more.yaml").read_text()).items():
        settings[key] = settings.get(key, []) + value if isinstance(value, list) else value
    (folder / "backend.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))
    with (folder / "derivatives.yaml").open("a") as formulas:
        formulas.write("\n- name: toy::twice(Tensor self) -> Tensor\n  self: toy::twice(grad)\n")
    kernels = ["csrc/memory.cpp", "csrc/kernels.cpp", VENDOR / "more.cpp"]
    options = [
        "--aoti",
        "--templates",
        VENDOR / "templates",
        "--headers",
        VENDOR / "legacy.h",
        "--include-dirs",
        "csrc",
    ]
    sources = ["--impl", *kernels, "--sources", *kernels, "csrc/runtime.cpp", "csrc/autocast.cpp"]
    result = spawn("opforge", "compile", *options, *sources, cwd=folder, **quick_environment)
    assert result.status == 0, result.err
    assert "warning" not in result.err
    return folder


@pytest.fixture(scope="module")
def outcomes(device):
    return json.loads(output_of(sys.executable, VENDOR / "checks.py", PYTHONPATH=str(device)).splitlines()[-1])


@pytest.mark.parametrize("check", CHECKS)
def test_on_the_device(check, outcomes):
    assert outcomes[check] is None, outcomes[check]


def test_the_backends_lists_choose_among_the_shims(device):
    header = (device / "build/generated/torch/csrc/inductor/aoti_torch/generated/c_shim_toy.h").read_text()
    assert "aoti_torch_toy_mm_out(" in header
    assert "aoti_torch_toy_bmm_out(" not in header
