"""The work for a family grows in step with its size. Work is counted in Python calls, which no other load changes."""

import cProfile
import itertools
import pstats
from pathlib import Path

from support.commands import generate
from support.files import write

ENTRY = """\
- func: lab::zap_.v{number}(Tensor(a!) self, {first} first, {second} second, {third} third) -> Tensor(a!)
  dispatch: {{CPU: zap{number}_}}
  autogen: zap.v{number}, zap.v{number}_out
"""
TYPES = ["int", "float", "bool", "str", "Scalar", "int[]", "Layout"]


def calls_to_generate(size):
    signatures = itertools.islice(itertools.product(TYPES, repeat=3), size)
    entries = [
        ENTRY.format(number=number, first=first, second=second, third=third)
        for number, (first, second, third) in enumerate(signatures)
    ]
    ops = write(Path(f"ops{size}.yaml"), "".join(entries))
    with cProfile.Profile() as profile:
        generate("--ops", ops, "--out", f"out{size}")
    assert Path(f"out{size}/lab/ops/zap.h").read_text().count("inline at::Tensor & zap_(") == size
    return pstats.Stats(profile).total_calls


def test_a_family_of_ten_times_the_size_takes_about_ten_times_the_work():
    calls_to_generate(1)  # This pays for the imports and the templates.
    assert calls_to_generate(300) < 12 * calls_to_generate(30)
