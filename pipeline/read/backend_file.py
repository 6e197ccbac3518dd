"""Reads an out-of-tree backend's file into its settings and the items of its lists."""

import re
from typing import Any, NamedTuple

from ..base.diagnostics import Place, Problems, nearest
from ..base.limits import MAX_BACKEND_ITEMS
from ..model import reserved_names
from ..model.backend import LAYOUTS, Backend
from ..model.names import is_cpp_name
from ..profiles.profile import Profile
from ..syntax.nodes import Fields, Mapping, Node, Scalar, Sequence, as_list, describe, is_blank, scalar_text
from .dialects import DIALECTS, dialect_for, known_extra_keys

#: The lists whose items define an operator.
CUSTOM = ("custom", "custom_autograd")
#: The lists whose items hold a whole schema.
WITH_SCHEMAS = (*CUSTOM, "external")
#: The lists whose items are served without a kernel of the backend's.
WITHOUT_KERNELS = ("tocpu", "unsupported")
#: The lists whose items register something for an operator.
SECTIONS = ("supported", "full_codegen", "autograd", *WITH_SCHEMAS, *LAYOUTS, *WITHOUT_KERNELS)
#: The lists whose items only say more about an operator.
REMARKS = ("symint", "shims", "without_shims")
#: The fields for the generator of lazy tensors, which reads the same file.
LAZY_FIELDS = ("ir_gen", "non_native")
#: The fields of the top level that no file can claim for its templates.
_RESERVED_SETTINGS = (
    "backend",
    "cpp_namespace",
    "class_name",
    "custom_namespace",
    "device_guard",
    "use_out_as_primary",
    "extra_headers",
    "extra_keys",
    "supported",
    "full_codegen",
    "autograd",
    "symint",
    *CUSTOM,
    *LAZY_FIELDS,
)
#: The other fields. Where a file declares one of these under `extra_keys`, it means what its templates make of it.
_CLAIMABLE_SETTINGS = (
    "kernel_namespace",
    "derive_variants",
    "composites_on_autograd",
    "default_arguments",
    "autograd_checks",
    "has_fake_kernels",
    "reuse_shared",
    "formula_namespaces",
    "device_name",
    "external",
    "shims",
    "without_shims",
    *LAYOUTS,
    *WITHOUT_KERNELS,
)
#: All the fields of the top level.
SETTINGS = _RESERVED_SETTINGS + _CLAIMABLE_SETTINGS
_AUTOGRAD_SECTIONS = ("autograd", "custom_autograd")
_KEY_FOR_NEW_DEVICES = "PrivateUse1"
_DELIMITED_HEADER = re.compile(r'<[^<>"\n]+>|"[^"\n]+"')
_BARE_HEADER = re.compile(r'[^<>"#\s]+')
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")

#: Each item, with the name of its list.
_Items = list[tuple[str, Node]]


class BackendFile(NamedTuple):
    """A backend's settings, and its items before they are read. An item is read only with its family."""

    backend: Backend
    #: Where the file names its backend.
    place: Place
    items: _Items
    #: The place of each field of the top level that has a value, and that is for templates or for another generator.
    passed_on: dict[str, Place]


def read_backend_file(root: Node, profile: Profile, problems: Problems) -> BackendFile | None:
    """Returns None if there is nothing to generate. A wrong setting gets a stand-in, so that checking can go on."""
    if not isinstance(root, Mapping):
        fix = "write 'backend:', 'cpp_namespace:' and 'supported:'"
        problems.error(f"the top level of a backend's file must be a mapping, but is {describe(root)}", root.place, fix)
        return None
    declared_keys = _declared_extra_keys(root, problems)
    extra_keys = (*known_extra_keys(), *declared_keys)
    fields = Fields(root, SETTINGS + extra_keys, problems)
    extra = {field: fields.values[field] for field in extra_keys if field in fields.values.keys() - _RESERVED_SETTINGS}
    for field in set(declared_keys).intersection(_CLAIMABLE_SETTINGS):
        fields.values.pop(field, None)
    name = _required(fields, "backend", _KEY_FOR_NEW_DEVICES, root.place)
    cpp_namespace = _required(fields, "cpp_namespace", "my_device", root.place)
    items = _items(fields)
    if len(items) > MAX_BACKEND_ITEMS:
        problems.error(f"the lists hold more than the limit of {MAX_BACKEND_ITEMS:,} items", root.place)
        return None

    # A file that lists no kernel generates nothing, so it may name any backend.
    has_kernels = any(section in SECTIONS for section, _ in items) or fields.get("reuse_shared") is not None
    is_usable = name is not None and has_kernels and _check_backend_name(name, profile, problems)
    backend_name = name.text if name and is_usable else _KEY_FOR_NEW_DEVICES
    backend = _settings(fields, backend_name, cpp_namespace, extra_keys, profile)
    if not has_kernels:
        return None
    backend = backend._replace(extra={field: plain_value(value) for field, value in extra.items()})
    items = _without_keyless_items(items, backend, fields, profile)
    passed_on = [field for field in extra if field not in fields.values.keys() & _CLAIMABLE_SETTINGS]
    passed_on += [field for field in LAZY_FIELDS if field in fields.values and plain_value(fields.values[field])]
    places = {field: fields.places[field] for field in passed_on}
    return BackendFile(backend, name.place if name else root.place, items, places)


def _declared_extra_keys(root: Mapping, problems: Problems) -> list[str]:
    """Reads `extra_keys` ahead of the other fields, because it says which of those are known."""
    for name, value in root.pairs:
        if scalar_text(name) == "extra_keys":
            fields = Fields(Mapping([(name, value)], root.place), ["extra_keys"], problems)
            return [item.text for item in fields.texts("extra_keys")]
    return []


def _required(fields: Fields, name: str, example: str, top: Place) -> Scalar | None:
    node = fields.get(name)
    fix = f"write '{name}: {example}'"
    if name not in fields.places:
        if name not in fields.misspelt:
            fields.problems.error(f"the required field '{name}' is missing", top, fix)
        return None
    if node is None or (isinstance(node, Scalar) and not node.text.strip()):
        fields.problems.error(f"'{name}' is blank, and must have a value", fields.places[name], fix)
        return None
    return fields.text(name)


def _items(fields: Fields) -> _Items:
    items = []
    for section in (*SECTIONS, *REMARKS):
        if section in fields.values:
            for item in as_list(fields.values[section], f"'{section}'", fields.problems):
                items.append((section, item))
    return items


def _check_backend_name(name: Scalar, profile: Profile, problems: Problems) -> bool:
    """Returns whether the name stands for a dispatch key that an out-of-tree backend may use."""
    key = dialect_for(name.text).key
    fix = f"a new device uses '{_KEY_FOR_NEW_DEVICES}'"
    if key not in profile.keys:
        known = [*profile.keys, *(dialect.backend_name for dialect in DIALECTS)]
        message = f"unknown backend {describe(name)}: it must be a dispatch key"
        problems.error(message, name.place, nearest(key, known, fix))
        return False
    traits = profile.keys[key]
    # The kernels of XPU and MTIA come from outside the tree, although ATen has files for them.
    has_kernels_out_of_tree = traits.device == "xpu" or traits.flag in ("xpu", "mtia")
    if traits.built_in and not has_kernels_out_of_tree:
        message = f"the backend '{key}' is built into torch, which has its own kernels for that key"
        problems.error(message, name.place, fix)
        return False
    return True


def _settings(
    fields: Fields, name: str, cpp_namespace: Scalar | None, extra_keys: tuple[str, ...], profile: Profile
) -> Backend:
    dialect = dialect_for(name)
    autograd_key = f"Autograd{dialect.key}"
    guard = fields.get("device_guard")
    guards_every_wrapper = guard is not None and scalar_text(guard) == "always"
    custom_namespace = _custom_namespace(fields, default=name.lower())
    return Backend(
        name=name,
        key=dialect.key,
        autograd_key=autograd_key if autograd_key in profile.keys else "",
        cpp_namespace=read_namespace(cpp_namespace, "cpp_namespace", fields.problems) or "backend",
        class_name=_cpp_identifier(fields, "class_name", default=f"{name}NativeFunctions"),
        custom_namespace=custom_namespace,
        device_guard=guards_every_wrapper or fields.flag("device_guard"),
        out_is_primary=fields.flag("use_out_as_primary"),
        extra_headers=_extra_headers(fields),
        extra_keys=extra_keys,
        extra={},
        kernel_namespace=read_namespace(fields.text("kernel_namespace"), "kernel_namespace", fields.problems),
        guards_every_wrapper=guards_every_wrapper,
        derives_variants=_derives_variants(fields),
        composites_on_autograd=fields.flag("composites_on_autograd"),
        default_arguments=fields.flag("default_arguments"),
        autograd_checks=fields.flag("autograd_checks", default=True),
        has_fake_kernels=fields.flag("has_fake_kernels"),
        reuse_shared=_reuse_shared(fields, dialect.key, profile),
        formula_namespaces=tuple(
            read_namespace(each, "formula_namespaces", fields.problems) for each in fields.texts("formula_namespaces")
        ),
        device_name=_cpp_identifier(fields, "device_name", default=custom_namespace),
    )


def _derives_variants(fields: Fields) -> bool:
    derives = fields.flag("derive_variants", default=True)
    if not derives and fields.flag("use_out_as_primary"):
        message = "'use_out_as_primary' has no effect, because no variant is derived"
        fields.problems.error(
            message, fields.places["use_out_as_primary"], "remove it, or write 'derive_variants: true'"
        )
    return derives


def _reuse_shared(fields: Fields, key: str, profile: Profile) -> tuple[str, ...]:
    layouts = []
    for value in fields.texts("reuse_shared"):
        if value.text not in LAYOUTS:
            fix = nearest(value.text, LAYOUTS, f"choose from {', '.join(LAYOUTS)}")
            fields.problems.error(f"unknown layout {describe(value)}", value.place, fix)
        elif LAYOUTS[value.text] + key not in profile.keys:
            fields.problems.error(f"torch has no dispatch key '{LAYOUTS[value.text]}{key}'", value.place, "remove this")
        else:
            layouts.append(value.text)
    return tuple(sorted(set(layouts)))


def read_namespace(value: Scalar | None, field: str, problems: Problems) -> str:
    """Returns the C++ namespace that a field gives, or '' if it is absent or wrong."""
    if value is None:
        return ""
    namespace = value.text.strip()
    if not all(is_cpp_name(part) for part in namespace.split("::")):
        problems.error(f"'{field}' must be C++ identifiers joined by '::', but is {describe(value)}", value.place)
    elif reason := reserved_names.against_namespace(namespace):
        problems.error(f"the namespace '{namespace}' {reason}", value.place, "rename it")
    else:
        return namespace
    return ""


def _cpp_identifier(fields: Fields, name: str, *, default: str) -> str:
    value = fields.text(name)
    if value is None:
        return default
    if not is_cpp_name(value.text):
        fields.problems.error(f"'{name}' must be a C++ identifier, but is {describe(value)}", value.place)
    elif reason := reserved_names.against_any_use(value.text):
        fields.problems.error(f"the name '{value.text}' {reason}", value.place, "rename it")
    else:
        return value.text
    return default


def _custom_namespace(fields: Fields, *, default: str) -> str:
    value = fields.get("custom_namespace")
    if isinstance(value, Scalar) and value.text in ("aten", "_"):
        fields.problems.error(f"the namespace '{value.text}' is torch's own", value.place, "use the device's name")
        return default
    return _cpp_identifier(fields, "custom_namespace", default=default)


def _extra_headers(fields: Fields) -> tuple[str, ...]:
    """Returns lines of C++. The field is one string or a list of them, and each string may have several lines."""
    node = fields.get("extra_headers")
    values = [node] if isinstance(node, Scalar) else fields.texts("extra_headers")
    lines = []
    for value in values:
        for padded_line in value.text.splitlines():
            line = padded_line.strip()
            if cpp := _header_line(line):
                lines.append(cpp)
            elif line:
                message = f"'extra_headers' holds '{line[:60]}', which is neither a header nor an #include line"
                fields.problems.error(message, value.place, "write '#include <my_device.h>', in quotes")
    return tuple(lines)


def _header_line(line: str) -> str | None:
    """Returns the C++ for a preprocessor directive, a comment or a header's name, and None for anything else."""
    if line.startswith(("#", "//")) and not line.endswith("\\"):
        return line
    if _DELIMITED_HEADER.fullmatch(line):
        return f"#include {line}"
    if _BARE_HEADER.fullmatch(line):
        return f'#include "{line}"'
    return None


def _without_keyless_items(items: _Items, backend: Backend, fields: Fields, profile: Profile) -> _Items:
    """Reports and drops the lists whose dispatch keys torch does not have for this backend."""
    prefixes = dict.fromkeys(_AUTOGRAD_SECTIONS, "Autograd") | LAYOUTS
    keyless = [section for section, prefix in prefixes.items() if prefix + backend.key not in profile.keys]
    used_sections = {section for section, _ in items}
    for section in used_sections.intersection(keyless):
        kind = "autograd key" if section in _AUTOGRAD_SECTIONS else "key"
        message = f"'{section}' needs the dispatch key '{prefixes[section]}{backend.key}', and torch has no such {kind}"
        fields.problems.error(message, fields.places[section], "list these operators under 'supported' or 'custom'")
    if backend.composites_on_autograd and not backend.autograd_key:
        message = f"'composites_on_autograd' needs the dispatch key 'Autograd{backend.key}', which torch does not have"
        fields.problems.error(message, fields.places["composites_on_autograd"], "remove it")
    return [(section, item) for section, item in items if section not in keyless]


def plain_value(node: Node) -> Any:
    """Returns an extra key's value as a template wants it: lists, dicts, numbers, booleans, strings and None."""
    if isinstance(node, Sequence):
        return [plain_value(item) for item in node.items]
    if isinstance(node, Mapping):
        return {str(plain_value(name)): plain_value(value) for name, value in node.pairs}
    if not node.plain:
        return node.text
    if is_blank(node):
        return None
    if _NUMBER.fullmatch(node.text):
        return float(node.text) if "." in node.text else int(node.text)
    if node.text.lower() in ("true", "false"):
        return node.text.lower() == "true"
    return node.text
