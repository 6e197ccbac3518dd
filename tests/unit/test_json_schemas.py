"""The JSON Schemas for editors agree with the parsers."""

import json
from importlib.resources import files

import jsonschema
import pytest
import yaml
from support.fuzzing import BACKEND
from support.installed_torch import ATEN
from support.marks import needs_data
from support.paths import DATA, ROOT

from opforge.build import release
from opforge.profiles.backend_facts import backend_facts
from opforge.profiles.profile import load_profile
from opforge.read import backend_file, backend_items, structured_fields

SCHEMAS = {
    name: json.loads((files("opforge") / "schemas" / f"{name}.json").read_text("utf-8"))
    for name in ("operators", "backend", "tags")
}


def faults(name, text):
    jsonschema.Draft7Validator.check_schema(SCHEMAS[name])
    document = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return [error.message for error in jsonschema.Draft7Validator(SCHEMAS[name]).iter_errors(document)]


def test_the_fields_are_the_parsers():
    entry, backend = SCHEMAS["operators"]["items"]["properties"], SCHEMAS["backend"]
    assert set(entry) == entry_fields.FIELDS
    assert tuple(entry["ufunc_inner_loop"]["anyOf"][1]["properties"]) == structured_fields.LOOP_KINDS
    assert set(backend["properties"]) == set(backend_file.SETTINGS)
    assert set(backend["else"]["propertyNames"]["enum"]) == {
        *backend_file.SETTINGS,
        *backend_facts().known_extra_keys,
    }
    options, custom = backend["definitions"]["options"], backend["definitions"]["custom"]["anyOf"][1]
    assert set(options["properties"]) == {*backend_items.OPTIONS, *backend_items.STRUCTURED_OPTIONS}
    assert set(custom["properties"]) == {
        *backend_items.OPTIONS,
        *backend_items.ENTRY_FIELDS,
        *backend_items.UNUSED_FIELDS,
    }
    assert backend["definitions"]["dispatch"] == SCHEMAS["operators"]["definitions"]["dispatch"]


def test_every_dispatch_key_is_known():
    keys = {key for version in release.supported() for key in load_profile("{}.{}".format(*version)).keys}
    assert faults("operators", json.dumps([{"func": "f() -> ()", "dispatch": dict.fromkeys(keys, "f")}])) == []


def test_real_files_are_valid():
    paths = [
        ("operators", ATEN / "native/native_functions.yaml"),
        ("operators", ROOT / "examples/signal/ops.yaml"),
        ("tags", ATEN / "native/tags.yaml"),
        ("backend", ROOT / "examples/device/backend.yaml"),
    ]
    assert [fault for name, path in paths for fault in faults(name, path.read_text("utf-8"))] == []
    assert faults("backend", BACKEND) == []


@needs_data
def test_vendors_files_are_valid():
    paths = [*DATA.glob("xla/*.yaml"), *DATA.glob("ipex/*.yaml"), *DATA.glob("ascend-pytorch/*.yaml")]
    assert paths and [fault for path in paths for fault in faults("backend", path.read_text("utf-8"))] == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("operators", "- {func: f() -> (), varaints: method}"),
        ("operators", "- {func: f() -> (), variants: methd}"),
        ("operators", "- {func: f() -> (), dispatch: {'CPU, CDUA': f}}"),
        ("operators", "- {func: f}"),
        ("tags", "- {tag: shiny}"),
        ("backend", "{backend: XLA}"),
        ("backend", "{backend: XLA, cpp_namespace: x, suported: [abs]}"),
        ("backend", "{backend: XLA, cpp_namespace: x, supported: [{abs.out: {structured: maybe}}]}"),
    ],
)
def test_mistakes_are_found(name, text):
    assert len(faults(name, text)) == 1
