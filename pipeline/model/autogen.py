"""The out and functional variants that `autogen:` asks for."""

from __future__ import annotations

from itertools import chain, count
from string import ascii_lowercase

from ..profiles.profile import EXPLICIT
from ..syntax.nodes import Scalar
from .names import OperatorName
from .operator import Kernel, Operator
from .schema import Alias, Argument, Schema
from .schema_parser import Written

_INHERITED_TAGS = frozenset(["nondeterministic_seeded", "view_copy", "pt2_compliant_tag"])


def out_name(schema: Schema) -> OperatorName:
    name = schema.name
    return OperatorName.parse(
        f"{name.out_of_place}.{name.overload}_out" if name.overload else f"{name.out_of_place}.out"
    )


def functional_name(schema: Schema) -> OperatorName:
    base = schema.name.out_of_place + "_functional" * (schema.kind == "mutable")
    return OperatorName.parse(f"{base}.{schema.name.overload}")


def out_schema(schema: Schema) -> Schema | None:
    """None where there is no result for an out argument to take."""
    keywords = tuple(a for a in schema.keywords if a not in schema.options)
    if (own := schema.self_argument) and schema.kind == "inplace":
        positional = tuple(a.without_alias() if a is own else a for a in schema.positional)
        return Schema(
            out_name(schema), positional, keywords, (Argument("out", own.type, None, own.alias),), schema.returns
        )
    if not schema.returns or any(r.writes or not r.is_tensor for r in schema.returns):
        return None
    taken = {name for a in schema.arguments if a.alias for name in a.alias.sets}
    free = (name for name in chain(ascii_lowercase, (f"a{n}" for n in count())) if name not in taken)
    names = ["out"] if len(schema.returns) == 1 else [f"out{n}" for n in range(len(schema.returns))]
    outs = tuple(
        Argument(n, r.type, None, Alias((next(free),), True)) for n, r in zip(names, schema.returns, strict=True)
    )
    chainable = all(out.type.text == "Tensor" for out in outs)
    returns = tuple(Argument("", out.type, None, out.alias) for out in outs) if chainable else ()
    positional = schema.positional if schema.kind == "mutable" else tuple(a.without_alias() for a in schema.positional)
    return Schema(out_name(schema), positional, keywords, outs, returns)


def functional_schema(schema: Schema) -> Schema:
    returns = [r.without_alias() for r in schema.returns]
    returns += [Argument(f"{a.name}_out", a.type) for a in schema.hidden_results()]
    positional, keywords = ([a.without_alias() for a in part] for part in (schema.positional, schema.keywords))
    return Schema(functional_name(schema), (*positional,), (*keywords,), (), (*returns,))


def generated_operator(schema: Schema, origin: Operator) -> tuple[Operator, Kernel]:
    place = origin.place_of("autogen")
    operator = Operator(
        origin.namespace,
        Written(origin.namespace, schema, Scalar("", place, False, None), []),
        tags=origin.tags & _INHERITED_TAGS | ({"generated", "out"} if schema.outs else {"generated"}),
        composites=frozenset([EXPLICIT]),
        abstract=origin.abstract,
        generated=True,
        device_guard=False,
        device_check=False,
        const_mutable_tensors=origin.const_mutable_tensors,
    )
    name = (schema.name.flat if schema.outs else schema.name.base) + "_symint" * schema.has_symint
    # A library's generated kernels stay out of at::native, where another library's could have the same name.
    return operator, Kernel(
        name, "at::native" if origin.is_aten else f"{origin.namespace}::native", place, generated=True
    )
