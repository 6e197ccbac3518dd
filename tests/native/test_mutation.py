"""Mutating custom operators behave as their oracles do. This is a seeded part of tests/slow/mutation.py."""

import random

import pytest
from support import mutation_forms, mutation_sweep
from support.marks import needs

pytestmark = [pytest.mark.compiles, needs("c++")]


def sample(target):
    """Returns an operator of each form, and one of each kind of kernel."""
    operators = mutation_forms.operators_of(target)
    random.Random(0).shuffle(operators)
    by_form = {operator.form: operator for operator in operators}
    by_kind = {operator.kind: operator for operator in operators}
    return sorted({*by_form.values(), *by_kind.values()})


@pytest.mark.parametrize("target", ["library", "backend"])
def test_values_versions_and_refusals(target, tmp_path):
    operators = sample(target)
    library = mutation_sweep.build_plain(operators, target, tmp_path)
    report = mutation_sweep.check(library, operators, target, compiled=25)
    assert report["wrong"] == []
    assert min(report["cases"][kind] for kind in ("eager", "inference_mode", "refusals", "derivatives", "compile")) > 0
