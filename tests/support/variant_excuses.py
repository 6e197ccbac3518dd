"""The differences between derived variants and CPU's that are known, and the reason for each.

Some follow from a rule, and variant_excuses.toml lists the others. The sweep reports any further difference.
"""

import tomllib
from pathlib import Path

import torch

from support.variant_outcomes import difference, outcome
from support.variant_samples import copied, map_tensors

_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())


def excuse_for(finding, variant, case, got):
    """Returns the reason for a difference, or None. `got` is the outcome of the derived variant."""
    if finding.kind == "refuses" and "more than one element of the written-to tensor" in finding.detail:
        return "we refuse an output that overlaps itself"
    if finding.kind == "values" and "nondeterministic_seeded" in variant.tags and not _are_alike(got.tensors):
        return "another layout or dtype draws other random numbers"
    if finding.kind == "values" and _is_right_for_contiguous_tensors(variant, case, got):
        return "CPU gives our values once its tensors are contiguous"
    return listed_excuse(finding)


def listed_excuse(finding):
    for reason, variants_by_kind in _LISTS.items():
        if finding.variant in variants_by_kind.get(finding.kind, ()):
            return reason
    return None


def _are_alike(tensors):
    return all(tensor.is_contiguous() and tensor.dtype == tensors[0].dtype for tensor in tensors)


def _is_right_for_contiguous_tensors(variant, case, got):
    want = outcome(variant, map_tensors(torch.Tensor.contiguous, copied(case.arguments)))
    found = difference(got, want, case)
    return found is None or found[0] == "strides"
