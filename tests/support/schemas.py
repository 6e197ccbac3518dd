"""The JSON Schemas that opforge ships for editors."""

import json
from importlib.resources import files

import jsonschema
import yaml

SCHEMAS = {
    name: json.loads((files("opforge") / "schemas" / f"{name}.json").read_text("utf-8"))
    for name in ("operators", "backend", "tags", "derivatives")
}


def faults(name, text):
    """Returns the messages of the schema called `name` about a YAML text."""
    jsonschema.Draft7Validator.check_schema(SCHEMAS[name])
    document = yaml.load(text, yaml.CSafeLoader)
    return [error.message for error in jsonschema.Draft7Validator(SCHEMAS[name]).iter_errors(document)]
