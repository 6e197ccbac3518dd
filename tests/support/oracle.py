"""Runs one command line through torchgen and through `opforge torchgen`, and says what differs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from support import interface_diff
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
#: In both spellings, as builds have them.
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
VENDOR = [
    *("--headeronly-install-dir", "out", PER_OPERATOR, "--xpu"),
    *("--backend-whitelist", "XPU", "SparseXPU", "SparseCsrXPU", "NestedTensorXPU"),
    *("--static-dispatch-backend", "--update-aoti-c-shim", "--extend-aoti-c-shim"),
]
_SHIM_CALL = re.compile(r"^AOTITorchError (\w+)\(.*?\b(at::[\w:<>]+)\((.*?)\);", re.M | re.S)


def run(command, folder, source, flags, package=None, headers=None):
    """Runs `command` in a new `folder`. torchgen is taken from `package`, and the shim headers from `headers`."""
    (folder / "out/aoti").mkdir(parents=True)
    (folder / "selection.yaml").write_text(SELECTION)
    for header in Path(headers).glob("c_shim_*.h") if headers else ():
        shutil.copy(header, folder / "out/aoti")
    places = ["--source-path", source, "--install_dir", "out", "--aoti-install-dir=out/aoti", "-o", "lists/all.cmake"]
    (folder / "lists").mkdir()
    environment = os.environ | {"PYTHONHASHSEED": "0"} | ({"PYTHONPATH": str(package)} if package else {})
    line = [sys.executable, "-m", *command.split(), *map(str, places), *flags]
    done = subprocess.run(line, cwd=folder, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return folder


def _files(folder):
    paths = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return {path for path in paths if ".opforge" not in path and "Everything" not in path}


def _shim_calls(folder):
    """The function that each AOTInductor shim calls, and how it converts each argument."""
    return {
        f"{name} calls {callee}({interface_diff.normal(arguments)})"
        for path in folder.glob("out/aoti/*.cpp")
        for name, callee, arguments in _SHIM_CALL.findall(path.read_text())
    }


def _aot_offers(folder):
    sources = (path.read_text() for path in folder.glob("out/Register*.cpp") if "Everything" not in path.name)
    return sorted(stub for text in sources if "_aot_stub" in text for stub in re.findall(r"(\w+_aot_stub)\(", text))


def differences(theirs, ours):
    """How many items were compared, and the differences."""
    found = [f"only one side has {path}" for path in sorted(_files(theirs) ^ _files(ours))]
    for path in sorted(theirs.glob("lists/*")):
        if (other := ours / "lists" / path.name).exists() and other.read_bytes() != path.read_bytes():
            lines = set(other.read_text().splitlines()) ^ set(path.read_text().splitlines())
            found.append(f"{path.name} differs: {sorted(lines)[:10]}")
    compared = len(calls := _shim_calls(theirs))
    # Where torchgen leaves the null check of a result's pointer out, we have one: the calls are what must agree.
    found += sorted(calls ^ _shim_calls(ours))
    if _aot_offers(theirs) != _aot_offers(ours):
        found.append(f"the wrappers call {_aot_offers(ours)}, not {_aot_offers(theirs)}")
    interface_diff.read_once.cache_clear()
    for reader, more_is_fine in interface_diff.SECTIONS.values():
        facts = reader(theirs / "out", [])
        compared += len(facts)
        found += interface_diff.differences(facts, reader(ours / "out", []), more_is_fine)
    return compared, found


def subset():
    """A sample of torch's own entries, with every kind of operator that some mode treats differently."""
    return torch_entries(
        *("add", "mul", "sum", "topk", "index", "cat", "addmm", "avg_pool2d", "_softmax", "gelu", "abs", "resize"),
        *("empty", "new_empty", "rand", "randn_like", "full", "fill", "bernoulli", "_foreach_add", "native_batch_norm"),
        *("view", "split", "slice", "narrow", "set", "pad", "amax", "index_put", "convolution_backward", "_to_sparse"),
        *("_scaled_dot_product_attention_math_for_mps", "_flash_attention_forward", "nonzero", "to", "size", "q_scale"),
    )


def interface_differences(expected, actual, only=tuple(interface_diff.SECTIONS)):
    """Returns how the interface in the folder `actual` differs from that in `expected`, in the sections `only`."""
    interface_diff.read_once.cache_clear()
    found, compared = [], 0
    for section in only:
        reader, more_is_fine = interface_diff.SECTIONS[section]
        facts = reader(Path(expected), [])
        compared += len(facts)
        found += interface_diff.differences(facts, reader(Path(actual), []), more_is_fine)
    assert compared, f"{expected} holds nothing to compare"
    return found
