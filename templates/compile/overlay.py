"""Importing this module loads an overlay of ATen, and gives its new operators their Python functions and methods."""

import collections
import os

import torch

# PyTorch's public modules, by the word under `python_module`. Their functions go without a prefix such as `linalg_`.
_MODULES = {
    "": torch,
    "fft": torch.fft,
    "linalg": torch.linalg,
    "nested": torch.nested,
    "nn": torch.nn.functional,
    "sparse": torch.sparse,
    "special": torch.special,
}


def _load(library):
    torch.ops.load_library(os.path.join(os.path.dirname(os.path.abspath(__file__)), library))


def _calling(name, outs, fields, renames_self):
    """Returns a function that takes its arguments as PyTorch's own bindings do, and calls the operator."""
    operator = getattr(torch.ops.aten, name)
    # torch may have listed the overloads of this name before the overlay added to them.
    torch._ops._refresh_packet(operator)
    named_results = collections.namedtuple(name.strip("_"), fields, rename=True) if fields else None

    def function(*args, out=None, requires_grad=False, **kwargs):
        if renames_self and "input" in kwargs:
            kwargs["self"] = kwargs.pop("input")
        if out is not None:
            kwargs.update(zip(outs or ["out"], out if len(outs) > 1 else [out], strict=True))
        results = operator(*args, **kwargs)
        if requires_grad:
            return results.requires_grad_()
        if named_results is not None and isinstance(results, tuple) and len(results) == len(fields):
            return named_results(*results)
        return results

    return function


def _define(owner, name, function):
    """Sets an attribute. If the wheel has it already, the new function gets only the calls that the old one refuses."""
    stock = getattr(owner, name, None)

    def either(*args, **kwargs):
        try:
            return stock(*args, **kwargs)
        except TypeError:
            return function(*args, **kwargs)

    defined = function if stock is None else either
    defined.__name__ = defined.__qualname__ = name
    setattr(owner, name, defined)


def _add(name, *, modules, self_position, outs, fields, renames_self):
    """`self_position` is where the operator takes the tensor whose method it is, or None if it is no method."""
    function = _calling(name, outs, fields, renames_self)
    for module in modules:
        if module:
            _define(getattr(torch._C, f"_{module}"), name, function)
        _define(_MODULES[module], name.removeprefix(f"{module}_") if module else name, function)
    if self_position is not None:

        def method(self, *args, **kwargs):
            return function(*args[:self_position], self, *args[self_position:], **kwargs)

        _define(torch.Tensor, name, method)
