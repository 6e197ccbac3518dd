"""The JSON Schemas for editors agree with the parsers."""

import json
import re

import pytest
from support.marks import needs_data
from support.paths import DATA, ROOT, STARTERS
from support.samples import BACKEND
from support.schemas import SCHEMAS, faults

from opforge.profiles.profile import load_profile
from opforge.read import backend_file, backend_items, structured_fields
from opforge.read.custom_fields import CUSTOM_FIELDS
from opforge.read.dialects import known_extra_keys
from opforge.read.entry import FIELDS as ENTRY_FIELDS


def test_the_fields_are_the_parsers():
    entry, backend = SCHEMAS["operators"]["items"]["properties"], SCHEMAS["backend"]
    assert set(entry) == ENTRY_FIELDS | CUSTOM_FIELDS
    assert tuple(entry["ufunc_inner_loop"]["anyOf"][1]["properties"]) == structured_fields.LOOP_KINDS
    assert set(backend["properties"]) == set(backend_file.SETTINGS)
    assert set(backend["else"]["propertyNames"]["enum"]) == {
        *backend_file.SETTINGS,
        *known_extra_keys(),
    }
    options, custom = backend["definitions"]["options"], backend["definitions"]["custom"]["anyOf"][1]
    assert set(options["properties"]) == {*backend_items.OPTIONS, *backend_items.DENSE_OPTIONS}
    assert set(custom["properties"]) == {
        *backend_items.OPTIONS,
        *backend_items.ENTRY_FIELDS,
        *backend_items.UNUSED_FIELDS,
    }
    assert backend["definitions"]["dispatch"] == SCHEMAS["operators"]["definitions"]["dispatch"]


def test_every_dispatch_key_is_known():
    keys = set()
    for path in (ROOT / "pipeline/profiles").glob("*.toml"):
        if release := re.search(r"\d+\.\d+", path.name):
            keys.update(load_profile(release[0]).keys)
    assert "CPU" in keys
    assert faults("operators", json.dumps([{"func": "f() -> ()", "dispatch": dict.fromkeys(keys, "f")}])) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("operators", "- {func: f() -> (), varaints: method}"),
        ("operators", "- {func: f() -> (), variants: methd}"),
        ("operators", "- {func: f() -> (), dispatch: {'CPU, CDUA': f}}"),
        ("operators", "- {func: f}"),
        ("tags", "- {tag: shiny}"),
        ("derivatives", "[{name: sin, self: grad}]"),
        ("derivatives", "[{name: f(), dispatch: {CUDA: {self: grad}}}]"),
        ("backend", "{backend: XLA}"),
        ("backend", "{backend: XLA, cpp_namespace: x, suported: [abs]}"),
        ("backend", "{backend: XLA, cpp_namespace: x, supported: [{abs.out: {structured: maybe}}]}"),
    ],
)
def test_mistakes_are_found(name, text):
    assert len(faults(name, text)) == 1


def test_our_own_files_are_valid():
    assert faults("operators", (ROOT / "examples/signal/ops.yaml").read_text("utf-8")) == []
    assert faults("backend", (STARTERS / "backend/backend.yaml").read_text("utf-8")) == []
    assert faults("backend", BACKEND) == []
    assert faults("derivatives", (ROOT / "tests/native/derivatives/derivatives.yaml").read_text("utf-8")) == []


@needs_data
def test_real_backends_files_are_valid():
    paths = [*DATA.glob("xla/*.yaml"), *DATA.glob("ipex/*.yaml"), *DATA.glob("ascend-pytorch/*.yaml")]
    assert paths
    for path in paths:
        assert faults("backend", path.read_text("utf-8")) == [], path
