"""The linker on its own: declared forms and slots, the lines of fragments, and the plan's delta."""

import random

import pytest

from opforge.base.diagnostics import Problems
from opforge.base.forms import Claim, Form, Fragment, Joining, Output, OwnFrame, ProductError, Slot
from opforge.base.locations import Step
from opforge.link.assemble import assemble_fragments, first_lines
from opforge.link.collect import collect
from opforge.link.declarations import decode_declarations, encode_declarations
from opforge.link.frames import Frame
from opforge.link.plan import FormName, Row, UnitName, find_delta
from opforge.link.record import Record, encode

SLOTS = {
    "includes": Slot(joining=Joining.SORTED_LINES),
    "block": Slot(nested=OwnFrame("namespace {\n  ${definitions}\n}")),
    "definitions": Slot(start="// start\n"),
    "registrations": Slot(),
    "unshown": Slot(),
}
SOURCE = Form("source", OwnFrame("// top\n${includes}\n${block}\n${registrations}\n"), SLOTS, Step.SOURCES)
HEADER = Form("header", OwnFrame("${body}\n"), {"body": Slot()}, Step.HEADERS, exclusive=True)
FORMS = {"source": SOURCE, "header": HEADER}
OUTPUT = Output("Register.cpp", "source")


@pytest.mark.parametrize(
    ("fragment", "words"),
    [
        (Fragment(OUTPUT, "defintions", "text\n"), ["'defintions'", "'source'", "did you mean 'definitions'?"]),
        (Fragment(Output("a.h", "haeder"), "body", "text\n"), ["a.h", "'haeder'", "did you mean 'header'?"]),
        (Fragment(OUTPUT, "body", "text\n"), ["'body'", "'source'"]),
        (Fragment(OUTPUT, "block", "text\n"), ["'block'", "nested frame"]),
    ],
    ids=["misspelt slot", "misspelt form", "another form's slot", "slot of a nested frame"],
)
def test_an_undeclared_name_stops_the_product_at_once(fragment, words):
    def emit():
        yield Fragment(OUTPUT, "definitions", "sound\n")
        yield fragment
        pytest.fail("the product was allowed to go on")

    with pytest.raises(ProductError) as error:
        collect("zap", emit(), FORMS)
    for word in ["'zap'", *words]:
        assert word in str(error.value)


def test_a_units_own_form_counts_only_once_it_is_emitted():
    fragment = Fragment(Output("a.h", "header"), "body", "text\n")
    assert collect("zap", [HEADER, fragment], {}).pieces[fragment.output]["body"].getvalue() == "text\n"
    with pytest.raises(ProductError, match="'header'"):
        collect("zap", [fragment, HEADER], {})


def test_first_lines_are_where_the_fragments_stand_in_the_file():
    texts = [
        ("includes", "#include <b>\n#include <a>\n"),
        ("registrations", "register(first);\n"),
        ("definitions", "void first() {\n}\n\n"),
        ("definitions", "\n"),
        ("unshown", "nowhere\n"),
        ("definitions", "void second();\n"),
        ("registrations", "register(second);\n"),
    ]
    fragments = [Fragment(OUTPUT, slot, text) for slot, text in texts]
    frame = Frame(SOURCE, pytest.fail, Problems())
    numbers = first_lines(frame, fragments)
    assert numbers == [None, 12, 6, None, None, 10, 13]
    lines = assemble_fragments(frame, fragments).decode().splitlines()
    for number, fragment in zip(numbers, fragments, strict=True):
        if number is not None:
            assert lines[number - 1].strip() == fragment.text.splitlines()[0]


class MemoryPlan:
    """A plan that is kept in memory, with the records that it was made from."""

    def __init__(self):
        self.records = {}
        self.outputs = {}
        self.claims = set()
        self.digests = {}

    @property
    def is_empty(self):
        return not self.records

    def rows(self, paths):
        return {path: row for path, row in self.all_rows().items() if path in paths}

    def all_rows(self):
        return {path: Row(row.form, set(row.units)) for path, row in self.outputs.items()}

    def paths(self):
        return list(self.outputs)

    def claims_of(self, names):
        return [held for held in sorted(self.claims) if held.claim.name in names]

    def form_digests(self):
        return self.digests

    def update(self, records, source_digest="first"):
        """Returns the delta to these records, and applies it unless it has a clash."""
        declared, _warnings = decode_declarations(encode_declarations([SOURCE, HEADER], [], []), [])
        forms = {FormName("lib", form.name): form for form in declared}
        digests = {FormName("lib", "source"): source_digest, FormName("lib", "header"): "first"}
        delta = find_delta(self, differing(self.records, records), differing(records, self.records), forms, digests)
        if not delta.clashes:
            self.records, self.digests = dict(records), digests
            self.outputs = {path: row for path, row in self.outputs.items() if path not in delta.dropped}
            self.outputs |= delta.changed
            self.claims = self.claims.difference(delta.released_claims).union(delta.new_claims)
        return delta


def differing(records, others):
    return {unit: record for unit, record in records.items() if unit not in others or others[unit].head != record.head}


def unit(name, sources=(), header=None, claim=None):
    """Returns the records of one unit. `sources` maps the paths of shared files to its text for them."""
    emitted = [Fragment(Output(path, "source"), "definitions", text) for path, text in dict(sources).items()]
    if header:
        emitted.append(Fragment(Output(header, "header"), "body", name))
    if claim:
        emitted.append(Claim(claim, name))
    return {UnitName("lib", name): Record(*encode(collect(name, emitted, FORMS), [], []))}


def test_the_delta_holds_only_the_outputs_whose_text_may_differ():
    plan = MemoryPlan()
    other = unit("b", {"cpu.cpp": "b"}, "b.h")
    plan.update(other | unit("a", {"cpu.cpp": "a", "cuda.cpp": "a"}, "a.h"))
    edited = other | unit("a", {"cpu.cpp": "a", "cuda.cpp": "renamed"}, "a.h")
    assert list(plan.update(edited).changed) == ["cuda.cpp"]
    assert plan.update(edited).changed == {}
    assert sorted(plan.update(edited, source_digest="second").changed) == ["cpu.cpp", "cuda.cpp"]
    removal = plan.update(other, source_digest="second")
    assert (list(removal.changed), sorted(removal.dropped)) == (["cpu.cpp"], ["a.h", "cuda.cpp"])


@pytest.mark.parametrize("wanted", [{"header": "same.h"}, {"claim": "same"}], ids=["file", "C++ name"])
def test_a_name_clashes_only_while_another_unit_holds_it(wanted):
    plan = MemoryPlan()
    plan.update(unit("a", **wanted))
    [clash] = plan.update(unit("a", **wanted) | unit("b", **wanted)).clashes
    assert (clash.first.name, clash.second.name, clash.is_file) == ("a", "b", "header" in wanted)
    assert plan.update(unit("a") | unit("b", **wanted)).clashes == []


def test_deltas_in_sequence_give_the_plan_of_one_delta_from_nothing():
    rng, kept, refused = random.Random(0), MemoryPlan(), 0
    for _ in range(500):
        records = dict(kept.records)
        for name in rng.sample("abcdef", rng.randint(1, 3)):
            records.pop(UnitName("lib", name), None)
            if rng.random() < 0.7:
                sources = {f"{number}.cpp": rng.choice("xy") for number in rng.sample(range(4), rng.randrange(3))}
                records |= unit(name, sources, f"{rng.randrange(20)}.h", f"name{rng.randrange(20)}")
        cold = MemoryPlan()
        cold_clashes = cold.update(records).clashes
        assert {clash.name for clash in kept.update(records).clashes} == {clash.name for clash in cold_clashes}
        if cold_clashes:
            refused += 1
        else:
            assert (kept.outputs, kept.claims) == (cold.outputs, cold.claims)
    assert 50 < refused < 400
