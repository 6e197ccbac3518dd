"""The C++ signatures of one operator: the dispatcher's, the public API's, and its kernels'."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ..model.defaults import with_filled_list
from ..model.operator import Group, Operator
from ..model.schema import Argument
from ..model.schema_types import TUPLE
from ..profiles.profile import Profile
from .convert import TENSOR_OPTIONS_TYPE, Parameter, passing
from .types import IVALUE, default_value, input_type, return_type, structured_type


class Signature:
    """A return type and parameters, with each way of printing them."""

    __slots__ = ("declared", "defined", "names", "parameters", "returns")

    def __init__(self, returns: str, parameters: Sequence[Parameter], defaults: bool = False) -> None:
        """With `defaults`, a declaration shows the parameters' default values."""
        self.returns = returns
        self.parameters = parameters
        #: The parameters as a call passes them on: `name, ...`.
        self.names = ", ".join([parameter.name for parameter in parameters])
        #: The parameters of a definition: `Type name, ...`.
        self.defined = ", ".join([parameter.text for parameter in parameters])
        #: The parameters of a declaration: `Type name=default, ...`.
        self.declared = self.defined
        if defaults and parameters and parameters[-1].default:
            self.declared = _with_defaults(parameters)

    @property
    def types(self) -> str:
        return ", ".join([parameter.type for parameter in self.parameters])

    def head(self, name: str) -> str:
        """Returns the start of a definition, up to its body."""
        return f"{self.returns} {name}({self.defined})"


def _with_defaults(parameters: Sequence[Parameter]) -> str:
    texts = [parameter.text for parameter in parameters]
    # C++ allows defaults only at the end.
    for position in reversed(range(len(parameters))):
        if not parameters[position].default:
            break
        texts[position] += f"={parameters[position].default}"
    return ", ".join(texts)


_BOXED_SIGNATURE = Signature(
    "void", [Parameter.of("const c10::OperatorHandle &", "op"), Parameter.of("c10::Stack *", "stack")]
)


class Overload(NamedTuple):
    """One public C++ function for an operator."""

    name: str
    signature: Signature
    symint: bool
    #: It takes the schema's arguments in order. The convenient kind has out arguments first and one TensorOptions.
    faithful: bool
    #: Its arguments, converted for the dispatcher's signature.
    forwarded: str


@lru_cache(maxsize=50_000)
def parameter(argument: Argument, profile: Profile, symint: bool, list_ref: bool, const_mutable: bool) -> Parameter:
    """Returns the parameter for an argument. `input_type` and `return_type` explain the flags."""
    if argument.writes and argument.type.text == "Tensor" and not const_mutable:
        type = "at::Tensor &"
    else:
        type = input_type(argument.type, profile, symint, list_ref)
    if argument.default is None:
        return Parameter.of(type, argument.name)
    return Parameter.of(type, argument.name, default_value(argument.default, argument.type, symint))


class Api:
    """Every signature of one operator, each computed once. `api_of` gives the shared object."""

    def __init__(self, operator: Operator, profile: Profile) -> None:
        self.operator = operator
        self.profile = profile
        #: The C++ type of each of the schema's returns.
        self.result_types = [self._result_type(result) for result in operator.schema.returns]
        self.returns = self._return_type()
        #: The signature under which the dispatcher knows the operator.
        self.dispatcher = self._in_schema_order(symint=True)
        #: The dispatcher's signature with plain integers for SymInt.
        self.integers = self._in_schema_order(symint=False) if operator.schema.has_symint else self.dispatcher
        self._overloads: list[Overload] = []
        self._native: dict[bool, Signature] = {}

    def _result_type(self, result: Argument) -> str:
        operator, profile = self.operator, self.profile
        if result.type.compound == TUPLE and len(operator.schema.returns) == 1:
            return IVALUE  # torch would take a std::tuple for several results.
        type = return_type(
            result.without_alias() if operator.unconventional else result, profile, operator.const_mutable_tensors
        )
        return (
            type.replace(profile.types["str"], "::std::string") if operator.conventions.owns_returned_strings else type
        )

    def _return_type(self) -> str:
        types = self.result_types
        if not types:
            return "void"
        if len(types) == 1:
            return types[0]
        return f"::std::tuple<{','.join(types)}>"

    def _in_schema_order(self, *, symint: bool) -> Signature:
        operator = self.operator
        if operator.schema.is_variadic:
            return _BOXED_SIGNATURE
        list_ref = operator.structured or bool(operator.delegate)
        const_mutable = operator.const_mutable_tensors
        fills_lists = operator.conventions.has_exact_cpp_defaults
        parameters = []
        for argument in operator.schema.arguments:
            if fills_lists:
                argument = with_filled_list(argument)
            parameters.append(parameter(argument, self.profile, symint, list_ref, const_mutable))
        return Signature(self.returns, parameters)

    def positional(self, symint: bool) -> Signature:
        """Returns the schema's arguments in order and without defaults, as out-of-tree kernels take them."""
        return self.dispatcher if symint else self.integers

    def native(self, symint: bool) -> Signature:
        """Returns the signature of a kernel in `at::native`, which has defaults unless it has out arguments."""
        if symint not in self._native:
            self._native[symint] = self._with_kernel_defaults(self.positional(symint))
        return self._native[symint]

    def _with_kernel_defaults(self, positional: Signature) -> Signature:
        schema = self.operator.schema
        if schema.outs:
            return positional
        parameters = list(positional.parameters)
        for option in schema.options:
            position = schema.arguments.index(option)
            if option.default in (None, "None") or not self.operator.conventions.has_exact_cpp_defaults:
                parameters[position] = parameters[position]._replace(default="{}")
        return Signature(self.returns, parameters, defaults=True)

    @property
    def overloads(self) -> list[Overload]:
        """The public functions: those with plain integers, and then those with SymInt if the schema has any."""
        if not self._overloads and not self.operator.schema.is_variadic:
            self._overloads = self._overloads_with(symint=False)
            if self.operator.schema.has_symint:
                self._overloads += self._overloads_with(symint=True)
        return self._overloads

    def _overloads_with(self, *, symint: bool) -> list[Overload]:
        """Returns the convenient function, and the faithful one where that has other parameters."""
        schema = self.operator.schema
        base = f"{schema.name.base}_symint" if symint else schema.name.function
        in_order = self.positional(symint)

        convenient = Signature(self.returns, self._convenient_parameters(in_order), defaults=True)
        forwarded = passing(convenient.parameters, self.dispatcher.parameters)
        name = f"{base}_out" if schema.outs else base
        overloads = [Overload(name, convenient, symint, faithful=False, forwarded=forwarded)]

        if schema.outs or schema.options:
            if schema.options:
                forwarded = passing(in_order.parameters, self.dispatcher.parameters)
            name = f"{base}_outf" if schema.outs else base
            overloads.append(Overload(name, in_order, symint, faithful=True, forwarded=forwarded))
        return overloads

    def _convenient_parameters(self, in_order: Signature) -> list[Parameter]:
        """Returns the parameters with the out arguments first, and one TensorOptions for the four tensor options."""
        schema = self.operator.schema
        parameters = list(in_order.parameters)
        if self.operator.no_default_arguments:
            for position, given in enumerate(parameters):
                if given.name in self.operator.no_default_arguments:
                    parameters[position] = given._replace(default="")
        if schema.options:
            start = schema.arguments.index(schema.options[0])
            parameters[start : start + len(schema.options)] = [_packed_options(self.operator)]
        first_out = len(parameters) - len(schema.outs)
        return parameters[first_out:] + parameters[:first_out]

    def method(self, overload: Overload) -> tuple[Signature, str]:
        """Returns the overload's signature as a member of Tensor, and its arguments for the dispatcher."""
        parameters = overload.signature.parameters
        without_self = [given for given in parameters if given.name != "self"]
        signature = Signature(self.returns, without_self, defaults=not overload.faithful)
        return signature, passing(parameters, self.dispatcher.parameters, {"self": "const_cast<Tensor&>(*this)"})


def _packed_options(operator: Operator) -> Parameter:
    """Returns the one parameter that stands for dtype, layout, device and pin_memory."""
    options = operator.schema.options
    dtype, layout, _, pin_memory = options
    if all(option.default == "None" for option in options):
        default = "{}"
    elif dtype.default == "long":
        default = "at::kLong"
        if operator.conventions.has_exact_cpp_defaults:
            setters = ""
            for setter, option in (("layout", layout), ("pinned_memory", pin_memory)):
                if option.default is not None and option.default != "None":
                    setters += f".{setter}({default_value(option.default, option.type, symint=False)})"
            if setters:
                default = f"{TENSOR_OPTIONS_TYPE}({default}){setters}"
    else:
        default = ""
    return Parameter.of(TENSOR_OPTIONS_TYPE, "options", default)


@lru_cache(maxsize=256)
def api_of(operator: Operator, profile: Profile) -> Api:
    return Api(operator, profile)


def structured_parameters(arguments: Sequence[Argument], profile: Profile) -> list[Parameter]:
    """Returns the parameters with which a structured operator's `meta` or `impl` takes these arguments."""
    return [Parameter.of(structured_type(argument.type, profile), argument.name) for argument in arguments]


@lru_cache(maxsize=64)
def meta_signature(group: Group, profile: Profile) -> Signature:
    """Returns the signature of the function that checks a structured group's inputs and sizes its outputs."""
    returns = "meta_return_ty" if group.out.precomputed else "void"
    return Signature(returns, structured_parameters(group.functional.schema.inputs, profile))


@lru_cache(maxsize=64)
def impl_signature(group: Group, profile: Profile) -> Signature:
    """Returns the signature of the function that fills a structured group's outputs."""
    schema, precomputed = group.out.schema, group.out.precomputed
    arguments: list[Argument] = []
    if precomputed:
        for argument in schema.inputs:
            arguments += precomputed.replaced.get(argument.name, [argument])
        arguments += precomputed.added
    else:
        arguments += schema.inputs
    arguments += schema.outs
    return Signature("void", structured_parameters(arguments, profile))
