"""Takes the path of this folder's library, runs each check, and prints "ok" or the traceback for each, as JSON.

The oracles are finite differences, and the same function written with torch's own operators.
"""

import json
import sys
import traceback
import warnings

import pytest
import torch
from torch._dynamo import compiled_autograd
from torch.autograd import forward_ad, gradcheck, gradgradcheck
from torch.testing import assert_close

torch.ops.load_library(sys.argv[1])
lab = torch.ops.lab
INDEX = torch.tensor([2, 0, 0])


def leaf(*sizes, dtype=torch.float64):
    return torch.randn(sizes or (3, 2), dtype=dtype, requires_grad=True)


def on_clone(mutate):
    """Returns a function that mutates a clone of its first argument, and returns that clone."""

    def function(first, *others):
        clone = first.clone()
        mutate(clone, *others)
        return clone

    return function


def mix_each_in_place(x, y):
    clones = [x.clone(), y.clone()]
    lab._foreach_mix_(clones, [y, x], [2.0, 3.0])
    return sum(clones)


#: For each case: the function with our operators, the same with torch's, and the number of inputs.
CASES = {
    "two inputs": (lambda x, y: lab.mix(x, y, 3.0), lambda x, y: x * y * 3, 2),
    "in place": (on_clone(lab.mix_), lambda x, y: x * y / 2, 2),
    "in place on a view": (on_clone(lambda x, y: lab.mix_(x[1], y[0])), on_clone(lambda x, y: x[1].mul_(y[0] / 2)), 2),
    "foreach": (
        lambda x, y: sum(lab._foreach_mix([x, y], [y, y], [2.0, 3.0])),
        lambda x, y: x * y * 2 + y * y * 3,
        2,
    ),
    "foreach in place": (mix_each_in_place, lambda x, y: x * y * 2 + y * x * 3, 2),
    "saved result": (lab.grow, torch.exp, 1),
    "saved result in place": (on_clone(lab.grow_), torch.exp, 1),
    "saved sizes": (lambda x: lab.total(x, 1), lambda x: x.sum(1), 1),
    "one formula for three inputs": (lambda x, y, z: lab.affine(x, y, z, "doubled"), lambda x, y, z: 2 * x * y + z, 3),
    "absent optional": (lab.affine, torch.mul, 2),
    "two results": (lambda x: lab.waves(x)[0] * 2 + lab.waves(x)[1], lambda x: x.sin() * 2 + x.cos(), 1),
    "list": (lambda x, y: lab.join([x, y, x]), lambda x, y: torch.stack([x, y, x]), 2),
    "view": (lambda x: lab.head(x, 2) * 1, lambda x: x[:2] * 1, 1),
    "write through a view": (
        on_clone(lambda x, y: lab.head(x, 2).mul_(y[:2])),
        on_clone(lambda x, y: x[:2].mul_(y[:2])),
        2,
    ),
    "many views": (lambda x: lab.rows(x)[0] * lab.rows(x)[2], lambda x: x[0] * x[2], 1),
    "written argument": (
        on_clone(lambda x: lab.square_into(x[0] * 1, x[1])),
        lambda x: torch.stack([x[0], x[0] * x[0], x[2]]),
        1,
    ),
    "written buffer": (lambda x: lab.masked(x, torch.empty_like(x.detach())), torch.relu, 1),
    "returned argument": (lab.same, torch.clone, 1),
    "conditional result": (lambda x: lab.cast(x, torch.float64), torch.clone, 1),
}
#: torch.compile has its own limits on custom operators that return views or their arguments.
COMPILED = (
    "two inputs",
    "foreach",
    "saved result",
    "saved sizes",
    "one formula for three inputs",
    "two results",
    "list",
)


def gradients(function, inputs):
    return torch.autograd.grad(function(*inputs).pow(2).sum(), inputs)


def check_against_finite_differences(ours, _, inputs):
    assert gradcheck(ours, inputs, check_forward_ad=True)
    assert gradgradcheck(ours, inputs, check_fwd_over_rev=True)


def check_torch_func(ours, theirs, inputs):
    values = tuple(each.detach() for each in inputs)
    for transform in (
        torch.func.jvp,
        lambda function, values, _: torch.func.vjp(function, *values)[1](function(*values)),
    ):
        assert_close(transform(ours, values, values), transform(theirs, values, values))


def check_saved_tensor_hooks(ours, theirs, inputs):
    with torch.autograd.graph.saved_tensors_hooks(lambda tensor: [tensor.clone()], lambda packed: packed[0]):
        assert_close(gradients(ours, inputs), gradients(theirs, inputs))


def check_compiled_autograd(ours, theirs, inputs):
    graphs = []
    loss = ours(*inputs).pow(2).sum()
    with compiled_autograd._enable(lambda graph: graphs.append(graph) or graph):
        loss.backward()
    assert_close([each.grad for each in inputs], list(gradients(theirs, inputs)))
    return graphs


def check_torch_compile():
    def both(functions, x, y, z):
        return sum(function(*(x, y, z)[:count]).pow(2).sum() for function, count in functions)

    ours, theirs = ([(CASES[name][side], CASES[name][2]) for name in COMPILED] for side in (0, 1))
    compiled = torch.compile(both, backend="aot_eager", fullgraph=True, dynamic=True)
    for rows in (4, 5):
        inputs = [leaf(rows, 3) for _ in range(3)]
        with torch._dynamo.config.patch(error_on_recompile=True):
            found = torch.autograd.grad(compiled(ours, *inputs), inputs)
        assert_close(found, torch.autograd.grad(both(theirs, *inputs), inputs))


def check_compiled_autograd_traces_our_nodes():
    (graph,) = check_compiled_autograd(lambda x: lab.total(lab.grow(x), 0), lambda x: x.exp().sum(0), [leaf()])
    assert "GrowBackward0" in graph.code and "TotalBackward0" in graph.code


def check_jacobians_and_complex_numbers():
    x = leaf().detach()
    assert_close(
        torch.func.hessian(lambda x: lab.mix(x, lab.grow(x)).sum())(x),
        torch.func.hessian(lambda x: (x * x.exp() / 2).sum())(x),
    )
    assert gradcheck(lab.grow, [leaf(dtype=torch.complex128)], check_forward_ad=True, check_batched_grad=True)
    write_through_view = on_clone(lambda z: lab.parts(z, [1]).sin_())
    assert gradcheck(write_through_view, [leaf(dtype=torch.complex128)], check_forward_ad=True)


def saved_by(function):
    saved = []
    with torch.autograd.graph.saved_tensors_hooks(lambda tensor: saved.append(tensor) or tensor, lambda tensor: tensor):
        function()
    return saved


def check_only_what_is_needed_is_saved():
    x, constant = leaf(), torch.ones(3, 2, dtype=torch.float64)
    assert saved_by(lambda: lab.total(x, 0)) == []
    assert [each is constant for each in saved_by(lambda: lab.mix(x, constant))] == [True]
    assert [each is constant for each in saved_by(lambda: lab.affine(constant, x))] == [True]


def check_saved_tensors_are_guarded_and_released():
    x, y = leaf(), leaf() * 1
    result = lab.mix(x, y).sum()
    assert result.grad_fn.next_functions[0][0].name() == "MixBackward0"
    y.add_(1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        result.backward()
    for result in (lab.grow(x).sum(), lab._foreach_mix([x], [x], [1.0])[0].sum()):
        result.backward()
        with pytest.raises(RuntimeError, match="second time"):
            result.backward()


def with_tangent(function):
    with forward_ad.dual_level():
        return function(forward_ad.make_dual(torch.ones(3, 2), torch.ones(3, 2)))


def check_what_has_no_formula_raises():
    x = leaf()
    values, position = lab.opaque(x)
    assert x.is_leaf and values.requires_grad and not position.requires_grad
    target = torch.empty(3, 2)
    lab.opaque_into(x, target)
    for result in (values, target):
        with pytest.raises(RuntimeError, match=r"derivative for lab::opaque.* is not implemented"):
            result.sum().backward()
    for function in (lab.opaque, lambda x: lab.opaque_into(x, torch.empty(3, 2))):
        with pytest.raises(NotImplementedError, match="forward AD with lab::opaque"):
            with_tangent(function)


def check_what_needs_no_formula_works():
    assert lab.count(leaf()).item() == with_tangent(lab.count).item() == 6
    assert gradcheck(lab.composed, [leaf()], check_forward_ad=True)
    assert not lab.cast(leaf(), torch.int64).requires_grad
    assert not lab.waves(leaf())[2].requires_grad
    with torch.inference_mode():
        assert lab.head(lab.grow_(torch.zeros(3)), 1).tolist() == [1.0]


def check_what_a_formula_leaves_out_raises():
    gain = torch.full((1,), 2.0, dtype=torch.float64)
    assert gradcheck(lambda x: lab.pick(x, INDEX, gain), [leaf()])
    with pytest.raises(RuntimeError, match="not differentiable with respect to argument 'gain'"):
        lab.pick(leaf(), INDEX, leaf(1))
    with pytest.raises(NotImplementedError, match="it has no forward formula"):
        with_tangent(lambda x: lab.pick(x, INDEX, gain))
    with pytest.raises(RuntimeError, match="not differentiable with respect to argument 'mask'"):
        lab.masked(leaf(), leaf() * 1)
    with pytest.raises(RuntimeError, match=r"out=\.\.\. arguments don't support automatic differentiation"):
        lab.mix(leaf(), leaf(), out=torch.empty(0, dtype=torch.float64))


def check_unsound_mutations_raise():
    with pytest.raises(RuntimeError, match="leaf Variable"):
        lab.grow_(leaf())
    with pytest.raises(RuntimeError, match="returns multiple views"):
        lab.rows(leaf() * 1)[0].mul_(2)
    with pytest.raises(RuntimeError, match="has overwritten"):
        with_tangent(lambda x: lab.mix_(x, x))


def check_each_key_has_its_own_formula():
    assert gradients(lab.keyed, [torch.ones(1, requires_grad=True)])[0].item() == 14
    with pytest.raises(NotImplementedError, match="the derivative for 'keyed' is not implemented"):
        gradients(lab.keyed, [torch.ones(1, device="meta", requires_grad=True)])


FOR_EACH_CASE = (check_against_finite_differences, check_torch_func, check_saved_tensor_hooks, check_compiled_autograd)


def all_checks():
    """Returns a function without arguments for each check, by name."""
    checks = {
        name: value for name, value in globals().items() if name.startswith("check_") and value not in FOR_EACH_CASE
    }
    for check in FOR_EACH_CASE:
        for case, (ours, theirs, count) in CASES.items():
            checks[f"{check.__name__}: {case}"] = lambda check=check, ours=ours, theirs=theirs, count=count: check(
                ours, theirs, [leaf() for _ in range(count)]
            )
    return checks


def outcome_of(check):
    torch.manual_seed(0)
    try:
        check()
    except BaseException:
        return traceback.format_exc()
    return "ok"


if __name__ == "__main__":
    warnings.filterwarnings("error", message=".*autograd kernel was not registered.*")
    print(json.dumps({name: outcome_of(check) for name, check in all_checks().items()}, indent=1))
