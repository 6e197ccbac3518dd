"""An out-of-tree backend's file: its settings, and the items of its lists."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..base.diagnostics import Place, Problems, nearest
from ..base.limits import MAX_BACKEND_ITEMS
from ..model.backend import Backend
from ..model.names import is_cpp_name
from ..profiles.backend_facts import backend_facts
from ..profiles.profile import Profile
from ..syntax.nodes import Fields, Mapping, Node, Scalar, Sequence, as_list, describe, is_blank

#: The lists whose items give an operator a kernel, and those among them whose items hold a whole schema.
SECTIONS = ("supported", "full_codegen", "autograd", "custom", "custom_autograd")
CUSTOM = ("custom", "custom_autograd")
SETTINGS = (
    *("backend", "cpp_namespace", "class_name", "custom_namespace", "device_guard", "use_out_as_primary"),
    *("extra_headers", "extra_keys", "symint", "ir_gen", "non_native", *SECTIONS),
)
_HEADER = re.compile(r"""<[^<>"\n]+>|"[^"\n]+"|([^<>"#\s]+)""")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")


class BackendFile(NamedTuple):
    vendor: Backend
    #: Where it names its backend.
    place: Place
    #: Each item, with the name of its list.
    items: list[tuple[str, Node]]


def plain_value(node: Node) -> Any:
    """An extra key's value as a template wants it."""
    if isinstance(node, Sequence):
        return [plain_value(item) for item in node.items]
    if isinstance(node, Mapping):
        return {str(plain_value(key)): plain_value(value) for key, value in node.pairs}
    if node.plain and _NUMBER.fullmatch(node.text):
        return float(node.text) if "." in node.text else int(node.text)
    words = {"true": True, "false": False} if node.plain else {}
    return None if is_blank(node) else words.get(node.text.lower(), node.text)


def read_backend_file(root: Node, profile: Profile, problems: Problems) -> BackendFile | None:
    """None if there is nothing to generate. After an error, the rest is still fit to be checked."""
    if not isinstance(root, Mapping):
        fix = "write 'backend:', 'cpp_namespace:' and 'supported:'"
        problems.error(f"the top level of a backend's file must be a mapping, but is {describe(root)}", root.place, fix)
        return None
    extra_keys = _extra_keys(root, problems)
    fields = Fields(root, (*SETTINGS, *extra_keys), problems)
    backend = _required(fields, "backend", "PrivateUse1", root.place)
    namespace = _required(fields, "cpp_namespace", "my_device", root.place)
    items = [
        (section, item)
        for section in (*SECTIONS, "symint")
        if section in fields.values
        for item in as_list(fields.values[section], f"'{section}'", problems)
    ]
    if len(items) > MAX_BACKEND_ITEMS:
        problems.error(f"the lists hold more than the limit of {MAX_BACKEND_ITEMS:,} items", root.place)
        return None
    name = backend.text if backend else ""
    alias = backend_facts().aliases.get(name, {})
    key = alias.get("key", name)
    is_used = any(section != "symint" for section, _ in items)
    if not (backend and is_used and _check_key(backend, key, profile, problems)):
        name = key = "PrivateUse1"
    vendor = Backend(
        name,
        key,
        f"Autograd{key}" if f"Autograd{key}" in profile.keys else "",
        _cpp_name(namespace, "cpp_namespace", problems) or "backend",
        _cpp_name(fields.text("class_name"), "class_name", problems) or f"{name}NativeFunctions",
        _custom_namespace(fields.text("custom_namespace"), problems) or name.lower(),
        fields.flag("device_guard", alias.get("device_guard", False)),
        fields.flag("use_out_as_primary"),
        tuple(_headers(fields, problems)),
        extra_keys,
        {field: plain_value(value) for field, value in fields.values.items() if field not in SETTINGS},
    )
    for section in sorted({"autograd", "custom_autograd"} & {section for section, _ in items}):
        if not vendor.autograd_key:
            message = f"'{section}' needs the dispatch key 'Autograd{key}', and torch has no such autograd key"
            problems.error(message, fields.places[section], "list these operators under 'supported' or 'custom'")
            items = [item for item in items if item[0] != section]
    return BackendFile(vendor, backend.place if backend else root.place, items) if is_used else None


def _required(fields: Fields, name: str, example: str, top: Place) -> Scalar | None:
    node, fix = fields.get(name), f"write '{name}: {example}'"
    if node is not None and not (isinstance(node, Scalar) and not node.text.strip()):
        return fields.text(name)
    if name in fields.places:
        fields.problems.error(f"'{name}' is blank, and must have a value", fields.places[name], fix)
    elif name not in fields.misspelt:
        fields.problems.error(f"the required field '{name}' is missing", top, fix)
    return None


def _check_key(backend: Scalar, key: str, profile: Profile, problems: Problems) -> bool:
    if key not in profile.keys:
        fix = nearest(key, [*profile.keys, *backend_facts().aliases], "a new device uses 'PrivateUse1'")
        problems.error(f"unknown backend {describe(backend)}: it must be a dispatch key", backend.place, fix)
        return False
    traits = profile.keys[key]
    # The kernels of XPU and MTIA come from outside the tree, although ATen has files for them.
    if traits.built_in and traits.device != "xpu" and traits.flag not in ("xpu", "mtia"):
        message = f"the backend '{key}' is built into torch, which has its own kernels for that key"
        problems.error(message, backend.place, "a new device uses 'PrivateUse1'")
        return False
    return True


def _cpp_name(value: Scalar | None, field: str, problems: Problems) -> str:
    if value is None:
        return ""
    parts = value.text.strip().split("::") if field == "cpp_namespace" else [value.text]
    if all(map(is_cpp_name, parts)):
        return "::".join(parts)
    kind = "C++ identifiers joined by '::'" if field == "cpp_namespace" else "a C++ identifier"
    problems.error(f"'{field}' must be {kind}, but is {describe(value)}", value.place)
    return ""


def _custom_namespace(value: Scalar | None, problems: Problems) -> str:
    if value and value.text in ("aten", "_"):
        problems.error(f"the namespace '{value.text}' is torch's own", value.place, "use the device's name")
        return ""
    return _cpp_name(value, "custom_namespace", problems)


def _extra_keys(root: Mapping, problems: Problems) -> tuple[str, ...]:
    declared = Mapping([pair for pair in root.pairs if pair[0][0] == "extra_keys"][:1], root.place)
    names = [name.text for name in Fields(declared, ["extra_keys"], problems).texts("extra_keys")]
    return (*backend_facts().known_extra_keys, *names)


def _headers(fields: Fields, problems: Problems) -> Iterator[str]:
    """Each line is a preprocessor directive, a comment, or a header's name."""
    given = fields.get("extra_headers")
    for value in [given] if isinstance(given, Scalar) else fields.texts("extra_headers"):
        for line in filter(None, map(str.strip, value.text.splitlines())):
            if line.startswith(("#", "//")) and not line.endswith("\\"):
                yield line
            elif header := _HEADER.fullmatch(line):
                yield f'#include "{line}"' if header[1] else f"#include {line}"
            else:
                message = f"'extra_headers' holds '{line[:60]}', which is neither a header nor an #include line"
                problems.error(message, value.place, "write '#include <my_device.h>', in quotes")
