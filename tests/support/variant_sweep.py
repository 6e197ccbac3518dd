"""The sweep of derived variants: a backend lists one variant of many groups, and the others are compared with CPU's.

The listed kernels are CPU's own (tests/native/device/on_cpu), so a difference comes from a generated wrapper. The
backend is loaded beside the starter device, which cannot be unloaded, so the calls get a process of their own.
"""

import importlib
import json
import sys
import warnings
from collections import Counter
from typing import NamedTuple

import torch
import yaml

from support.commands import opforge, output_of, spawn
from support.files import write
from support.isolation import Death, isolated_map
from support.paths import ROOT
from support.torchgen_groups import groups as all_groups
from support.variant_cases import Cases
from support.variant_excuses import excuse_for, listed_excuse
from support.variant_outcomes import cpu_outcome, difference, outcome
from support.variant_samples import copied, label, recorded_samples, samples_of

KERNELS = ROOT / "tests/native/device/on_cpu"
#: The kind of kernel that the backend lists.
WAYS = ("functional", "out")
#: The calls run on the second device while the first is current.
DEVICE = torch.device("privateuseone", 1)
#: The device's tensors are made and moved with these, so they stay as the starter has them.
MOVES_TENSORS = ("copy", "_to_copy", "_copy_from", "_copy_from_and_resize", "empty", "empty_strided", "resize", "set")
#: The kernel in on_cpu.cpp cannot return the tensors that these make.
MAKES_SPECIAL_TENSORS = ("_efficientzerotensor", "_nested_tensor_from_tensor_list", "_pin_memory")


class Finding(NamedTuple):
    """A call in which a derived variant differs from CPU's."""

    variant: str
    kind: str
    case: str
    detail: str


def can_be_listed(group):
    return label(group.functional).partition(".")[0] not in MOVES_TENSORS + MAKES_SPECIAL_TENSORS


def build(folder, way, groups, *options):
    """Compiles a backend that lists these groups, and returns the library's path."""
    listed = [label(getattr(group, way)) for group in groups]
    backend = {
        "backend": "PrivateUse1",
        "cpp_namespace": f"sweep_{way}",
        "device_guard": True,
        "use_out_as_primary": way == "out",
        "extra_headers": [f'#include "{KERNELS}/on_cpu.h"'],
        "supported": [{name: {"device_check": "NoCheck"}} for name in listed],
    }
    write(folder / "backend.yaml", yaml.safe_dump(backend))
    inputs = ("--backend", "backend.yaml", "--templates", KERNELS / "templates", "--sources", KERNELS / "on_cpu.cpp")
    outputs = ("--out", "out", "--library", "libsweep.so")
    result = spawn("opforge", "compile", *inputs, *outputs, *options, cwd=folder, CXXFLAGS="-O0")
    assert result.status == 0, result.err[-5000:]
    return folder / "libsweep.so"


def sweep(folder, way, groups, seed, *, with_opinfo):
    """Builds the device and the backend, and compares. It takes a minute to record OpInfo's samples.

    Returns what was compared under "counts", the number of known differences by their reason under "excused", and
    all other differences under "findings".
    """
    device = folder / "device"
    if not device.exists():
        assert opforge("init", "backend", device).status == 0
    result = spawn("opforge", "compile", cwd=device, CXXFLAGS="-O0")
    assert result.status == 0, result.err[-5000:]
    request = {
        "device": str(device),
        "library": str(build(folder / way, way, groups, "--shards", 2 + len(groups) // 100)),
        "way": way,
        "groups": [label(group.functional) for group in groups],
        "seed": seed,
        "with opinfo": with_opinfo,
    }
    command = (sys.executable, "-m", "support.variant_sweep")
    return json.loads(output_of(*command, cwd=ROOT / "tests", stdin_text=json.dumps(request)))


def derived_variants(group, way):
    others = [function for function in group.functions() if function is not getattr(group, way)]
    return [f for f in others if torch._C._dispatch_has_kernel_for_dispatch_key(f"aten::{label(f)}", "PrivateUse1")]


def compare(group, way, samples, seed):
    """Returns the findings for one group, counts of what was compared, and counts of the excuses."""
    variants = derived_variants(group, way)
    if not variants or not samples:
        return [], Counter(), Counter()

    def calls():
        for case in Cases(group, samples, seed):
            for variant in variants:
                if variant is group.out or not case.repeats_inputs:
                    yield variant, case

    def check(call):
        variant, case = call
        want = cpu_outcome(variant, case)
        got = outcome(variant, _on_device(case.arguments, case.cpu_scalar))
        found = difference(got, want, case)
        if not found and any(tensor.device != DEVICE for tensor in got.results):
            found = "device", str([tensor.device for tensor in got.results])
        count = "refused calls" if want.error else "accepted calls"
        if not found:
            return count, None, None
        finding = Finding(label(variant), found[0], case.description, found[1])
        return count, finding, excuse_for(finding, variant, case, got)

    findings, counts, excuses = [], Counter(groups=1, variants=len(variants)), Counter()
    for result in isolated_map(check, calls):
        if isinstance(result, Death):
            crash = Finding(label(group.functional), "crash", "", result.reason)
            result = "crashes", crash, listed_excuse(crash)
        count, finding, excuse = result
        counts[count] += 1
        if excuse:
            excuses[excuse] += 1
        elif finding:
            findings.append(finding)
    return findings, counts, excuses


def _on_device(arguments, cpu_scalar):
    """Returns the arguments on the device, except the one that is named, and those that torch wants on CPU."""
    kept = {name: value for name, value in arguments.items() if name in (cpu_scalar, "scalars")}
    moved = {name: value for name, value in arguments.items() if name not in kept}
    return copied(moved, DEVICE) | copied(kept) | {"device": DEVICE}


def _compare_all(request):
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    groups = [group for group in all_groups() if label(group.functional) in request["groups"]]
    recorded = recorded_samples(groups) if request["with opinfo"] else {}
    sys.path.insert(0, request["device"])
    importlib.import_module("torch_toy")
    torch.ops.load_library(request["library"])
    findings, counts, excuses = [], Counter(), Counter()
    for group in groups:
        found, counted, excused = compare(group, request["way"], samples_of(group, recorded), request["seed"])
        findings += found
        counts += counted
        excuses += excused
    return {"counts": counts, "excused": excuses, "findings": findings}


if __name__ == "__main__":
    print(json.dumps(_compare_all(json.load(sys.stdin))))
