"""One item of a backend's lists: the operator that it names or defines, and its options."""

from __future__ import annotations

from ..base.diagnostics import Problems, nearest
from ..model.backend import Backend, Item
from ..model.names import is_cpp_name
from ..model.operator import Operator
from ..profiles.profile import COMPOSITES, Profile
from ..syntax.nodes import Fields, Mapping, Node, Scalar, as_bool, describe, is_blank
from .backend_file import CUSTOM, plain_value
from .entry import Rules, read_dispatch, read_entry

OPTIONS = ("device_guard", "device_check", "dispatch")
STRUCTURED_OPTIONS = ("structured", "define_meta", "ext_structured_meta")
#: What a custom operator shares with an entry of native_functions.yaml.
ENTRY_FIELDS = ("func", "tags", "use_const_ref_for_mutable_tensors")
#: These shape torch's own C++ and Python bindings, which a backend's operators do not get.
UNUSED_FIELDS = ("variants", "python_module")


def _parts(node: Node) -> tuple[Node | None, list[tuple[Node, Node]]]:
    """The node that names the operator, and the options, from any of the ways to write an item."""
    if not isinstance(node, Mapping):
        return node, []
    for index, (key, value) in enumerate(node.pairs):
        if key[0] == "func":
            return value, node.pairs[:index] + node.pairs[index + 1 :]
    # The name of `- name:` is the first key, unless a tool has sorted them.
    for index, (key, value) in enumerate(node.pairs):
        if (is_blank(value) or isinstance(value, Mapping)) and key[0] not in (*OPTIONS, *STRUCTURED_OPTIONS):
            nested = value.pairs if isinstance(value, Mapping) else []
            return key, nested + node.pairs[:index] + node.pairs[index + 1 :]
    return None, node.pairs


def name_in(node: Node) -> str:
    """The `[namespace::]base[.overload]` that an item is about, or '' if that cannot be told."""
    name = _parts(node)[0]
    return "".join(name.text.partition("(")[0].split()) if isinstance(name, Scalar) else ""


def read_item(section: str, node: Node, vendor: Backend, rules: Rules, problems: Problems) -> Item | None:
    """None if it names no operator. Where an option is wrong, the item is as if it were absent."""
    name, pairs = _parts(node)
    if not isinstance(name, Scalar) or is_blank(name) or not name.text.strip()[:1].isidentifier():
        _refuse_shape(section, node, name, problems)
        return None
    is_custom = section in CUSTOM
    known = (*OPTIONS, *((*ENTRY_FIELDS, *UNUSED_FIELDS) if is_custom else ("func", *STRUCTURED_OPTIONS)))
    fields = Fields(Mapping(pairs, node.place), () if section == "symint" else (*known, *vendor.extra_keys), problems)
    if "func" in fields.places:
        problems.error("the field 'func' is repeated", fields.places["func"], "start each item with '- '")
    namespace, _, label = name_in(node).rpartition("::")
    item = Item(section, namespace, label, name.place, fields.places)
    if is_custom:
        item.custom = _custom(name, fields, rules._replace(namespace=vendor.custom_namespace))
        if item.custom is None:
            return None
        item.namespace = item.custom.namespace
    elif "(" in name.text:
        fix = f"write '{label}', or move a new operator to 'custom'"
        problems.error(f"an item of '{section}' is an operator's name, without its schema", name.place, fix)
        return None
    _read_options(item, fields, rules.profile)
    item.extra = {key: plain_value(value) for key, value in fields.values.items() if key not in known}
    return item


def _refuse_shape(section: str, node: Node, name: Node | None, problems: Problems) -> None:
    what, fix = "an operator's name", "write '- add.Tensor', or '- func: add.Tensor' with its options below"
    if section in CUSTOM:
        what, fix = "a schema", "write '- func: name(arguments) -> returns'"
    place = (name or node).place
    for key, _ in node.pairs if name is None and isinstance(node, Mapping) else ():
        if isinstance(key, Scalar) and (near := nearest(key.text, ["func"])):
            place, fix = key.place, near
    found = "a mapping without one" if name is None else describe(name)
    problems.error(
        f"each item of '{section}' must be {what}, or a mapping that gives one, but this is {found}", place, fix
    )


def _custom(schema: Scalar, fields: Fields, rules: Rules) -> Operator | None:
    given: dict[str, Node] = {**fields.values, "func": schema}
    pairs: list[tuple[Node, Node]] = [
        (Scalar(name, fields.places.get(name, schema.place)), given[name]) for name in ENTRY_FIELDS if name in given
    ]
    if name_in(schema).startswith("aten::"):
        fix = "list torch's operators by name under 'supported', and give a new one another namespace"
        fields.problems.error("a custom operator cannot be in the namespace 'aten'", schema.place, fix)
        return None
    declared = read_entry(Mapping(pairs, schema.place), rules, fields.problems)
    return declared.operator if declared else None


def _read_options(item: Item, fields: Fields, profile: Profile) -> None:
    problems = fields.problems
    if "device_guard" in fields.values:
        item.device_guard = as_bool(fields.values["device_guard"], "'device_guard'", problems)
    if (check := fields.values.get("device_check")) is not None:
        choices = {"NoCheck": False, "ExactSame": True}
        value = plain_value(check)
        item.device_check = value if isinstance(value, bool) else choices.get(str(value))
        if item.device_check is None:
            fix = nearest(str(value), choices, "write NoCheck or ExactSame")
            problems.error(f"unknown device_check {describe(check)}", check.place, fix)
    item.define_meta = any([fields.flag("define_meta"), fields.flag("ext_structured_meta")])
    item.structured = fields.flag("structured", item.define_meta)
    if item.define_meta and not item.structured:
        message = "only a structured kernel has a meta function to define"
        problems.error(message, fields.places["structured"], "write 'structured: true'")
    table = fields.get("dispatch")
    for key, kernel in read_dispatch(table, profile, problems).items() if table is not None else ():
        other = next((item.dispatch[k] for k in item.dispatch if k in COMPOSITES and key in COMPOSITES), None)
        if not is_cpp_name(kernel.text):
            fix = "write a bare name: a backend's kernels are members of its class"
            problems.error(f"the kernel {describe(kernel)} is not a C++ identifier", kernel.place, fix)
        elif other:
            message = "an operator has one Composite kernel, but this has two"
            problems.error(message, kernel.place, "keep one of them", (other.place, "the other is here"))
        else:
            item.dispatch[key] = kernel
