"""Measure what CPU's out and in-place variants accept, and compare with pipeline/profiles/derived.toml.

    python tests/slow/derived_rules.py            exit 1 if the profile differs
    python tests/slow/derived_rules.py --write    rewrite it

The calls are those of the sweep in derived_variants.py, and the same with outputs laid over inputs. They can crash a
kernel, so they run in child processes. Where no rule explains all that CPU does, the one that comes nearest is taken.
"""

import json
import sys
import textwrap
import warnings
from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import torch
from support.isolation import Death, isolated_map
from support.torchgen_groups import groups as all_groups
from support.variant_cases import INTEGERS, Cases
from support.variant_outcomes import precision, same_values, strides
from support.variant_samples import attempt, copied, label, map_tensors, recorded_samples, samples_of, tensors
from torch.utils._pytree import tree_map_only

PROFILE = Path(__file__).parents[2] / "pipeline/profiles/derived.toml"
SEED = 0
#: With one of these, the result's dtype does not follow from the inputs' dtypes.
CHOOSES_DTYPE = {"dtype", "out_dtype", "input_dtype", "out_int32", "half_to_float", "compute_uv", "compute_v"}
HEADING = """\
# How CPU's out and in-place variants behave, so that derived variants can do the same.
# Measured and written by tests/slow/derived_rules.py.
"""
NOTES = {
    "resizes_to_contiguous": "An out that these resize becomes contiguous. Others give it the strides of the result.",
    "casts": "Variants by the dtypes that their outputs may have: see Cast in backend/derived.h.j2. Others: Allowed.",
    "computes_in_output": "Variants that compute in their output's dtype: see products/register/derived.py.",
    "no_overlap": "Inputs that may share no memory with an output.",
    "no_partial_overlap": "Inputs that may be an output but not overlap one in part, as with all pointwise operators.",
    "free_overlap": "Inputs of pointwise operators that may overlap an output in any way.",
    "result_dtypes": "Functional operators by the dtypes of their results: see Dtype in backend/derived.h.j2.",
    "result_layouts": "Those whose results are not laid out as the out variant's: see Layout in backend/derived.h.j2.",
}
#: The rules of each table. Of those that fit equally well, the first is taken.
CASTS = ("Allowed", "Refused", "IfInputIsComplex", "NotToComplex", "NotWider", "Unchecked")
STEERINGS = ("dtype", "dtype_if_floating", "inputs")
LAYOUTS = ("Kept", "Contiguous", "LikeFirst", "FormatOfFirst")


def results_of(function, arguments):
    """The tensors that a call returns, or its error."""
    results = attempt(function, arguments)
    return results if isinstance(results, Exception) else tensors(results)


def with_outputs(group, arguments, outputs):
    known = {a.name for a in group.out.func.arguments.flat_all}
    given = {name: value for name, value in copied(arguments).items() if name in known}
    return given | dict(zip((a.name for a in group.out.func.arguments.out), outputs, strict=True))


def best(costs):
    """The first of the rules that cost least."""
    return min(costs, key=costs.get)


def may_cast(rule, result, output, first):
    """Whether `Cast` in backend/derived.h.j2 lets a result of one dtype into an output of another."""
    if rule == "Unchecked":
        return True
    conditions = {
        "Refused": False,
        "IfInputIsComplex": first.is_complex,
        "NotToComplex": not output.is_complex,
        "NotWider": output.to_real().itemsize <= result.to_real().itemsize,
    }
    return torch.can_cast(result, output) and conditions.get(rule, True)


def converted(tensor, dtype):
    if tensor.is_complex() and dtype in (torch.float32, torch.float64):
        dtype = dtype.to_complex()
    return tensor.to(dtype) if torch.can_cast(tensor.dtype, dtype) else tensor


def steered(rule, group, arguments, dtype):
    """The functional variant's arguments under a rule of `computes_in_output`, or None if it cannot apply."""
    inputs = {a.name: arguments[a.name] for a in group.functional.func.arguments.flat_all if a.name in arguments}
    has_dtype = any(a.name == "dtype" for a in group.functional.func.arguments.flat_all)
    if has_dtype != rule.startswith("dtype"):
        return None
    first = tensors(inputs)[0]
    if rule.endswith("if_floating") and first.dtype in INTEGERS:
        return inputs
    if has_dtype:
        return inputs | {"dtype": inputs.get("dtype") or dtype}
    return map_tensors(lambda tensor: converted(tensor, dtype), inputs)


def verdict(rule, results, outputs, first, accepted):
    """Whether a wrapper that copies `results` gives wrong values, and whether it is wrong about refusing."""
    fits = not isinstance(results, Exception) and len(results) == len(outputs)
    for position, (result, output) in enumerate(zip(results, outputs, strict=True) if fits else ()):
        are_indices = position > 0 and result.dtype in INTEGERS[1:] and not isinstance(first, list)
        if result.dtype != output.dtype:
            fits &= not are_indices and may_cast(rule, result.dtype, output.dtype, tensors(first)[0].dtype)
    if not fits or not accepted:
        return 0, int(fits != accepted)
    pairs = zip(results, outputs, strict=True)
    is_right = all(r.shape == o.shape and same_values(r.to(o.dtype), o, precision(o)) for r, o in pairs)
    return int(not is_right), 0


def dtype_verdicts(group, variant, case):
    """For each rule, how a wrapper that follows it differs from CPU in one call."""
    arguments = copied(case.arguments)
    accepted = not isinstance(attempt(variant, arguments), Exception)
    first = next(value for value in case.arguments.values() if tensors(value))
    written = [a.name for a in variant.func.arguments.out] or ["self"]
    outputs = tensors([arguments[name] for name in written])
    results = results_of(group.functional, copied(case.arguments))
    if variant is group.inplace and isinstance(results, list) and results[0].shape != outputs[0].shape:
        return {}
    if isinstance(results, list):
        results = results[: len(outputs)]
    verdicts = {rule: verdict(rule, results, outputs, first, accepted) for rule in CASTS}
    for rule in STEERINGS:
        inputs = steered(rule, group, case.arguments, outputs[0].dtype)
        if inputs is not None and len(outputs) == 1:
            wrong, misjudged = verdict(
                "Allowed", results_of(group.functional, copied(inputs)), outputs, first, accepted
            )
            # To refuse an output of the result's own dtype is as bad as a wrong value.
            verdicts[rule] = (1, 0) if misjudged and accepted and verdicts["Refused"] == (0, 0) else (wrong, misjudged)
    return verdicts


def dtype_rule(group, variant, samples):
    """The rule with the fewest wrong values, and then with the fewest wrong refusals and acceptances."""

    def cases():
        made = Cases(group, samples, SEED)
        for case in chain(made.dtype_pairs(), made.awkward_pairs(), made.mixed_dtypes()):
            if variant is group.out or not case.repeats_inputs:
                yield case

    # Another dtype draws other random numbers, which are no less right.
    is_random = "nondeterministic_seeded" in variant.tags
    costs = defaultdict(lambda: (0, 0))
    for verdicts in survivors(isolated_map(lambda case: dtype_verdicts(group, variant, case), cases)):
        for rule, (wrong, misjudged) in verdicts.items():
            if not (is_random and rule in STEERINGS):
                costs[rule] = (costs[rule][0] + (0 if is_random else wrong), costs[rule][1] + misjudged)
    return best(costs) if costs else "Allowed"


def arranged(rule, result, first):
    """A result as `Layout` in backend/derived.h.j2 leaves it."""
    if rule == "LikeFirst" and result.shape == first.shape:
        return torch.empty_like(first)
    if rule == "FormatOfFirst" and result.dim() == first.dim():
        return result.contiguous(memory_format=torch._prims_common.suggest_memory_format(first))
    return result.contiguous() if rule == "Contiguous" else result


def layout_verdicts(group, case):
    """For each rule of the resized outs and of the functional results, whether its strides differ from CPU's."""
    results = results_of(group.functional, copied(case.arguments))
    if isinstance(results, Exception) or len(results) != len(group.out.func.arguments.out):
        return {}, {}
    outs = results_of(group.out, with_outputs(group, case.arguments, [result.new_empty(0) for result in results]))
    if isinstance(outs, Exception) or len(outs) != len(results):
        return {}, {}
    pairs = list(zip(results, outs, strict=True))
    first = tensors(case.arguments)[0]
    of_outs = {
        "result": any(strides(out) != strides(result) for result, out in pairs),
        "contiguous": any(not out.is_contiguous() for out in outs),
    }
    of_results = {
        rule: any(strides(arranged(rule, out, first)) != strides(result) for result, out in pairs) for rule in LAYOUTS
    }
    return of_outs, of_results


def layout_rules(group, samples):
    """The strides of a resized out, and the layout of a functional result that is made by the out kernel."""
    of_outs, of_results = Counter(result=0), Counter(Kept=0)
    cases = Cases(group, samples, SEED).layouts
    for outs, results in survivors(isolated_map(lambda case: layout_verdicts(group, case), cases)):
        of_outs.update(outs)
        of_results.update(results)
    return best(of_outs), best(of_results)


def overlaid(first, second):
    """Copies of two tensors that overlap in part."""
    step = max(first.element_size(), second.element_size())
    if max(first.nbytes, second.nbytes) <= step:
        return None
    memory = torch.zeros(first.nbytes + second.nbytes + 32, dtype=torch.uint8)
    offsets = (0, step) if first.nbytes >= second.nbytes else (step, 0)
    pair = zip((first, second), offsets, strict=True)
    return [memory[at : at + t.nbytes].view(t.dtype).view(t.shape).copy_(t) for t, at in pair]


def overlap_rules(group, variant, calls):
    """For each input, whether overlap in part, and whole overlap, were refused."""
    refused = defaultdict(dict)
    target = "self" if variant is group.inplace else group.out.func.arguments.out[0].name
    for arguments, results in calls:
        for name, value in arguments.items():
            listed = isinstance(value, list | tuple)
            inner = value[0] if listed and value else value
            for wholly in (False, True) if isinstance(inner, torch.Tensor) and name != target else ():
                call = copied(arguments if variant is group.inplace else with_outputs(group, arguments, results))
                if pair := [call[target]] * 2 if wholly else overlaid(call[target], inner):
                    call |= {target: pair[0], name: [pair[1], *value[1:]] if listed else pair[1]}
                    if "single memory location" in str(results_of(variant, call)):
                        refused[name][wholly] = True
                    refused[name].setdefault(wholly, False)
    return refused


def predictions(group, arguments):
    given = [(a, arguments.get(a.name)) for a in group.functional.func.arguments.flat_all]
    inputs = tensors([value for _, value in given])
    scalars = [value for a, value in given if str(a.type) in ("Scalar", "Scalar?") and value is not None]
    first = inputs[0].dtype
    kinds = torch._prims_common.ELEMENTWISE_TYPE_PROMOTION_KIND
    promoted, floating = (
        torch._prims_common.elementwise_dtypes(*inputs, *scalars, type_promotion_kind=kind)[1]
        for kind in (kinds.DEFAULT, kinds.INT_TO_FLOAT)
    )
    rules = {"First": first, "Bool": torch.bool, "Long": torch.int64, "Real": first.to_real()}
    return rules | {"Promoted": promoted, "Floating": floating}


def retyped(group, arguments):
    """The call with other dtypes: for all of its data at once, and for one argument at a time."""
    main = tensors(arguments)[0].dtype
    scalars = [a.name for a in group.functional.func.arguments.flat_all if str(a.type) in ("Scalar", "Scalar?")]
    yield tree_map_only(torch.Tensor, lambda tensor: tensor.int() if tensor.dtype == torch.int64 else tensor, arguments)
    for dtype in (torch.float64, torch.bfloat16, torch.complex64, torch.int32, torch.uint8, torch.bool):

        def convert(tensor, dtype=dtype):
            return tensor.to(dtype) if tensor.dtype == main else tensor

        whole = tree_map_only(torch.Tensor, convert, arguments)
        yield whole
        yield {name: 1 if type(value) is float else value for name, value in whole.items()}
        yield from (whole | {name: 0.5} for name in scalars)
        for name, value in arguments.items():
            if tensors(value):
                yield arguments | {name: whole[name]}
                if isinstance(value, list | tuple):
                    yield arguments | {name: [*value[:-1], whole[name][-1]]}


def result_dtypes(group, calls, samples):
    """A rule for each result's dtype, if the out variant then computes the functional result from empty outputs."""
    schema = group.functional.func
    if any(a.name in CHOOSES_DTYPE for a in schema.arguments.flat_all) or group.mutable:
        return None
    for arguments, results in calls[:6]:
        again = results_of(group.out, with_outputs(group, arguments, [result.new_empty(0) for result in results]))
        try:
            torch.testing.assert_close(again, results, equal_nan=True)
        except (AssertionError, TypeError):
            return None
    variations = [call for arguments, _ in calls[:6] for call in (arguments, *retyped(group, arguments))]
    variations += [case.arguments for case in Cases(group, samples, SEED) if not case.repeats_inputs]
    rules = [list(predictions(group, calls[0][0])) for _ in schema.returns]
    for call in variations:
        found = results_of(group.functional, copied(call))
        if isinstance(found, list) and len(found) == len(rules):
            predicted = predictions(group, call)
            rules = [[r for r in fits if predicted[r] == t.dtype] for fits, t in zip(rules, found, strict=True)]
    return " ".join(fits[0] for fits in rules) if all(rules) else None


def overlap_facts(group, variant, calls):
    pointwise = any("pointwise" in f.tags for f in group.functions())
    for argument, refused in overlap_rules(group, variant, calls).items():
        if refused.get(True):
            yield "no_overlap", label(variant), argument
        elif refused.get(False, pointwise) != pointwise:
            yield "free_overlap" if pointwise else "no_partial_overlap", label(variant), argument


def survivors(results):
    return [result for result in results if not isinstance(result, Death)]


def isolated(function):
    """What `function` returns in a child process, or None if it crashes."""
    return next(iter(survivors(isolated_map(lambda _: function(), lambda: [None]))), None)


def accepted_calls(group, recorded):
    """The recorded calls that give one tensor for each out, with their results."""
    if any(str(result.type) != "Tensor" for result in group.functional.func.returns):
        return []
    calls = [(arguments, results_of(group.functional, copied(arguments))) for arguments in recorded]
    return [(a, r) for a, r in calls if isinstance(r, list) and len(r) == len(group.out.func.arguments.out)]


def probe(group, recorded):
    """Yield (table, name, value) for one group."""
    samples = samples_of(group, recorded)
    if not samples:
        return
    calls = accepted_calls(group, recorded.get(label(group.functional), []))
    result_rule = isolated(lambda: result_dtypes(group, calls, samples)) if calls else None
    # CPU's generated variants are derived as ours are, and a factory makes its result like its out.
    written = [f for f in (group.inplace, group.out) if f and "generated" not in f.tags]
    for variant in written:
        if calls:
            yield from isolated(lambda variant=variant: list(overlap_facts(group, variant, calls))) or ()
        if not group.functional.func.arguments.tensor_options and "inplace_view" not in variant.tags:
            rule = dtype_rule(group, variant, samples)
            if rule != "Allowed":
                yield "casts" if rule in CASTS else "computes_in_output", rule, label(variant)
    if not result_rule and group.out not in written:
        return
    of_outs, of_results = layout_rules(group, samples)
    if group.out in written and of_outs == "contiguous":
        yield "resizes_to_contiguous", label(group.out), None
    if result_rule:
        yield "result_dtypes", result_rule, label(group.functional)
        if of_results != "Kept" and not group.structured:
            yield "result_layouts", of_results, label(group.functional)


def array(name, values):
    line = f"{name} = {json.dumps(sorted(values))}"
    if len(line) <= 120:
        return line
    items = textwrap.fill(json.dumps(sorted(values))[1:-1] + ",", 120, initial_indent="    ", subsequent_indent="    ")
    return f"{name} = [\n{items}\n]"


def measure():
    groups = all_groups()
    recorded = recorded_samples(groups)
    tables = {table: defaultdict(list) for table in NOTES}
    for group in groups:
        for table, name, value in probe(group, recorded):
            tables[table][name].append(value)
    parts = [HEADING]
    for table, rows in tables.items():
        if table == "resizes_to_contiguous":
            lines = [array(table, rows)]
        else:
            lines = [f"[{table}]", *(array(json.dumps(name), values) for name, values in sorted(rows.items()))]
        parts.append("\n".join((f"# {NOTES[table]}", *lines, "")))
    return "\n".join(parts)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    text = measure()
    if "--write" in sys.argv:
        PROFILE.write_text(text)
    sys.exit(0 if PROFILE.read_text() == text else f"{PROFILE} differs from what CPU does")
