"""Derived variants give what CPU's give. This is a seeded part of tests/slow/derived_variants.py."""

import random

import pytest
from support import variant_sweep
from support.marks import needs
from support.torchgen_groups import groups
from support.variant_samples import label

pytestmark = [pytest.mark.compiles, needs("g++")]
#: These groups have a rule of each kind in pipeline/profiles/derived.toml.
KNOWN = ("nansum", "mean.dim", "cat", "abs", "add.Tensor", "_foreach_add.List", "mse_loss", "fft_irfft", "flip")


def test_mixed_dtypes_and_layouts(tmp_path, quick_builds):
    listable = [group for group in groups() if variant_sweep.can_be_listed(group)]
    known = [group for group in listable if label(group.functional) in KNOWN]
    others = random.Random(0).sample([group for group in listable if group not in known], 12)
    assert len(known) == len(KNOWN)
    for way in variant_sweep.WAYS:
        report = variant_sweep.sweep(tmp_path, way, known + others, seed=1, with_opinfo=False)
        assert report["findings"] == []
        assert min(report["counts"]["accepted calls"], report["counts"]["refused calls"]) > 100
