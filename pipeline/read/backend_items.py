"""Reads one item of a backend's lists: the operator that it names or defines, and its options."""

from ..base.diagnostics import Problems, nearest
from ..model.backend import Backend, Item
from ..model.names import OperatorName, is_cpp_name
from ..model.operator import Operator
from ..profiles.profile import COMPOSITES, Profile
from ..syntax.nodes import Fields, Mapping, Node, Scalar, as_bool, describe, is_blank, scalar_text
from .backend_file import CUSTOM, plain_value
from .dispatch_table import read_dispatch
from .entry import Rules, read_entry
from .entry_fields import DEVICE_CHECKS

#: The options of any item.
OPTIONS = ("device_guard", "device_check", "dispatch")
#: The options of an item that names one of ATen's operators.
STRUCTURED_OPTIONS = ("structured", "define_meta", "ext_structured_meta")
#: The fields that a custom operator shares with an entry of native_functions.yaml.
ENTRY_FIELDS = ("func", "tags", "use_const_ref_for_mutable_tensors")
#: These fields shape torch's own C++ and Python bindings, which a backend's operators do not get.
UNUSED_FIELDS = ("variants", "python_module")


def name_in(node: Node) -> str:
    """Returns the `[namespace::]base[.overload]` that an item is about, or '' if that cannot be told."""
    name, _ = _name_and_options(node)
    if not isinstance(name, Scalar):
        return ""
    return "".join(name.text.partition("(")[0].split())


def read_item(section: str, node: Node, backend: Backend, rules: Rules, problems: Problems) -> Item | None:
    """Returns None if the item names no operator. A wrong option is reported, and then counts as absent."""
    name, options = _name_and_options(node)
    if not isinstance(name, Scalar) or is_blank(name) or not name.text.strip()[:1].isidentifier():
        _report_shape(section, node, name, problems)
        return None
    our_fields = _fields_of(section)
    allowed = () if section == "symint" else our_fields + backend.extra_keys
    fields = Fields(Mapping(options, node.place), allowed, problems)
    if "func" in fields.places:
        problems.error("the field 'func' is repeated", fields.places["func"], "start each item with '- '")

    namespace, label = OperatorName.split_namespace(name_in(node))
    custom = None
    if section in CUSTOM:
        custom = _custom_operator(name, fields, rules._replace(namespace=backend.custom_namespace))
        if custom is None:
            return None
        namespace = custom.namespace
    elif "(" in name.text:
        fix = f"write '{label}', or move a new operator to 'custom'"
        problems.error(f"an item of '{section}' is an operator's name, without its schema", name.place, fix)
        return None

    item = Item(section, namespace, label, name.place, fields.places, custom=custom)
    item.device_guard = _read_device_guard(fields)
    item.device_check = _read_device_check(fields)
    item.structured, item.define_meta = _read_structured(fields)
    item.dispatch = _read_kernel_names(fields, rules.profile)
    item.extra = {field: plain_value(value) for field, value in fields.values.items() if field not in our_fields}
    return item


def _fields_of(section: str) -> tuple[str, ...]:
    if section in CUSTOM:
        return OPTIONS + ENTRY_FIELDS + UNUSED_FIELDS
    return (*OPTIONS, "func", *STRUCTURED_OPTIONS)


def _name_and_options(node: Node) -> tuple[Node | None, list[tuple[Node, Node]]]:
    """Returns the node that names the operator, or None if there is none, and the options.

    An item is a bare `- name`, or `- func: name` beside its options, or `- name:` with options beside or below it.
    """
    if not isinstance(node, Mapping):
        return node, []
    pairs = node.pairs
    for position, (field, value) in enumerate(pairs):
        if scalar_text(field) == "func":
            return value, pairs[:position] + pairs[position + 1 :]
    # The name of `- name:` comes first, unless a tool has sorted the mapping.
    for position, (field, value) in enumerate(pairs):
        if scalar_text(field) in OPTIONS + STRUCTURED_OPTIONS:
            continue
        if isinstance(value, Mapping):
            return field, value.pairs + pairs[:position] + pairs[position + 1 :]
        if is_blank(value):
            return field, pairs[:position] + pairs[position + 1 :]
    return None, pairs


def _report_shape(section: str, node: Node, name: Node | None, problems: Problems) -> None:
    if section in CUSTOM:
        wanted, fix = "a schema", "write '- func: name(arguments) -> returns'"
    else:
        wanted, fix = "an operator's name", "write '- add.Tensor', or '- func: add.Tensor' with its options below"
    message = f"each item of '{section}' must be {wanted}, or a mapping that gives one, but this is"
    if name is not None:
        problems.error(f"{message} {describe(name)}", name.place, fix)
        return
    place = node.place
    if isinstance(node, Mapping):
        for field, _ in node.pairs:
            if suggestion := nearest(scalar_text(field), ["func"]):
                place, fix = field.place, suggestion
    problems.error(f"{message} a mapping without one", place, fix)


def _custom_operator(schema: Scalar, fields: Fields, rules: Rules) -> Operator | None:
    """Reads an item as the entry of native_functions.yaml that its schema and its entry fields would make."""
    if name_in(schema).startswith("aten::"):
        fix = "list torch's operators by name under 'supported', and give a new one another namespace"
        fields.problems.error("a custom operator cannot be in the namespace 'aten'", schema.place, fix)
        return None
    values: dict[str, Node] = {**fields.values, "func": schema}
    pairs: list[tuple[Node, Node]] = []
    for field in ENTRY_FIELDS:
        if field in values:
            pairs.append((Scalar(field, fields.places.get(field, schema.place)), values[field]))
    declared = read_entry(Mapping(pairs, schema.place), rules, fields.problems)
    return declared.operator if declared else None


def _read_device_guard(fields: Fields) -> bool | None:
    if "device_guard" not in fields.values:
        return None
    return as_bool(fields.values["device_guard"], "'device_guard'", fields.problems)


def _read_device_check(fields: Fields) -> bool | None:
    """Reads `device_check`, which a backend may also give as a boolean."""
    if "device_check" not in fields.values:
        return None
    node = fields.values["device_check"]
    value = plain_value(node)
    if isinstance(value, bool):
        return value
    word = str(value)
    if word not in DEVICE_CHECKS:
        fix = nearest(word, DEVICE_CHECKS, "write NoCheck or ExactSame")
        fields.problems.error(f"unknown device_check {describe(node)}", node.place, fix)
    return DEVICE_CHECKS.get(word)


def _read_structured(fields: Fields) -> tuple[bool, bool]:
    """Returns whether the kernel is structured, and whether the backend defines its meta function."""
    # The option has two spellings. Both are read, so that a wrong value in either is reported.
    spellings = [fields.flag("define_meta"), fields.flag("ext_structured_meta")]
    define_meta = any(spellings)
    structured = fields.flag("structured", default=define_meta)
    if define_meta and not structured:
        message = "only a structured kernel has a meta function to define"
        fields.problems.error(message, fields.places["structured"], "write 'structured: true'")
    return structured, define_meta


def _read_kernel_names(fields: Fields, profile: Profile) -> dict[str, Scalar]:
    table = fields.get("dispatch")
    if table is None:
        return {}
    problems = fields.problems
    names = {}
    composite = None
    for key, name in read_dispatch(table, profile, problems).items():
        if not is_cpp_name(name.text):
            fix = "write a bare name: a backend's kernels are members of its class"
            problems.error(f"the kernel {describe(name)} is not a C++ identifier", name.place, fix)
        elif key in COMPOSITES and composite:
            message = "an operator has one Composite kernel, but this has two"
            problems.error(message, name.place, "keep one of them", (composite.place, "the other is here"))
        else:
            names[key] = name
            if key in COMPOSITES:
                composite = name
    return names
