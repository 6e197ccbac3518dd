"""The kernel on an autograd key: it records the call, makes it below autograd, and gives the results their tangents."""

from textwrap import indent

from ...cpp.types import string_literal
from ...model.autograd.derivatives import Derivative, Result
from ...model.autograd.deriving import viewed_argument
from ...model.autograd.formulas import is_foreach
from ...model.autograd.scope import AUTOGRAD
from ...model.autograd.tables import Table
from ...model.operator import default_kernel_name
from ...model.schema import Argument
from ...model.schema_types import type_named
from ..context import Context
from ..results import returning
from .calls import INDEX, Call, for_each_item, indexed_lists, item_call, parameter_name, whole_call
from .recording import Recording, buffers_outside
from .style import SUPPORT, AutogradStyle
from .tangents import Tangents

#: An operator of ATen that one of these tables names gets a kernel of its own, even without formulas.
_TABLES_AGAINST_FALLBACK = (
    Table.NEEDS_NO_DERIVATIVE,
    Table.RESETS_GRAD_ACCUMULATOR,
    Table.MAY_REPLACE_INPUTS,
    Table.MAY_SHARE_RESULTS,
    Table.MAY_SHARE_STORAGE,
)


def shared_kernel(derivative: Derivative, style: AutogradStyle) -> str | None:
    """Returns the boxed kernel that serves an operator without formulas, or None if it needs one of its own."""
    if derivative.formulas is not None:
        return None
    if not style.as_torchgen:
        return f"torch::CppFunction::makeFromBoxedFunction<&{SUPPORT}::without_derivative>()"
    if derivative.differentiable_results and derivative.tables.isdisjoint(_TABLES_AGAINST_FALLBACK):
        return "torch::autograd::autogradNotImplementedFallback()"
    return None


def kernel_name(derivative: Derivative) -> str:
    operator = derivative.operator
    prefix = "autograd" if derivative.key == AUTOGRAD else derivative.key
    return f"opforge_{prefix}_{operator.namespace}_{operator.name.flat}"


def kernel_definition(derivative: Derivative, style: AutogradStyle, context: Context) -> str:
    return _Kernel(derivative, style, context).definition()


class _Kernel:
    """Puts the parts of one kernel together."""

    def __init__(self, derivative: Derivative, style: AutogradStyle, context: Context) -> None:
        self._derivative = derivative
        self._operator = derivative.operator
        self._schema = derivative.operator.schema
        self._style = style
        self._context = context
        self._whole = whole_call(derivative)
        self._name = string_literal(default_kernel_name(self._schema))
        self._is_recorded = derivative.is_recorded and not self._schema.outs
        self._has_forward_formulas = self._is_recorded and bool(derivative.formulas and derivative.formulas.forward)

    def definition(self) -> str:
        derivative, schema, whole = self._derivative, self._schema, self._whole
        signature = self._context.api(self._operator).dispatcher
        names = [parameter_name(argument, derivative) for argument in schema.arguments]
        before, after = self._around_call()
        sources = [schema.source_of(result) for result in schema.returns if result.writes]
        return self._context.render(
            "autograd/kernel.cpp.j2",
            function=kernel_name(derivative),
            name=self._name,
            returns=signature.returns,
            parameters=[f"{each.type} {name}" for each, name in zip(signature.parameters, names, strict=True)],
            arguments=names,
            required=self._required_tensors(),
            before=indent(self._refusals() + before, "  "),
            struct=self._style.struct(self._operator, self._context),
            guard=self._guard(),
            decomposes_for=whole.spell_all(whole.tensors) if self._tries_decomposition() else "",
            has_new_results=len(sources) < len(schema.returns),
            result_variables=self._result_variables(),
            checked_inputs=self._checked_inputs(),
            result_checks=self._result_checks(),
            after=indent(after, "  "),
            reset=schema.arguments[0].name if Table.RESETS_GRAD_ACCUMULATOR in derivative.tables else "",
            returned_arguments=returning([whole.spell(each) for each in sources if each], signature.returns),
        )

    # The call.

    def _required_tensors(self) -> list[tuple[str, str, int]]:
        """Returns the variable, the name and the position of each tensor that must be defined."""
        required = []
        for position, argument in enumerate(self._schema.arguments):
            if argument.type.text == "Tensor":
                required.append((self._whole.spell(argument), string_literal(argument.name), position))
        return required

    def _guard(self) -> str:
        """The kernel for ADInplaceOrView must still see a view or a mutation."""
        schema = self._schema
        if self._style.as_torchgen:
            is_tracked = Table.VIEWS in self._derivative.tables or schema.kind in ("inplace", "out")
        else:
            is_tracked = any(argument.alias for argument in schema.arguments)
        return "at::AutoDispatchBelowAutograd" if is_tracked else "at::AutoDispatchBelowADInplaceOrView"

    def _result_variables(self) -> list[tuple[str, str]]:
        """Returns each name of a result, with the expression that it stands for."""
        results = self._whole.results
        variables = []
        for position, result in enumerate(results):
            value = "opforge_results" if len(results) == 1 else f"std::get<{position}>(opforge_results)"
            variables.append((result.value.name, self._whole.spell(result.mutated) if result.mutated else value))
        return variables

    # What cannot be differentiated.

    def _tries_decomposition(self) -> bool:
        """Without a forward formula, one of ATen's operators may still have a decomposition in TorchScript."""
        is_functional = self._schema.kind not in ("inplace", "out") and bool(self._schema.returns)
        return self._style.as_torchgen and self._is_recorded and not self._has_forward_formulas and is_functional

    def _refusals(self) -> str:
        derivative, whole, outs = self._derivative, self._whole, list(self._schema.outs)
        tensors = whole.tensors + outs
        lines = []
        if outs and derivative.is_recorded:
            differentiable = [each.mutated for each in derivative.differentiable_results if each.mutated]
            root = string_literal(self._operator.name.root)
            lines.append(f"refuse_out_gradients({root}, {whole.spell_all(whole.tensors + differentiable)})")
        if outs:
            lines.append(f'refuse_tangents({self._name}, "it is an out= function", {whole.spell_all(tensors)})')
        elif self._is_recorded and not self._has_forward_formulas and not self._tries_decomposition():
            reason = "it has not been implemented yet" if self._style.as_torchgen else "it has no forward formula"
            lines.append(f'refuse_tangents({self._name}, "{reason}", {whole.spell_all(tensors)})')
        elif not self._is_recorded and not self._style.as_torchgen:
            for buffer in buffers_outside(derivative, []):
                lines.append(f"refuse_derivative({whole.spell(buffer)}, {string_literal(buffer.name)}, {self._name})")
        return "".join(f"{SUPPORT}::{line};\n" for line in lines)

    # Both modes.

    def _around_call(self) -> tuple[str, str]:
        """Returns the statements before the call, and those after it."""
        if not self._is_recorded:
            return "", ""
        if self._derivative.has_node_per_item:
            return self._around_call_per_item()
        recording = Recording(self._derivative, self._whole, self._style, self._context)
        original = self._tangents(self._whole).keeping_original() if self._has_forward_formulas else ""
        before = f"{SUPPORT}::Step<{recording.node_class}> opforge_step;\n" + recording.before_call(original)
        return before, self._unsharing() + recording.after_call() + self._forward_mode() + recording.at_end()

    def _around_call_per_item(self) -> tuple[str, str]:
        item = item_call(self._derivative)
        recording = Recording(self._derivative, item, self._style, self._context)
        tangents = self._tangents(item) if self._has_forward_formulas else None
        variables = [f"[[maybe_unused]] auto& opforge_step = opforge_steps[{INDEX}];", *item.item_variables]

        def loop(body: str) -> str:
            return for_each_item(body, "opforge_steps.size()", variables)

        before = f"std::vector<{SUPPORT}::Step<{recording.node_class}>> opforge_steps({self._item_count()});\n"
        before += loop(recording.before_call(tangents.keeping_original() if tangents else ""))
        forward_mode = loop(tangents.after_call()) if tangents else ""
        return before, loop(recording.after_call()) + forward_mode + loop(recording.at_end())

    def _item_count(self) -> str:
        """Returns the number of items to loop over, which is 0 in a call that autograd has nothing to do with."""
        whole = self._whole
        is_needed = f"{SUPPORT}::is_differentiated({whole.spell_all(whole.tensors)})"
        return f"{SUPPORT}::count_items({is_needed}, {whole.spell_all(indexed_lists(self._derivative))})"

    def _tangents(self, call: Call) -> Tangents:
        return Tangents(self._derivative, call, self._style, self._context)

    def _forward_mode(self) -> str:
        derivative = self._derivative
        if not self._has_forward_formulas:
            return ""
        if derivative.pairing is not None:
            item = item_call(derivative)
            body = self._tangents(item).after_call()
            loop = for_each_item(body, "opforge_count", item.item_variables)
        elif is_foreach(self._schema) and [result.type.text for result in self._schema.returns] == ["Tensor[]"]:
            loop = for_each_item(self._tangents(self._indexed_call()).after_call(), "opforge_count", [], "i")
        else:
            return self._tangents(self._whole).after_call()
        return f"const size_t opforge_count = {self._item_count()};\n{loop}"

    def _indexed_call(self) -> Call:
        """Returns item `i` as the hand-written formulas of a `_foreach_` operator see it."""
        tensor = type_named("Tensor")
        (result,) = self._whole.results
        lists = [argument.name for argument in (*self._whole.tensors, result.value) if argument.type.is_list]
        tensors = [Argument(argument.name, tensor) for argument in self._whole.tensors]
        results = [Result(Argument(result.value.name, tensor), True, None)]
        return Call(tensors, results, {name: f"{name}[i]" for name in lists}, [])

    def _unsharing(self) -> str:
        """A custom kernel may return one of its arguments, which must not get the history of a result."""
        whole = self._whole
        new_results = [each.value for each in whole.results if each.is_differentiable and not each.value.alias]
        if self._style.as_torchgen or not new_results:
            return ""
        tensors = whole.spell_all([argument for argument in self._schema.arguments if argument.is_tensor])
        return "".join(f"{SUPPORT}::unshare({result.name}, {tensors});\n" for result in new_results)

    # The checks of a debug build of torch.

    def _checked_inputs(self) -> str:
        """Returns the tensors that must keep their identity and their storage."""
        if not self._style.is_in_tree or Table.MAY_REPLACE_INPUTS in self._derivative.tables:
            return ""
        return self._whole.spell_all(
            [each for each in self._schema.arguments if each.is_tensor and not each.type.is_optional]
        )

    def _result_checks(self) -> list[str]:
        tables = self._derivative.tables
        if not self._checked_inputs() or self._schema.kind in ("inplace", "out"):
            return []
        checks = []
        for result in self._whole.results:
            name = result.value.name
            if result.value.type.text != "Tensor":
                continue
            if Table.SHARES_STORAGE in tables:
                checks.append(f"check_shares_storage({name}, {viewed_argument(self._operator).name})")
            elif Table.MAY_SHARE_STORAGE not in tables:
                checks.append(f"check_owns_storage({name}, {self._name})")
            if Table.MAY_SHARE_RESULTS not in tables:
                checks.append(f"check_is_new({name}, {self._name})")
        return checks
