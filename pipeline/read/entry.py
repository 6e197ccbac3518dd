"""Reads one YAML entry into an operator and its kernels.

First each field is read on its own. If all are sound, the operator is put together with what the entry leaves implied,
and then the rules between its fields are checked.
"""

from typing import NamedTuple

from ..base.diagnostics import Place, Problems, nearest
from ..model.conventions import conventions_of
from ..model.cpp_names import with_cpp_names
from ..model.defaults import with_exact_defaults
from ..model.located_schema import LocatedSchema
from ..model.operator import DEFAULT_KERNEL_NAMESPACE, Declared, Kernel, Operator, default_kernel_name
from ..model.schema import Schema
from ..model.schema_rules import check_schema
from ..model.ufuncs import UFUNC_KEYS
from ..profiles.profile import COMPOSITES, IMPLICIT, IMPLICIT_NESTED, Profile
from ..syntax.nodes import Fields, Mapping, Node, Scalar, describe
from . import entry_fields
from .custom_fields import CUSTOM_FIELDS, CustomValues, read_custom_fields
from .dispatch_table import read_kernels
from .entry_fields import FIELDS, without_misindented_lines
from .entry_rules import check_entry
from .schema_parser import parse_schema
from .structured_fields import read_precomputed, read_ufunc_loops

_NO_CUSTOM_VALUES = CustomValues()


class Rules(NamedTuple):
    """All that the meaning of an entry depends on, besides its own family."""

    profile: Profile
    #: The tags that an entry may use.
    tags: frozenset[str]
    #: The keys whose kernels are checked and then dropped, as if they were not written.
    ignored_keys: frozenset[str] = frozenset()
    #: The namespace of an entry that names none.
    namespace: str = "aten"
    #: Why a kernel cannot be an existing function, with the fix, or None if it can.
    against_existing: tuple[str, str] | None = ("only a library's kernel can start with '::'", "remove that")


class _Values:
    """What the fields besides `func` say, each read on its own. `Operator` explains them."""

    def __init__(self, fields: Fields, located: LocatedSchema | None, rules: Rules) -> None:
        profile, problems = rules.profile, fields.problems
        self.places = fields.places
        self.tags = entry_fields.read_tags_field(fields, rules.tags)
        self.variants = entry_fields.read_variants(fields)
        self.device_check = entry_fields.read_device_check(fields)
        self.delegate = entry_fields.read_delegate(fields)
        self.autogen = entry_fields.read_autogen(fields)
        self.inherits = entry_fields.read_inherits(fields)
        self.python_module = entry_fields.read_identifier(fields, "python_module")
        self.category = entry_fields.read_identifier(fields, "category_override")
        self.structured = fields.flag("structured")
        self.device_guard = fields.flag("device_guard", default=True)
        self.manual_registration = fields.flag("manual_kernel_registration")
        self.manual_binding = fields.flag("manual_cpp_binding")
        self.const_mutable_tensors = fields.flag("use_const_ref_for_mutable_tensors")
        self.no_default_arguments = fields.texts("cpp_no_default_args")
        schema = located.schema if located else None
        self.precomputed = read_precomputed(fields.texts("precomputed"), schema, profile, problems)
        self.ufunc_loops = read_ufunc_loops(fields.get("ufunc_inner_loop"), profile, problems)
        self.custom = (
            _NO_CUSTOM_VALUES if CUSTOM_FIELDS.isdisjoint(fields.values) else read_custom_fields(fields, schema)
        )
        table = fields.get("dispatch")
        self.has_table = table is not None
        self.kernels = {} if table is None else read_kernels(table, profile, problems)
        existing = [kernel for kernel in self.kernels.values() if kernel.existing]
        if existing and rules.against_existing:
            message, fix = rules.against_existing
            problems.error(message, existing[0].place, fix)


def read_entry(
    node: Node, rules: Rules, problems: Problems, kernels: dict[str, Kernel] | None = None
) -> Declared | None:
    """Returns None if the entry has any error. All errors are reported, but for those that may follow from another.

    `kernels` stand for the `dispatch:` table of an entry whose caller has read that itself.
    """
    if not isinstance(node, Mapping):
        fix = "write '- func: name(arguments) -> returns'"
        problems.error(f"each entry must be a mapping, but this is {describe(node)}", node.place, fix)
        return None
    before = len(problems)
    known = FIELDS | CUSTOM_FIELDS if conventions_of(rules.namespace).takes_any_schema else FIELDS
    fields = Fields(without_misindented_lines(node, rules.profile, problems), known, problems)
    located = _read_func(fields, node.place, rules)
    values = _Values(fields, located, rules)
    if located is None or len(problems) > before:
        return None
    if kernels is not None:
        values.has_table, values.kernels = True, kernels

    located = with_exact_defaults(located, conventions_of(located.namespace or rules.namespace))
    _check_no_default_arguments(values.no_default_arguments, located.schema, problems)
    named_kernels = _named_kernels(values, located)
    kernels = _effective_kernels(named_kernels, values, located.schema, rules)
    operator = _operator(located, values, kernels, rules)
    check_entry(operator, named_kernels, rules.profile, problems, has_table=values.has_table)
    if len(problems) > before:
        return None
    return Declared(operator, kernels)


def _read_func(fields: Fields, entry_place: Place, rules: Rules) -> LocatedSchema | None:
    """Returns the schema if it parses, even where it breaks a rule, since other fields are checked against it."""
    problems = fields.problems
    if fields.get("func") is None and "func" not in fields.misspelt:
        problems.error("this entry has no 'func' with its schema", entry_place)
    text = fields.text("func")
    if text is None:
        return None
    located = parse_schema(text, problems)
    if located is None:
        return None
    conventions = conventions_of(located.namespace or rules.namespace)
    check_schema(located, conventions, rules.profile, problems)
    return with_cpp_names(located) if conventions.takes_any_schema else located


def _check_no_default_arguments(names: list[Scalar], schema: Schema, problems: Problems) -> None:
    if not names:
        return
    with_default = [argument.schema_name for argument in schema.arguments if argument.default is not None]
    for name in names:
        if name.text not in with_default:
            message = f"'cpp_no_default_args' names {describe(name)}, which is no argument with a default"
            problems.error(message, name.place, nearest(name.text, with_default))


def _cpp_names(names: list[Scalar], schema: Schema) -> frozenset[str]:
    """Returns what C++ calls the arguments that have these names in the schema."""
    in_schema = {name.text for name in names}
    return frozenset([argument.name for argument in schema.arguments if argument.schema_name in in_schema])


def _named_kernels(values: _Values, located: LocatedSchema) -> dict[str, Kernel]:
    """Returns the kernels in the entry's table, or the one kernel that leaving out the table stands for."""
    if values.has_table or values.structured or values.delegate:
        return values.kernels
    return {IMPLICIT: Kernel(default_kernel_name(located.schema), DEFAULT_KERNEL_NAMESPACE, located.place)}


def _effective_kernels(named: dict[str, Kernel], values: _Values, schema: Schema, rules: Rules) -> dict[str, Kernel]:
    """Returns the kernels that code is generated for: none on an ignored key, and those of a ufunc besides."""
    kernels = {}
    for key, kernel in named.items():
        if key in rules.ignored_keys:
            continue
        if values.structured and rules.profile.keys[key].structured:
            kernel = kernel._replace(structured=True)
        kernels[key] = kernel
    if values.ufunc_loops:
        place = values.places["ufunc_inner_loop"]
        for key in UFUNC_KEYS:
            name = f"ufunc_{schema.name.base}_{key}"
            kernels[key] = Kernel(name, DEFAULT_KERNEL_NAMESPACE, place, structured=True, generated=True)
    return kernels


def _operator(located: LocatedSchema, values: _Values, kernels: dict[str, Kernel], rules: Rules) -> Operator:
    namespace = located.namespace if located.namespace else rules.namespace
    tags = values.tags | (_implied_tags(located.schema, namespace) & rules.tags)
    only_decomposes = bool(kernels) and kernels.keys() <= {IMPLICIT, IMPLICIT_NESTED} and not values.delegate
    return Operator(
        namespace,
        located,
        values.places,
        tags,
        is_function="function" in values.variants,
        is_method="method" in values.variants,
        composites=frozenset(kernels).intersection(COMPOSITES),
        abstract=not only_decomposes,
        has_ignored_kernels=not rules.ignored_keys.isdisjoint(values.kernels),
        is_view=_is_view(located, tags, rules),
        device_guard=values.device_guard,
        device_check=values.device_check,
        structured=values.structured,
        delegate=values.delegate,
        inherits=values.inherits,
        precomputed=values.precomputed,
        ufunc_loops=values.ufunc_loops,
        autogen=values.autogen,
        manual_registration=values.manual_registration,
        manual_binding=values.manual_binding,
        const_mutable_tensors=values.const_mutable_tensors,
        no_default_arguments=_cpp_names(values.no_default_arguments, located.schema),
        python_module=values.python_module,
        category=values.category,
        outputs=values.custom.outputs,
        autocast=values.custom.autocast,
        autograd_checks=values.custom.autograd_checks,
        doc=values.custom.doc,
    )


def _implied_tags(schema: Schema, namespace: str) -> set[str]:
    tags = set()
    if conventions_of(namespace).always_pt2_compliant:
        tags.add("pt2_compliant_tag")
    if schema.outs:
        tags.add("out")
    if schema.name.inplace:
        tags.add("inplace")
    return tags


def _is_view(located: LocatedSchema, tags: frozenset[str], rules: Rules) -> bool:
    schema = located.schema
    if "inplace_view" in tags:
        is_special = conventions_of(located.namespace or rules.namespace).special_treatment
        if not (is_special and rules.profile.operators.tagged_but_not_views.includes(str(schema.name))):
            return True
    if any(result.alias and not result.writes for result in schema.returns):
        return True
    # `Tensor(a -> *)` says that the tensors in a returned list alias this argument.
    return any(argument.alias and "*" in argument.alias.after for argument in schema.arguments)
