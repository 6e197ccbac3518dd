"""Reads one item of a backend's lists: the operator that it names or defines, and its options."""

from dataclasses import replace

from ..base.diagnostics import Place, Problems, nearest
from ..model.backend import LAYOUTS, Backend, Item
from ..model.names import OperatorName
from ..model.operator import Declared, Kernel
from ..profiles.profile import COMPOSITES, Profile
from ..syntax.nodes import Fields, Mapping, Node, Scalar, as_bool, describe, is_blank, scalar_text
from .backend_file import CUSTOM, REMARKS, WITH_SCHEMAS, WITHOUT_KERNELS, plain_value, read_namespace
from .custom_fields import CUSTOM_FIELDS
from .dispatch_table import check_kernel_name, read_dispatch
from .entry import Rules, read_entry
from .entry_fields import DEVICE_CHECKS

#: The options of any item that has a kernel.
OPTIONS = ("device_guard", "device_check", "dispatch", "kernel_namespace")
_STRUCTURED_OPTIONS = ("structured", "define_meta", "ext_structured_meta")
#: The options of an item that names one of ATen's operators, for dense tensors.
DENSE_OPTIONS = (*_STRUCTURED_OPTIONS, "torch_meta", "also_autograd", "reuse")
#: The fields that any item with a schema shares with an entry of a library.
SCHEMA_FIELDS = ("func", "use_const_ref_for_mutable_tensors")
#: The fields that a custom operator shares with such an entry.
ENTRY_FIELDS = (
    *SCHEMA_FIELDS,
    "tags",
    "autogen",
    "structured",
    "structured_delegate",
    "structured_inherits",
    "precomputed",
    *sorted(CUSTOM_FIELDS),
)
#: These fields shape torch's own C++ and Python bindings, which a backend's operators do not get.
UNUSED_FIELDS = ("variants", "python_module")
#: A file that declares any other field under `extra_keys` has it for its templates.
_RESERVED_FIELDS = (
    *SCHEMA_FIELDS,
    *UNUSED_FIELDS,
    *_STRUCTURED_OPTIONS,
    "device_guard",
    "device_check",
    "dispatch",
    "tags",
)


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
    allowed = _fields_of(section) + backend.extra_keys if _fields_of(section) else ()
    fields = Fields(Mapping(options, node.place), allowed, problems)
    if "func" in fields.places:
        problems.error("the field 'func' is repeated", fields.places["func"], "start each item with '- '")

    namespace, label = OperatorName.split_namespace(name_in(node))
    item = Item(section, namespace, label, name.place, fields.places)
    for field in list(fields.values):
        if is_for_templates(field, section, backend):
            item.extra[field] = plain_value(fields.values.pop(field))
    item.dispatch = _read_kernel_names(fields, rules.profile)
    if section in WITH_SCHEMAS:
        item.declared = _declared_operator(name, item, fields, backend, rules)
        if item.custom is None:
            return None
        item.namespace, item.structured = item.custom.namespace, item.custom.structured
    elif "(" in name.text:
        fix = f"write '{label}', or move a new operator to 'custom'"
        problems.error(f"an item of '{section}' is an operator's name, without its schema", name.place, fix)
        return None
    else:
        item.structured, item.define_meta = _read_structured(fields)
    item.device_guard = _optional_flag(fields, "device_guard")
    item.device_check = _read_device_check(fields)
    item.torch_meta = fields.flag("torch_meta")
    item.also_autograd = _optional_flag(fields, "also_autograd")
    item.kernel_namespace = read_namespace(fields.text("kernel_namespace"), "kernel_namespace", problems)
    item.reuse = _read_reuse(fields, section, rules.profile)
    _check_one_kind_of_kernel(item, problems)
    return item


def is_for_templates(field: str, section: str, backend: Backend) -> bool:
    return field in backend.extra_keys and not (field in _RESERVED_FIELDS and field in _fields_of(section))


def option_places(node: Node) -> dict[str, Place]:
    """Returns the options that an item gives, without reading them."""
    _, options = _name_and_options(node)
    return {scalar_text(name): name.place for name, _ in options}


def _fields_of(section: str) -> tuple[str, ...]:
    if section in REMARKS or section in WITHOUT_KERNELS:
        return ()
    if section in CUSTOM:
        return OPTIONS + ENTRY_FIELDS + UNUSED_FIELDS
    if section in WITH_SCHEMAS:
        return OPTIONS + SCHEMA_FIELDS
    if section in LAYOUTS:
        return (*OPTIONS, "func", "reuse")
    return (*OPTIONS, "func", *DENSE_OPTIONS)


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
        if scalar_text(field) in OPTIONS + DENSE_OPTIONS:
            continue
        if isinstance(value, Mapping):
            return field, value.pairs + pairs[:position] + pairs[position + 1 :]
        if is_blank(value):
            return field, pairs[:position] + pairs[position + 1 :]
    return None, pairs


def _report_shape(section: str, node: Node, name: Node | None, problems: Problems) -> None:
    if section in WITH_SCHEMAS:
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


def _declared_operator(schema: Scalar, item: Item, fields: Fields, backend: Backend, rules: Rules) -> Declared | None:
    """Reads an item as the entry of a library that its schema and its entry fields would make."""
    is_external = item.section not in CUSTOM
    if item.namespace == "aten":
        fix = "list torch's operators by name under 'supported', and give a new one another namespace"
        fields.problems.error("a custom operator cannot be in the namespace 'aten'", schema.place, fix)
        return None
    if is_external and not item.namespace:
        message = "an external operator is named with the namespace of its library"
        fields.problems.error(message, schema.place, f"write its_library::{item.label}")
        return None
    values: dict[str, Node] = {**fields.values, "func": schema}
    pairs: list[tuple[Node, Node]] = []
    for field in ENTRY_FIELDS:
        if field in values:
            pairs.append((Scalar(field, fields.places.get(field, schema.place)), values[field]))
    keys = {key: name.place for key, name in item.dispatch.items()}
    if "structured_delegate" not in values and keys.keys().isdisjoint(COMPOSITES):
        keys.setdefault(backend.key, schema.place)
    kernels = {key: Kernel("unnamed", backend.scope, place) for key, place in keys.items()}
    rules = rules._replace(namespace=backend.custom_namespace)
    declared = read_entry(Mapping(pairs, schema.place), rules, fields.problems, kernels)
    if declared is None:
        return None
    checks = declared.operator.autograd_checks if "autograd_checks" in values else backend.autograd_checks
    return declared._replace(operator=replace(declared.operator, external=is_external, autograd_checks=checks))


def _optional_flag(fields: Fields, name: str) -> bool | None:
    if name not in fields.values:
        return None
    return as_bool(fields.values[name], f"'{name}'", fields.problems)


def _read_reuse(fields: Fields, section: str, profile: Profile) -> str:
    """Reads `reuse`, which is a dispatch key, or true for the CPU's key of the same layout."""
    node = fields.values.get("reuse")
    if node is None:
        return ""
    flag = as_bool(node, "", Problems())
    if flag is not None:
        return f"{LAYOUTS.get(section, '')}CPU" if flag else ""
    if scalar_text(node) not in profile.keys:
        message = f"'reuse' must be a boolean or a dispatch key, but is {describe(node)}"
        fields.problems.error(message, node.place, nearest(scalar_text(node), profile.keys, "write 'reuse: true'"))
        return ""
    return scalar_text(node)


def _check_one_kind_of_kernel(item: Item, problems: Problems) -> None:
    if item.structured and item.torch_meta:
        message = "'torch_meta' is for a plain out kernel, and this one is structured"
        problems.error(message, item.options["torch_meta"], "keep one of the two")
        item.torch_meta = False
    elif item.reuse and (item.structured or item.torch_meta or item.kernel_namespace):
        message = "'reuse' takes torch's kernel, and the other options describe one of your own"
        problems.error(message, item.options["reuse"], "keep one of the two")
        item.reuse = ""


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
        if not check_kernel_name(name, "write my_kernel, or my_namespace::my_kernel for a free function", problems):
            continue
        if key in COMPOSITES and composite:
            message = "an operator has one Composite kernel, but this has two"
            problems.error(message, name.place, "keep one of them", (composite.place, "the other is here"))
        else:
            names[key] = name
            if key in COMPOSITES:
                composite = name
    return names
