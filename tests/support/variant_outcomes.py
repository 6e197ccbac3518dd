"""What a call did, and how that differs from what it did on CPU."""

from typing import NamedTuple

import torch

from support.variant_samples import attempt, copied, tensors

#: How many units in the last place two results may differ by, because they were summed in another order.
ULPS = 16


class Outcome(NamedTuple):
    """A call's error, or else its results, and the tensors among its arguments as it left them."""

    error: Exception | None
    results: list
    arguments: list
    #: For each of `tensors`, whether it is an argument that has the sizes and the strides that it came with.
    is_kept: list

    @property
    def tensors(self):
        return self.results + self.arguments


def outcome(function, arguments):
    """Makes the call, which may write to `arguments`."""
    given = tensors([arguments.get(argument.name) for argument in function.func.arguments.flat_all])
    before = {id(tensor): _geometry(tensor) for tensor in given}
    results = attempt(function, arguments)
    if isinstance(results, Exception):
        return Outcome(results, [], [], [])
    is_kept = [before.get(id(tensor)) == _geometry(tensor) for tensor in tensors([results, given])]
    return Outcome(None, tensors(results), given, is_kept)


def _geometry(tensor):
    return tensor.shape, tensor.stride()


def cpu_outcome(function, case):
    return outcome(function, copied(case.arguments))


def strides(tensor):
    """Returns the strides that matter: those of the dimensions with several elements."""
    return [stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True) if size > 1 and tensor.numel()]


def precision(tensor):
    return torch.finfo(tensor.dtype).eps if tensor.is_floating_point() or tensor.is_complex() else 0


def same_values(got, want, eps):
    if not precision(want):
        return torch.equal(got, want)
    if not want.numel():
        return True
    got, want = (torch.view_as_real(t.resolve_conj()).double() if t.is_complex() else t.double() for t in (got, want))
    largest = want.nan_to_num(0, 0, 0).abs().max().item()
    return torch.allclose(got, want, rtol=0, atol=ULPS * eps * largest, equal_nan=True)


def difference(got, want, case):
    """Returns the kind of the first difference between two outcomes and some words on it, or None.

    An output of the right size may keep its strides, although some of CPU's kernels give it their own.
    """
    if got.error or want.error:
        if got.error and want.error:
            return None
        return "refuses" if got.error else "accepts", str(got.error or want.error).partition("\n")[0][:120]
    if len(got.tensors) != len(want.tensors):
        return "count", f"{len(got.tensors)} tensors, not {len(want.tensors)}"
    pairs = list(zip(got.tensors, want.tensors, strict=True))
    for kind, read in (("dtype", lambda tensor: tensor.dtype), ("size", lambda tensor: list(tensor.shape))):
        for ours, cpus in pairs:
            if read(ours) != read(cpus):
                return kind, f"{read(ours)}, not {read(cpus)}"
    for ours, cpus in pairs:
        eps = precision(cpus) if case.is_exact else max(map(precision, want.tensors))
        if not same_values(ours.cpu(), cpus, eps):
            return "values", f"{ours.cpu().flatten()[:4].tolist()}, not {cpus.flatten()[:4].tolist()}"
    for (ours, cpus), is_kept in zip(pairs, got.is_kept, strict=True):
        if not is_kept and strides(ours) != strides(cpus):
            return "strides", f"{ours.stride()}, not {cpus.stride()}"
    return None
