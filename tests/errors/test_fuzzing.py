"""Seeded properties of the parsers. tests/slow/fuzz.py runs the same for longer."""

import random

import pytest
import yaml
from support import fuzzing
from support.commands import generate, opforge
from support.files import snapshot, write
from support.installed_torch import make_aten


def test_torch_reads_whatever_we_accept_as_the_same_schema():
    rng, accepted = random.Random(1), 0
    for _ in range(1500):
        text = fuzzing.schema(rng, rng.choice(["zap", "lab::zap"]))
        for form in (text, fuzzing.respaced(rng, text), fuzzing.damaged(rng, text)):
            assert fuzzing.runtime_disagreement(form) == "", form
            accepted += fuzzing.read_schema(form) is not None
    assert accepted > 1000


def test_spacing_changes_no_output_byte(tmp_path):
    rng = random.Random(2)
    schemas = [fuzzing.schema(rng, f"toy::op{number}") for number in range(150)]
    schemas = [text for text in schemas if fuzzing.read_schema(text) and " from" not in text]
    assert len(schemas) > 50
    for out, texts in (("plain", schemas), ("spaced", [fuzzing.respaced(rng, text) for text in schemas])):
        path = write(tmp_path / "ops.yaml", yaml.safe_dump([{"func": text} for text in texts]))
        generate("--ops", path, "--out", out)
    assert snapshot("plain") == snapshot("spaced")


def test_splitting_a_file_agrees_with_parsing_it_whole():
    rng, read = random.Random(3), 0
    for _ in range(1500):
        text = fuzzing.damaged_list(rng)
        split, whole = fuzzing.split_and_whole(text)
        assert split == whole, text
        read += whole is not None
    assert read > 300


@pytest.mark.parametrize(
    "text", ["# \x1b\n- a\n", "- a\n# \x00\n- b\n", "- 'a\n- b'\n", "- &a b\n- {c: *a}\n", "- |\n a\n#\n"]
)
def test_splitting_agrees_where_it_once_did_not_or_easily_might(text):
    split, whole = fuzzing.split_and_whole(text)
    assert split == whole


@pytest.mark.parametrize("kind", ["aten", "ops", "backend"])
def test_a_damaged_file_is_accepted_or_refused_at_a_place(tmp_path, kind):
    rng, path, statuses = random.Random(4), make_aten(tmp_path / "aten", ""), set()
    for _ in range(40):
        path.write_text(text := fuzzing.damaged_input(rng, kind), encoding="utf-8")
        result = opforge("check", f"--{kind}", "aten" if kind == "aten" else path, "--json")
        assert all(found["path"] for found in result.json["diagnostics"]), text
        statuses.add(result.status)
    assert statuses == {0, 1}
