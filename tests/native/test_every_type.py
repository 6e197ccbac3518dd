"""Values of each type arrive whole. This is a seeded part of tests/slow/every_type.py."""

import random

import pytest
from support import type_sweep
from support.marks import needs

pytestmark = [pytest.mark.compiles, needs("g++")]
#: Types and defaults that users have met.
KNOWN_TYPES = ["str[]", "str[]?", "str[][]"]
KNOWN_RESULTS = ["SymInt?[]", "Tensor?[][]"]
KNOWN_DEFAULTS = [("Scalar", "1E3"), ("float?", "1"), ("str", r'"\r\n\t"'), ("bool[2]", "[]"), ("int[2]", "1")]
KNOWN_DEFAULTS += [("ScalarType?", "bfloat16"), ("ScalarType", "3"), ("Device", '"cpu"'), ("int", "0x2F")]
KNOWN_DEFAULTS += [("float", "1.7976931348623157e+308"), ("SymInt", "-9223372036854775808")]


def test_arguments_results_and_defaults_in_plain_and_lean_files():
    accepted, rng = type_sweep.accepted_cases(depth=2), random.Random(0)
    cases = type_sweep.Cases(
        arguments=KNOWN_TYPES + rng.sample(accepted.arguments, 6),
        results=KNOWN_RESULTS + rng.sample(accepted.results, 3),
        defaults=KNOWN_DEFAULTS + rng.sample(accepted.defaults, 10),
    )
    outcome = type_sweep.sweep(cases)
    assert outcome.faults == outcome.torch_limits == []
    assert outcome.calls > 30
