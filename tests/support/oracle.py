"""Runs one command line through torchgen and through `opforge torchgen`, and says what differs."""

import re
import shutil
import sys
from pathlib import Path

from support import autograd_diff, interface_diff
from support.commands import generate, output_of, spawn
from support.installed_torch import torch_entries

SELECTION = """\
include_all_non_op_selectives: false
operators:
  aten::add.Tensor: {is_root_operator: true, is_used_for_training: false, include_all_overloads: false}
  aten::empty: {include_all_overloads: true}
  aten::sum: {include_all_overloads: false}
  aten::view: {}
  aten::topk.values: {include_all_overloads: true}
kernel_metadata: {add_kernel: [Float]}
"""
PER_OPERATOR = "--per-operator-headers"
#: The flags of each mode. Some have hyphens and some underscores, as builds write them.
MODES = {
    "per-operator": [PER_OPERATOR],
    "aggregated": [],
    "rocm": [PER_OPERATOR, "--rocm", "--headeronly_install_dir=out/headeronly"],
    "devices": [PER_OPERATOR, "--mps", "--xpu", "--mtia"],
    "static": [PER_OPERATOR, "--static_dispatch_backend", "CPU", "QuantizedCPU"],
    "lightweight": [
        *("--static-dispatch-backend", "CPU", "--skip_dispatcher_op_registration"),
        *("--backend_whitelist", "CPU", "QuantizedCPU"),
    ],
    "selective": [PER_OPERATOR, "--op_selection_yaml_path", "selection.yaml"],
    "whitelist": ["--op-registration-whitelist", "aten::add", "aten::empty", "--force_schema_registration"],
    "update": [PER_OPERATOR, "--update-aoti-c-shim"],
}
#: The flags with which an out-of-tree XPU build runs torchgen on its own YAML.
XPU_BUILD = [
    *("--headeronly-install-dir", "out", PER_OPERATOR, "--xpu"),
    *("--backend-whitelist", "XPU", "SparseXPU", "SparseCsrXPU", "NestedTensorXPU"),
    *("--static-dispatch-backend", "--update-aoti-c-shim", "--extend-aoti-c-shim"),
]
_AUTOGRAD_STEP = """
import sys
from torchgen.packaged.autograd.gen_autograd import gen_autograd
from torchgen.selective_build.selector import SelectiveBuilder

gen_autograd(*sys.argv[1:], SelectiveBuilder.get_nop_selector())
"""
_SHIM_CALL = re.compile(r"^AOTITorchError (\w+)\(.*?\b(at::[\w:<>]+)\((.*?)\);", re.M | re.S)


def run(command, folder, source, flags, package=None, headers=None):
    """Runs `command` in a new `folder`. torchgen is taken from `package`, and the shim headers from `headers`."""
    (folder / "out/aoti").mkdir(parents=True)
    (folder / "lists").mkdir()
    (folder / "selection.yaml").write_text(SELECTION)
    if headers:
        for header in Path(headers).glob("c_shim_*.h"):
            shutil.copy(header, folder / "out/aoti")
    environment = {"PYTHONHASHSEED": "0"}
    if package:
        environment["PYTHONPATH"] = str(package)
    places = ["--source-path", source, "--install_dir", "out", "--aoti-install-dir=out/aoti", "-o", "lists/all.cmake"]
    result = spawn(*command.split(), *places, *flags, cwd=folder, **environment)
    assert result.status == 0, result.err
    return folder


def compare_autograd(work, source, package=None):
    """Runs torchgen's autograd step and `--autograd` on an ATen folder that has `autograd` beside it.

    Returns the number of items compared, and the differences. torchgen is taken from `package`.
    """
    theirs, ours = work / "torchgen-autograd", work / "opforge-autograd"
    theirs.mkdir(parents=True, exist_ok=True)
    places = (source / "native/native_functions.yaml", source / "native/tags.yaml", theirs, source.parent / "autograd")
    output_of(sys.executable, "-c", _AUTOGRAD_STEP, *places, **({"PYTHONPATH": str(package)} if package else {}))
    generate("--aten", source, "--autograd", "--out", ours)
    return autograd_diff.compare(theirs, ours / "torch/csrc/autograd/generated")


def _files(folder):
    paths = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return {path for path in paths if ".opforge" not in path and "Everything" not in path}


def _shim_calls(folder):
    """Returns the function that each AOTInductor shim calls, and how it converts each argument."""
    return {
        f"{name} calls {callee}({interface_diff.normal(arguments)})"
        for path in folder.glob("out/aoti/*.cpp")
        for name, callee, arguments in _SHIM_CALL.findall(path.read_text())
    }


def _aot_stubs(folder):
    """Returns the native-AOT stubs that the wrappers call."""
    stubs = []
    for path in folder.glob("out/Register*.cpp"):
        text = path.read_text()
        # The plain search spares most files the slow regular expression.
        if "Everything" not in path.name and "_aot_stub" in text:
            stubs += re.findall(r"(\w+_aot_stub)\(", text)
    return sorted(stubs)


def _list_differences(theirs, ours):
    """Returns the differences between the CMake lists that both sides have."""
    differences = []
    for their_list in sorted(theirs.glob("lists/*")):
        our_list = ours / "lists" / their_list.name
        if our_list.exists() and our_list.read_bytes() != their_list.read_bytes():
            lines = set(our_list.read_text().splitlines()) ^ set(their_list.read_text().splitlines())
            differences.append(f"{their_list.name} differs: {sorted(lines)[:10]}")
    return differences


def _compare_interfaces(expected, actual, sections):
    """Returns how many facts were compared in these sections of interface_diff, and the differences."""
    interface_diff.read_once.cache_clear()
    compared, differences = 0, []
    for section in sections:
        reader, more_is_fine = interface_diff.SECTIONS[section]
        facts = reader(expected, [])
        compared += len(facts)
        differences += interface_diff.differences(facts, reader(actual, []), more_is_fine)
    return compared, differences


def compare_runs(theirs, ours):
    """Compares two folders that `run` made. Returns how many items were compared, and the differences."""
    differences = [f"only one side has {path}" for path in sorted(_files(theirs) ^ _files(ours))]
    differences += _list_differences(theirs, ours)
    # Where torchgen leaves the null check of a result's pointer out, we have one: the calls are what must agree.
    their_calls = _shim_calls(theirs)
    differences += sorted(their_calls ^ _shim_calls(ours))
    if _aot_stubs(theirs) != _aot_stubs(ours):
        differences.append(f"the wrappers call {_aot_stubs(ours)}, not {_aot_stubs(theirs)}")
    compared, in_interface = _compare_interfaces(theirs / "out", ours / "out", interface_diff.SECTIONS)
    return compared + len(their_calls), differences + in_interface


def subset():
    """Returns a sample of torch's own entries, with every kind of operator that some mode treats differently."""
    return torch_entries(
        *("add", "mul", "sum", "topk", "index", "cat", "addmm", "avg_pool2d", "_softmax", "gelu", "abs", "resize"),
        *("empty", "new_empty", "rand", "randn_like", "full", "fill", "bernoulli", "_foreach_add", "native_batch_norm"),
        *("view", "split", "slice", "narrow", "set", "pad", "amax", "index_put", "convolution_backward", "_to_sparse"),
        *("_scaled_dot_product_attention_math_for_mps", "_flash_attention_forward", "nonzero", "to", "size", "q_scale"),
    )


def interface_differences(expected, actual, only=tuple(interface_diff.SECTIONS)):
    """Returns how the interface in the folder `actual` differs from that in `expected`, in the sections `only`."""
    compared, differences = _compare_interfaces(Path(expected), Path(actual), only)
    assert compared, f"{expected} holds nothing to compare"
    return differences
