"""A family is rendered again exactly when something that it has declared as read changes."""

from pathlib import Path

import pytest
from support.checkouts import OPERATORS, SHIM_LISTS, make_checkout
from support.commands import generate
from support.files import edit, snapshot, write

from opforge.base.forms import Form, Fragment, Output, OwnFrame, ProductError, Slot
from opforge.base.locations import Step
from opforge.products.product import Product
from opforge.products.reads import EntriesRead, Read
from opforge.targets import library

OPS = """\
- func: lib::zap(Tensor self) -> Tensor
- func: lib::zap_each(Tensor[] self) -> Tensor[]
- func: lib::mix(Tensor self) -> Tensor
"""
NOTES_FILE = "zap: sharp\nmix: smooth\n"
RUN = ("--ops", "ops.yaml", "--templates", "more", "--out", "out")


def _single_variants(project):
    return {f"{name}_each": entries for name, entries in project.families.items()}


def _notes(project):
    return dict(line.split(": ") for line in project.files.overrides["notes.txt"].text().splitlines())


#: For the family `x_each`, the entries of the family `x`.
SINGLE_VARIANT = EntriesRead("single variant", _single_variants)
#: The family's line in another file.
NOTE = Read("note", _notes, "none")


def _forms(context):
    return [Form("notes", OwnFrame("${lines}\n"), {"lines": Slot()}, Step.HEADERS)]


def _emit(family, context):
    singles = [entry.name for entry in context.read(SINGLE_VARIANT)]
    line = f"{family.operators[0].label}: {context.read(NOTE)} {singles}\n"
    yield Fragment(Output("lib/notes.h", "notes"), "lines", line)


def add_product(monkeypatch, reads):
    monkeypatch.setattr(library, "_PRODUCTS", (*library._PRODUCTS, Product("notes", _forms, _emit, reads)))


def test_a_product_that_reads_another_family_and_another_file(monkeypatch):
    add_product(monkeypatch, (SINGLE_VARIANT, NOTE))
    # Every unit depends on the whole of each template override. Here only the declared read must see the notes.
    salt = library.Setup.salt_ingredients
    monkeypatch.setattr(
        library.Setup,
        "salt_ingredients",
        lambda *arguments: [pair for pair in salt(*arguments) if pair[0] != "template notes.txt"],
    )
    ops, notes = write(Path("ops.yaml"), OPS), write(Path("more/notes.txt"), NOTES_FILE)
    assert generate(*RUN)["rendered"] == 3

    edit(ops, "- func: lib::mix", "- func: lib::zap.two(Tensor self, Tensor other) -> Tensor\n- func: lib::mix")
    assert generate(*RUN)["rendered"] == 2
    edit(ops, "mix(Tensor self", "mix(Tensor self, int n")
    assert generate(*RUN)["rendered"] == 1
    edit(ops, "zap_each(Tensor[] self", "zap_each(Tensor[] self, int n")
    assert generate(*RUN)["rendered"] == 1

    edit(notes, "smooth", "rough")
    summary = generate(*RUN)
    assert (summary["rendered"], summary["written"]) == (1, ["lib/notes.h"])
    edit(notes, "zap: ", "nobody: unread\nzap: ")
    assert generate(*RUN)["rendered"] == 0

    lines = ["mix: rough []", "zap: sharp []", "zap_each: none ['lib::zap', 'lib::zap.two']"]
    assert Path("out/lib/notes.h").read_text().splitlines() == lines
    generate(*RUN, "--out", "cold", "--cache", "empty")
    assert snapshot("out") == snapshot("cold")


def test_a_product_cannot_read_what_it_has_not_declared(monkeypatch):
    add_product(monkeypatch, (SINGLE_VARIANT,))
    write(Path("ops.yaml"), OPS)
    with pytest.raises(ProductError, match="reads 'note'"):
        generate("--ops", "ops.yaml", "--out", "out")


def test_an_edit_to_the_shim_lists_renders_only_the_family_that_it_names():
    make_checkout(operators=OPERATORS + "- func: other(Tensor self) -> Tensor\n")
    run = ("--aten", "aten/src/ATen", "--aoti", "--out", "out")
    assert generate(*run)["rendered"] == 3
    lists = write(Path("torchgen/aoti/fallback_ops.py"), f"# Every line has moved.\n{SHIM_LISTS}")
    assert generate(*run)["rendered"] == 0
    edit(lists, '    "aten.zap.default": {},\n', "")
    summary = generate(*run)
    assert summary["rendered"] == 1
    assert summary["written"] and all("c_shim_" in path for path in summary["written"])
    generate(*run, "--out", "cold", "--cache", "empty")
    assert snapshot("out") == snapshot("cold")
