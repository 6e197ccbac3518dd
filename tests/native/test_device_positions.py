"""The guard and the check find a call's device. This is a seeded part of tests/slow/every_device_position.py."""

import random

import pytest
from support import device_sweep
from support.marks import needs

pytestmark = [pytest.mark.compiles, needs("g++")]


def test_each_argument_may_carry_the_device(quick_builds):
    calls, faults = device_sweep.sweep(random.Random(0).sample(device_sweep.TENSOR_TYPES, 1), shards=2)
    assert faults == []
    assert calls > 100
