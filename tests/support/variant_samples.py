"""Valid calls of torch's functional operators, from which the sweep of derived variants makes its cases.

A sample maps the names of an operator's arguments to their values. Some are recorded from torch's OpInfo samples.
Those reach half of the groups, so others are guessed from the schema, and kept if CPU accepts them.
"""

from collections import defaultdict
from contextlib import suppress
from itertools import islice, product

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from support.isolation import Death, isolated_map

RECORDED_PER_GROUP = 24
GUESSED_PER_GROUP = 3
GUESSED_SHAPES = ((2, 3, 4, 4), (3, 3), (2, 3, 3), (4,), (2, 3, 2, 4, 4))
GUESSED_VALUES = {
    "number": 2,
    "List[number]": [2, 3],
    "float": 0.5,
    "bool": False,
    "int": 1,
    "List[bool]": [True, True, True],
}


def overload(function):
    """Returns the callable for one of torchgen's functions."""
    name = function.func.name
    return getattr(getattr(torch.ops.aten, str(name.name)), name.overload_name or "default")


def label(function):
    return str(function.func.name)


def tensors(value):
    if isinstance(value, torch.Tensor):
        return [value]
    if isinstance(value, dict):
        value = list(value.values())
    return [tensor for item in value for tensor in tensors(item)] if isinstance(value, list | tuple) else []


def map_tensors(function, value):
    if isinstance(value, torch.Tensor):
        return function(value)
    if isinstance(value, dict):
        return {name: map_tensors(function, item) for name, item in value.items()}
    return [map_tensors(function, item) for item in value] if isinstance(value, list | tuple) else value


def copied(arguments, device="cpu"):
    """Returns copies of the tensors with the same strides. A tensor that is given twice is copied once."""
    copies = {}

    def copy(tensor):
        if id(tensor) not in copies:
            memory = tensor.as_strided((tensor.untyped_storage().nbytes() // tensor.element_size(),), (1,), 0)
            memory = memory.to(device, copy=True)
            copies[id(tensor)] = memory.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
        return copies[id(tensor)]

    return map_tensors(copy, arguments)


def attempt(function, arguments):
    """Returns the results of a call, or its error. Arguments that the function does not have are left out."""
    operator = overload(function)
    if torch.Tag.nondeterministic_seeded in operator.tags:
        torch.default_generator.manual_seed(0)
    known = {argument.name for argument in function.func.arguments.flat_all}
    try:
        return operator(**{name: value for name, value in arguments.items() if name in known})
    except Exception as error:
        return error


class _Recorder(TorchDispatchMode):
    def __init__(self, groups):
        super().__init__()
        self.names = {overload(f): label(g.functional) for g in groups for f in (g.functional, g.inplace) if f}
        self.calls = defaultdict(dict)

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        inputs = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        usable = all(t.layout == torch.strided and 0 < t.numel() < 5000 for t in inputs)
        if function in self.names and usable and any(t.numel() > 1 for t in inputs):
            calls = self.calls[self.names[function]]
            if len(calls) < RECORDED_PER_GROUP:
                arguments = dict(zip((a.name for a in function._schema.arguments), args, strict=False)) | (kwargs or {})
                calls.setdefault(str([(t.shape, t.dtype) for t in inputs]), _cloned(arguments))
        return function(*args, **(kwargs or {}))


def _cloned(value):
    return tree_map_only(torch.Tensor, lambda tensor: tensor.detach().clone(), value)


def recorded_samples(groups):
    """Returns the calls that OpInfo's samples make, forward and backward, by the label of the functional operator."""
    from torch.testing._internal.common_methods_invocations import op_db

    recorder = _Recorder(groups)
    for info in op_db:
        supported = info.supported_dtypes("cpu")
        dtype = next((d for d in (torch.float32, torch.int64, torch.complex64) if d in supported), None)
        for sample in islice(info.sample_inputs("cpu", dtype), 30) if dtype else ():
            first, args, kwargs = _cloned((sample.input, sample.args, sample.kwargs))
            with suppress(Exception), torch.inference_mode(), recorder:
                info.op(first, *args, **kwargs)
            first, args, kwargs = _cloned((sample.input, sample.args, sample.kwargs))
            with suppress(Exception):
                first.requires_grad_(dtype != torch.int64)
                with recorder:
                    result = tensors(info.op(first, *args, **kwargs))[0]
                    result.backward(torch.ones_like(result))
    return {name: _cloned(list(calls.values())) for name, calls in recorder.calls.items()}


def _guess(argument, shape, dtype):
    """Returns a value for an argument that has no default."""

    def tensor():
        return torch.randint(1, 4, shape) if dtype == torch.int64 else torch.rand(shape, dtype=dtype) * 0.8 + 0.1

    kind, name = str(argument.type), argument.name
    if kind == "Tensor":
        if name in ("mask", "condition"):
            return torch.rand(shape) > 0.5
        if name in ("index", "indices"):
            return torch.randint(0, 2, shape)
        return torch.tensor([2.0, 3.0]) if name == "scalars" else tensor()
    if kind == "List[Tensor]":
        return [tensor(), tensor()]
    if kind in ("List[int]", "Optional[List[int]]"):
        return [0] if name.startswith("dim") else [2] * argument.N if argument.N else list(shape)
    if name == "dim":
        return 0
    if name in ("end", "high", "to", "n", "m", "steps"):
        return 5
    return GUESSED_VALUES.get(kind)


def _hints():
    """Returns the arguments that cannot be guessed, by the label of the functional operator."""
    image, kernel, channels = torch.rand(2, 3, 4, 4), torch.rand(3, 3, 2, 2), torch.rand(3)
    norm = {"input": image, "weight": channels, "bias": channels, "running_mean": channels, "running_var": channels}
    convolution = {"self": image, "weight": kernel, "stride": [1, 1], "padding": [0, 0]}
    upsampled = {"grad_output": image, "output_size": [4, 4], "input_size": [2, 3, 2, 2]}
    ends = {"Tensor_Tensor": ("start", "end"), "Tensor_Scalar": ("start",), "Scalar_Tensor": ("end",)}
    hints = {
        "clip": {"min": 0.3},
        "clip.Tensor": {"min": image},
        "fill.Tensor": {"value": torch.tensor(2.5)},
        "_index_put_impl": {"indices": [torch.tensor([1])], "values": torch.tensor([2.5])},
        "_int_mm": {"self": torch.ones(3, 3, dtype=torch.int8), "mat2": torch.ones(3, 3, dtype=torch.int8)},
        "_native_batch_norm_legit_functional": norm | {"training": True},
        "_batch_norm_with_update_functional": norm,
        "norm.ScalarOpt_dim_dtype": {"p": 2, "dtype": torch.float64},
        "nuclear_norm.dim": {"dim": [0, 1]},
        "linalg_norm.ord_str": {"ord": "fro"},
        "linalg_cond.p_str": {"p": "fro"},
        "scatter.value_reduce": {"reduce": "add"},
        "orgqr": {"input2": channels},
        "nll_loss": {"target": torch.tensor([0, 2, 1])},
        "nll_loss2d": {"target": torch.randint(0, 3, (2, 4, 4))},
        "col2im": convolution | {"self": torch.rand(2, 8, 4), "output_size": [3, 3], "dilation": [1, 1]},
        "slow_conv_transpose2d": convolution,
        "slow_conv_transpose3d": {"weight": torch.rand(3, 3, 2, 2, 2)},
        "thnn_conv2d": convolution,
        "_slow_conv2d_forward": convolution,
        "_upsample_bicubic2d_aa_backward": upsampled,
        "_upsample_lanczos2d_aa_backward": upsampled,
        "_convert_indices_from_coo_to_csr": {"self": torch.tensor([0, 1, 1]), "size": 3},
        "_amp_foreach_non_finite_check_and_unscale": {"found_inf": torch.zeros(1), "inv_scale": torch.tensor([0.5])},
    }
    for name, (form, given) in product(("linspace", "logspace"), ends.items()):
        hints[f"{name}.{form}"] = {end: torch.tensor(1.5) for end in given}
    for name in ("_fused_adam", "_fused_adamw", "_fused_adagrad"):
        hints[name] = {"state_steps": [torch.tensor(1.0), torch.tensor(2.0)], "amsgrad": True}
    return hints


def guessed_samples(group):
    """Returns a few calls that CPU accepts. A wrong guess may crash a kernel, so call this in a child process."""
    torch.default_generator.manual_seed(0)
    schema = overload(group.functional)._schema
    required = [argument for argument in schema.arguments if not argument.has_default_value()]
    hints = _hints().get(label(group.functional), {})
    hints = _cloned({argument.name: hints[argument.name] for argument in schema.arguments if argument.name in hints})
    samples = []
    for dtype, shape in product((torch.float32, torch.int64, torch.complex64), GUESSED_SHAPES):
        sample = {argument.name: _guess(argument, shape, dtype) for argument in required} | hints
        if label(group.functional).startswith("_foreach_") and isinstance(sample.get("other"), torch.Tensor):
            sample["other"] = sample["other"].flatten()[0].clone()
        if len(samples) < GUESSED_PER_GROUP and is_usable(group, sample):
            samples.append(sample)
    return samples


def is_usable(group, sample):
    """Whether CPU accepts the call, and gives plain tensors."""
    results = tensors(attempt(group.functional, copied(sample)))
    return bool(results) and all(result.layout == torch.strided and not result.is_quantized for result in results)


def samples_of(group, recorded):
    """Returns the usable samples of a group: those of `recorded`, and then guessed ones."""
    own = recorded.get(label(group.functional), [])
    finders = (lambda: [sample for sample in own if is_usable(group, sample)], lambda: guessed_samples(group))
    lists = isolated_map(lambda find: find(), lambda: finders)
    return [sample for found in lists if not isinstance(found, Death) for sample in found]
