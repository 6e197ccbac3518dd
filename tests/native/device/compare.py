"""Prints what each call does on CPU and on the device. It has its own process: a device cannot be unloaded."""

import copy
import io
import json
import warnings

import torch
import torch_toy  # noqa: F401

torch.ops.load_library("libmore.so")
aten = torch.ops.aten
CALLS = json.loads(input())


def plain(value):
    if isinstance(value, torch.Tensor):
        rounded = value.detach().cpu().resolve_conj().to(torch.complex128).flatten().tolist()
        return f"{value.dtype} {list(value.shape)} {[f'{number + 0:.3f}' for number in rounded]}"
    return [plain(item) for item in value] if isinstance(value, tuple | list) else repr(value)


def saved(tensor):
    file = io.BytesIO()
    torch.save(tensor, file)
    return torch.load(io.BytesIO(file.getvalue()))


def outcome(call, device):
    def new(values, dtype=None):
        return torch.tensor(values, dtype=dtype, device=device)

    tensors = {
        "x": new([[1.0, -2.5, 3.0], [0.5, 5.0, -6.0]]),
        "v": new([1.5, -2.0, 3.0, 4.0]),
        "row": new([2.0, 3.0, 4.0]),
        "n": new([[1, 2, 3], [4, 0, -6]]),
        "i": new([2, 0, 1, 3]),
    }
    helpers = {"new": new, "none": lambda dtype=None: new([], dtype), "saved": saved, "copy": copy, "device": device}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = {"result": plain(eval(call, {"torch": torch, "aten": aten, **helpers, **tensors}))}
        except RuntimeError as error:
            result = {"error": str(error)}
    resized = any("was resized" in str(warning.message) for warning in caught)
    return result | {"after": plain(list(tensors.values())), "resized": resized}


print(json.dumps({call: {device: outcome(call, device) for device in ("cpu", "toy")} for call in CALLS}))
