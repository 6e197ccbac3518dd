"""The references in docs/ agree with the code, and every link between the pages leads somewhere."""

import re
from pathlib import Path

import pytest
from support.commands import opforge, spawn
from support.files import write
from support.paths import ROOT

from opforge.cli.commands import COMMANDS
from opforge.cli.options import OPTIONS
from opforge.read import backend_file, backend_items
from opforge.read.custom_fields import CUSTOM_FIELDS
from opforge.read.entry_fields import FIELDS

PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md"), ROOT / "examples/README.md"]
DROP_INS = ("torchgen", "backend-stubs")
#: The heading in json.md for each command line, which runs after `generate`.
JSON_HEADINGS = {
    "generate --shards 2": "`generate`, `torchgen` and `watch`",
    "check": "`check` and `clean`",
    "clean": "`check` and `clean`",
    "explain --shards 2": "`explain`",
    "show lab::zap": "`show`",
    "graph": "`graph`",
    "coverage": "`coverage`",
    "cache key": "`cache`",
    "cache stats": "`cache`",
    "cache verify": "`cache`",
    "cache prune": "`cache`",
}
#: The names in these objects are data, such as paths.
OBJECTS_OF_DATA = ("write", "recompile", "backends", "PrivateUse1")


def section(page, heading):
    """Returns the text below a heading, up to the next one. An empty heading stands for the start of the page."""
    text = (ROOT / "docs" / page).read_text()
    return re.split(r"\n## ", text.partition(f"\n## {heading}\n")[2] if heading else text)[0]


def first_column(page, heading):
    """Returns the names in the first column of the section's first table."""
    table = re.search(r"(?m)(^\|.*\n)+", section(page, heading))[0]
    cells = re.findall(r"(?m)^\| (.*?) \|", table)
    return {name for cell in cells for name in re.findall(r"`([\w-]+)", cell)}


def test_the_commands():
    assert first_column("options.md", "") == set(COMMANDS)


def test_the_shared_options_are_those_that_the_configuration_takes():
    assert first_column("options.md", "Shared options") == {f"--{name}" for name in OPTIONS}


def test_the_options_of_single_commands():
    flags = {command: set(re.findall(r"--[a-z-]+", spawn("opforge", command, "--help").out)) for command in COMMANDS}
    shared = {"--help", *(f"--{name}" for name in OPTIONS)}
    rows = re.findall(r"(?m)^\| `(--[a-z-]+).*?\| (.*?) \|", section("options.md", "Options of single commands"))
    documented = {(command, flag) for flag, commands in rows for command in re.findall(r"`(.*?)`", commands)}
    taken = {(command, flag) for command in COMMANDS for flag in flags[command] - shared}
    assert documented <= taken
    assert {(command, flag) for command, flag in taken - documented if command not in DROP_INS} == set()


def test_the_yaml_fields():
    assert first_column("yaml.md", "An operator's entry") == FIELDS | CUSTOM_FIELDS
    assert first_column("yaml.md", "A backend's file") == set(backend_file.SETTINGS)
    heading = "The options of a backend's item"
    assert first_column("yaml.md", heading) == {*backend_items.OPTIONS, *backend_items.DENSE_OPTIONS}
    of_custom = section("yaml.md", heading).partition("It also takes these fields")[2]
    assert set(re.findall(r"`(\w+)`", of_custom)) == set(backend_items.ENTRY_FIELDS)


def field_names(value, is_data=False):
    if isinstance(value, list):
        return {name for item in value for name in field_names(item)}
    if not isinstance(value, dict):
        return set()
    inner = {name for field, item in value.items() for name in field_names(item, field in OBJECTS_OF_DATA)}
    return inner if is_data else inner | set(value)


@pytest.mark.parametrize("line", JSON_HEADINGS)
def test_every_json_field_is_described(line):
    write(
        Path("ops.yaml"), "- func: lab::zap(Tensor self) -> Tensor\n  dispatch: {CPU: lab::zap}\n  variants: method\n"
    )
    write(Path("backend.yaml"), "backend: PrivateUse1\ncpp_namespace: toy\nsupported: [neg]\n")
    write(Path("opforge.toml"), 'backend = "backend.yaml"' if line == "coverage" else 'ops = "ops.yaml"')
    assert opforge("generate").status == 0
    answer = opforge(*line.split(), "--json").json
    described = section("json.md", "Every command") + section("json.md", JSON_HEADINGS[line])
    assert answer["ok"]
    assert field_names(answer) - set(re.findall(r"`(\w+)`", described)) == set()


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_leads_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https:)([^)#\s]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []
