"""Reads an out-of-tree backend's file into its settings and the items of its lists."""

import re
from typing import Any, NamedTuple

from ..base.diagnostics import Place, Problems, nearest
from ..base.limits import MAX_BACKEND_ITEMS
from ..model import reserved_names
from ..model.backend import Backend
from ..model.names import is_cpp_name
from ..profiles.profile import Profile
from ..syntax.nodes import Fields, Mapping, Node, Scalar, Sequence, as_list, describe, is_blank, scalar_text
from .dialects import DIALECTS, dialect_for, known_extra_keys

#: The lists whose items give an operator a kernel.
SECTIONS = ("supported", "full_codegen", "autograd", "custom", "custom_autograd")
#: The lists whose items hold a whole schema.
CUSTOM = ("custom", "custom_autograd")
#: All the fields of the top level.
SETTINGS = (
    "backend",
    "cpp_namespace",
    "class_name",
    "custom_namespace",
    "device_guard",
    "use_out_as_primary",
    "extra_headers",
    "extra_keys",
    "symint",
    "ir_gen",
    "non_native",
    *SECTIONS,
)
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


def read_backend_file(root: Node, profile: Profile, problems: Problems) -> BackendFile | None:
    """Returns None if there is nothing to generate. A wrong setting gets a stand-in, so that checking can go on."""
    if not isinstance(root, Mapping):
        fix = "write 'backend:', 'cpp_namespace:' and 'supported:'"
        problems.error(f"the top level of a backend's file must be a mapping, but is {describe(root)}", root.place, fix)
        return None
    extra_keys = (*known_extra_keys(), *_declared_extra_keys(root, problems))
    fields = Fields(root, SETTINGS + extra_keys, problems)
    name = _required(fields, "backend", _KEY_FOR_NEW_DEVICES, root.place)
    cpp_namespace = _required(fields, "cpp_namespace", "my_device", root.place)
    items = _items(fields)
    if len(items) > MAX_BACKEND_ITEMS:
        problems.error(f"the lists hold more than the limit of {MAX_BACKEND_ITEMS:,} items", root.place)
        return None

    # A file that lists no kernel generates nothing, so it may name any backend.
    has_kernels = any(section in SECTIONS for section, _ in items)
    is_usable = name is not None and has_kernels and _check_backend_name(name, profile, problems)
    backend_name = name.text if name and is_usable else _KEY_FOR_NEW_DEVICES
    backend = _settings(fields, backend_name, cpp_namespace, extra_keys, profile)
    if not has_kernels:
        return None
    if not backend.autograd_key:
        items = _without_autograd_items(items, backend.key, fields)
    return BackendFile(backend, name.place if name else root.place, items)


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
    for section in (*SECTIONS, "symint"):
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
    return Backend(
        name=name,
        key=dialect.key,
        autograd_key=autograd_key if autograd_key in profile.keys else "",
        cpp_namespace=_cpp_namespace(cpp_namespace, fields.problems, default="backend"),
        class_name=_cpp_identifier(fields, "class_name", default=f"{name}NativeFunctions"),
        custom_namespace=_custom_namespace(fields, default=name.lower()),
        device_guard=fields.flag("device_guard", default=dialect.device_guard),
        out_is_primary=fields.flag("use_out_as_primary"),
        extra_headers=_extra_headers(fields),
        extra_keys=extra_keys,
        extra={field: plain_value(value) for field, value in fields.values.items() if field not in SETTINGS},
    )


def _cpp_namespace(value: Scalar | None, problems: Problems, *, default: str) -> str:
    if value is None:
        return default
    namespace = value.text.strip()
    if not all(is_cpp_name(part) for part in namespace.split("::")):
        problems.error(f"'cpp_namespace' must be C++ identifiers joined by '::', but is {describe(value)}", value.place)
    elif reason := reserved_names.against_namespace(namespace):
        problems.error(f"the namespace '{namespace}' {reason}", value.place, "rename it")
    else:
        return namespace
    return default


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


def _without_autograd_items(items: _Items, key: str, fields: Fields) -> _Items:
    """Reports and drops the lists that need an autograd key, for a backend that has none."""
    used_sections = {section for section, _ in items}
    for section in _AUTOGRAD_SECTIONS:
        if section in used_sections:
            message = f"'{section}' needs the dispatch key 'Autograd{key}', and torch has no such autograd key"
            fix = "list these operators under 'supported' or 'custom'"
            fields.problems.error(message, fields.places[section], fix)
    return [(section, item) for section, item in items if section not in _AUTOGRAD_SECTIONS]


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
