"""A backend gets the same interface from opforge as from torchgen.gen_backend_stubs."""

import pytest
from support.backends import backend
from support.commands import generate, opforge, spawn
from support.files import snapshot
from support.marks import needs_data
from support.oracle import interface_differences
from support.paths import DATA

SMALL_BACKEND = """\
class_name: ToyFunctions
device_guard: true
supported: [add.Tensor, add.out, max.dim, empty.memory_format, view, narrow_copy, full, cat, index.Tensor, resize_, mm]
symint: [view]
autograd: [native_layer_norm]
"""


def assert_same_interface(path):
    assert spawn("torchgen.gen_backend_stubs", "-s", path, "-o", "oracle").status == 0
    assert opforge("backend-stubs", "-s", path, "-o", "stubs").status == 0
    generate("--backend", path, "--out", "out")
    assert set(snapshot("stubs")) == set(snapshot("oracle"))
    for ours in ("stubs", "out"):
        assert interface_differences("oracle", ours, only=("headers", "registrations")) == []


def test_a_small_backend_has_the_interface_of_gen_backend_stubs():
    assert_same_interface(backend(SMALL_BACKEND))


@needs_data
@pytest.mark.parametrize(
    "name", ["xla/xla_native_functions", "ipex/quantizedxpu_functions", "ipex/sparsexpu_functions.2.5.10"]
)
def test_a_real_backend_has_the_interface_of_gen_backend_stubs(name):
    assert_same_interface(DATA / f"{name}.yaml")
