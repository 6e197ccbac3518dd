"""The extracts of large outputs spare an edit the other families' records, and never show in the output."""

import random
import shutil
from pathlib import Path

import pytest
from support.commands import generate
from support.damage import damage
from support.files import snapshot, write

from opforge.build.assembler import LARGE_OUTPUT_UNITS

EXTRACTS = Path("out/.opforge/extracts-all")


def generate_with(*extra_names, out="out"):
    names = [*(f"op{number}" for number in range(LARGE_OUTPUT_UNITS)), *extra_names]
    write(Path("ops.yaml"), "".join(f"- func: lib::{name}(Tensor self) -> Tensor\n" for name in names))
    return generate("--ops", "ops.yaml", "--out", out, "--cache", f"{out}-cache")


def cold(*extra_names):
    shutil.rmtree("cold", ignore_errors=True)
    generate_with(*extra_names, out="cold")
    return snapshot("cold")


@pytest.fixture(autouse=True)
def after_one_edit():
    generate_with()
    assert not EXTRACTS.exists()
    generate_with("first")
    assert any(EXTRACTS.iterdir())


def test_an_edit_needs_no_record_of_another_family():
    shutil.rmtree("out-cache")
    assert generate_with("first", "second")["rendered"] == 1
    assert snapshot("out") == cold("first", "second")


def test_a_family_that_is_removed_leaves_the_output_though_an_extract_has_it():
    generate_with()
    assert snapshot("out") == cold()


def test_a_damaged_extract_costs_only_time():
    rng = random.Random(0)
    for number in range(5):
        for extract in EXTRACTS.iterdir():
            damage(extract, rng)
        generate_with(f"new{number}")
        assert snapshot("out") == cold(f"new{number}")


def test_a_run_from_nothing_discards_the_extracts():
    Path("out/.opforge/manifest-2-all").unlink()
    generate_with("first")
    assert not EXTRACTS.exists()
