"""A kernel that no call can reach gets a warning."""

from pathlib import Path

import pytest
from support.commands import opforge
from support.files import write

BACKEND = "backend: PrivateUse1\ncpp_namespace: toy\ncustom:\n  - func: {}\n"
LIBRARY = "- func: lab::{}\n  dispatch: {{CPU: lab::zap}}\n"


def warnings_for(option, text):
    result = opforge("check", option, write(Path("input.yaml"), text), "--json")
    assert result.status == 0, result.err
    return [diagnostic["message"] for diagnostic in result.json["diagnostics"]]


@pytest.mark.parametrize(("option", "template"), [("--ops", LIBRARY), ("--backend", BACKEND)])
@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("int count", "no argument is a tensor or a device"),
        ("Tensor[][] rows", "the dispatcher does not look into the Tensor[][] 'rows'"),
        ("Tensor[]? rows", "the dispatcher does not look into the Tensor[]? 'rows'"),
    ],
)
def test_an_operator_with_nothing_to_dispatch_on(option, template, arguments, reason):
    [message] = warnings_for(option, template.format(f"zap({arguments}) -> Tensor"))
    assert message.startswith("no call of 'zap' can reach its") and message.endswith(reason)


@pytest.mark.parametrize("arguments", ["Tensor? x", "Tensor?[] x", "int count, Device place"])
def test_a_tensor_or_a_device_is_enough(arguments):
    assert warnings_for("--ops", LIBRARY.format(f"zap({arguments}) -> Tensor")) == []


def test_a_composite_kernel_needs_neither():
    assert warnings_for("--ops", "- func: lab::zap() -> int\n  dispatch: {CompositeExplicitAutograd: lab::zap}\n") == []
