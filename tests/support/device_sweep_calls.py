"""Calls the operators that device_sweep.py built, which are named on the command line. Prints the faults as JSON."""

import itertools
import json
import sys

import torch
import torch_toy

KEYS = torch._C.DispatchKeySet(torch._C.DispatchKey.PrivateUse1)
NUMBER = torch.tensor(2.0)
ATEN_CALLS = """
    number * x
    x * number
    x.mul_(number)
    torch.mul(number, x, out=x.new_empty(0))
    torch._foreach_mul([number, x], [x, number])[0]
    torch.ops.aten._foreach_mul.List_out([number], [x], out=[x]) or x
    torch.empty_like(x)
    torch.ops.aten.empty_like(x)
    number - x
    x.sub_(number)
    torch.sub(number, x, out=x.new_empty(0))
    torch.atan2(number, x)
    torch.atan2(number, x, out=x.new_empty(0))
    torch.mul(number, number, out=x.new_empty(0))
""".strip().split("\n    ")

calls, faults = 0, []


def expect(what, call, wanted, current):
    """`wanted` is the device that the kernels must see, or words of an error. Afterwards `current` is current again."""
    global calls
    calls += 1
    torch_toy.set_device(current)
    torch.ops.sweep.seen()
    result = None
    try:
        result = call()
        got = set(torch.ops.sweep.seen())
    except RuntimeError as error:
        got = str(error)
    is_right = wanted in str(got) if isinstance(wanted, str) else got == {wanted}
    if not is_right or torch_toy.current_device() != current:
        faults.append(f"{what}, with device {current} current: wanted {wanted}, got {got}")
    elif result is not None and result.device.index != wanted:
        faults.append(f"{what}: the result is on {result.device}")


def on(index):
    return torch.ones(2).to(f"toy:{index}")


def holding(argument, tensor, filler):
    """Returns a value for a tensor argument that has `tensor` last, after `filler` if that is not None."""
    items = [item for item in (filler, tensor) if item is not None]
    type = str(argument.type)
    if "List[List" in type:
        return [[], items]
    if "List[Optional" in type:
        return [None, *items]
    if "List" in type:
        return items or (None if "Optional" in type else [])
    return items[-1] if items else None


def value(argument, index, filler=None):
    """Returns a value that is on the device `index`. If that is None, it is absent or holds only `filler`."""
    type = str(argument.type)
    if "Tensor" in type:
        return holding(argument, None if index is None else on(index), filler)
    if type == "List[Device]":
        return [torch.device("cpu")] + ([] if index is None else [torch.device("toy", index)])
    if "Device" in type:
        absent = None if "Optional" in type and filler is None else torch.device("cpu")
        return absent if index is None else torch.device("toy", index)
    if "Generator" in type and index is not None:
        return torch.ops.sweep.generator(torch.device("toy", index))
    return 0 if type == "int" else None


def calling(op, values, filler=None):
    """Returns a call that reaches the device's kernel, even where torch does not dispatch on the argument."""
    given = {argument.name: value(argument, None, filler) for argument in op._schema.arguments} | values
    return lambda: op.redispatch(KEYS, **given)


def try_guard(op, fillers):
    carriers = [
        a for a in op._schema.arguments if any(word in str(a.type) for word in ("Tensor", "Device", "Generator"))
    ]
    for argument, filler, index in itertools.product(carriers, fillers, (0, 1)):
        call = calling(op, {argument.name: value(argument, index, filler)}, filler)
        expect(f"{op}: {argument.name} on {index}, the others {filler}", call, index, current=1 - index)
    for filler, current in itertools.product(fillers, (0, 1)):
        expect(f"{op}: all are {filler}", calling(op, {}, filler), current, current)
    # Tensor options outrank a tensor, which outranks any other Device.
    tensors = [argument for argument in carriers if "Tensor" in str(argument.type)]
    for tensor, other in itertools.product(tensors, [argument for argument in carriers if argument not in tensors]):
        call = calling(op, {tensor.name: value(tensor, 1), other.name: value(other, 0)})
        wanted = 0 if other.name == "device" else 1
        expect(f"{op}: {tensor.name} on 1, {other.name} on 0", call, wanted, current=1 - wanted)


def try_check(op):
    def may_be_on_cpu(argument):
        return argument.kwarg_only and not argument.is_out

    tensors = [argument for argument in op._schema.arguments if "Tensor" in str(argument.type)]
    for one, other in itertools.permutations(tensors, 2):
        what, first = f"{op}: {one.name} on 1, {other.name} on", {one.name: value(one, 1)}
        expect(f"{what} 1", calling(op, first | {other.name: value(other, 1)}), 1, current=0)
        expect(f"{what} 0", calling(op, first | {other.name: value(other, 0)}), "same device", current=0)
        wanted = 1 if may_be_on_cpu(one) or may_be_on_cpu(other) else f"{other.name} is on cpu"
        expect(f"{what} the CPU", calling(op, first | {other.name: value(other, None, NUMBER)}), wanted, current=0)


def try_operator(namespace, name):
    op = getattr(getattr(torch.ops, namespace), name).default
    if name.startswith("guarded"):
        try_guard(op, [None, NUMBER])
    elif name.startswith("checked"):
        try_guard(op, [None])
        try_check(op)
    elif name.startswith("unguarded"):
        expect(f"{op}", lambda: op(on(1), on(1)), 0, current=0)
    else:
        expect(f"{op}", lambda: op(on(1), on(1)), 1, current=0)
        # The example's file asks for checks, and a library's entry has not.
        expect(f"{op}: a on the CPU", lambda: op(NUMBER, on(1)), 1 if namespace == "library" else "a is on cpu", 0)


for namespace, name in itertools.product(("backend", "library"), sys.argv[1:]):
    try_operator(namespace, name)
for text, index in itertools.product(ATEN_CALLS, (0, 1)):
    names = {"torch": torch, "number": NUMBER, "x": on(index)}
    expect(f"{text} with x on {index}", lambda text=text, names=names: eval(text, names), index, current=1 - index)
print(json.dumps({"calls": calls, "faults": faults}))
