"""The dialect of torch_npu, the backend for Ascend devices, and of op-plugin, which holds most of its kernels.

Their files are translated into a plain backend's file here, value by value, so every value keeps its place. The C++ and
the Python that only they need is in templates/npu. docs/torch-npu.md says what each of their keys means.
"""

from collections.abc import Iterable, Iterator

from ...base.diagnostics import Place, Problems, nearest
from ...model.backend import Quirks
from ...syntax.nodes import Fields, Mapping, Node, Scalar, Sequence, as_list, describe, is_blank, scalar_text
from .dialect import Dialect, Translation

#: A value as Python spells it. Its node gets the place of what it stands for.
_Value = Node | str | list["_Value"] | dict[str, "_Value"]
_Pairs = list[tuple[Node, Node]]

_PLUGIN = "op_plugin"
#: The list of a plain file that each list of op-plugin's adds to.
_LISTS = {
    "official": "supported",
    "custom": "custom",
    "autograd": "autograd",
    "symint": "symint",
    "quant": "quantized",
    "tocpu": "tocpu",
    "unsupported": "unsupported",
}
#: An operator has a kernel for dense tensors in the versions that either of these fields gives.
_DENSE_KERNELS = ("acl_op", "op_api")
#: The fields that hold versions. `dvm` and `internal_format_opapi` choose among kernels inside op-plugin.
_VERSIONED = (*_DENSE_KERNELS, "sparse", "exposed", "dvm", "internal_format_opapi")
#: From this field, op-plugin's own generator writes the body of a kernel.
_BODY = "gen_opapi"

#: What `backend: NPU` implies, unless the file says otherwise.
_SETTINGS: dict[str, _Value] = {"device_guard": "always", "composites_on_autograd": "true", "default_arguments": "true"}
#: What op-plugin's file implies besides.
_PLUGIN_SETTINGS: dict[str, _Value] = {
    "derive_variants": "false",
    "autograd_checks": "false",
    "has_fake_kernels": "true",
    "reuse_shared": ["sparse", "sparse_csr"],
    "formula_namespaces": ["at_npu::autograd::generated::details", "at_npu::native::custom_ops"],
}
_QUIRKS = Quirks(templates="npu")
_PLUGIN_QUIRKS = _QUIRKS._replace(
    generated_namespace=_PLUGIN,
    self_name="input",
    packs_outs=True,
    repeats_custom_in_aten=True,
    has_lenient_formulas=True,
)

#: The operators for which torch_npu takes torch's kernels, though no file of theirs lists them.
_REUSED = {
    "quantized": (
        "q_per_channel_axis",
        "q_per_channel_scales",
        "q_per_channel_zero_points",
        "q_scale",
        "q_zero_point",
        "qscheme",
    ),
    "nested": ("_nested_tensor_size", "unbind.int", "values"),
}
#: The same for the kernels that torch_npu has for quantized tensors.
_QUANTIZED_KERNELS = {"flip": "at_npu::native::quantized_flip"}
#: These composite operators have no gradient to lose, and stay off the autograd key.
_WITHOUT_GRADIENT = ("isclose", "isfinite")
#: These are marked as structured, and their kernels are called without torch's meta function all the same.
_NOT_STRUCTURED = ("cat", "cat.out")


def _node(value: _Value, place: Place) -> Node:
    if isinstance(value, Node):
        return value
    if isinstance(value, str):
        return Scalar(value, place, written=None)
    if isinstance(value, list):
        return Sequence([_node(item, place) for item in value], place)
    return Mapping([(_node(field, place), _node(item, place)) for field, item in value.items()], place)


def _values(node: Node) -> dict[str, Node]:
    return {scalar_text(field): value for field, value in node.pairs} if isinstance(node, Mapping) else {}


def _label(schema: Node) -> str:
    return scalar_text(schema).partition("(")[0].strip()


def _label_of(item: Node) -> str:
    return _label(_values(item).get("func", item))


class _Versions:
    """Reads which releases of torch a field is for: `all_version`, `[first, last]`, `[first, newest]` or `a, b`."""

    def __init__(self, fields: Fields, top: Place, version: str) -> None:
        self._problems = fields.problems
        self._all = [each.text for each in fields.texts("all_version")]
        self._chosen = f"v{version}"
        if self._chosen not in self._all:
            message = f"this file is not for torch {version}: 'all_version' does not list {self._chosen}"
            self._problems.error(
                message, fields.places.get("all_version", top), "add it, or choose with --torch-version"
            )
        self.is_usable = self._chosen in self._all

    def include_chosen(self, node: Node) -> bool:
        """Returns whether the value includes the release that is being generated for."""
        if scalar_text(node) == "all_version":
            return True
        if isinstance(node, Scalar):
            listed = [] if is_blank(node) else [self._position(each) for each in node.split()]
            return self._all.index(self._chosen) in listed
        if not isinstance(node, Sequence) or len(node.items) != 2:
            message = f"versions must be all_version, a range or a string, but this is {describe(node)}"
            self._problems.error(message, node.place, f"write [{self._chosen}, newest]")
            return False
        first = self._position(node.items[0])
        last = len(self._all) - 1 if scalar_text(node.items[1]) == "newest" else self._position(node.items[1])
        if first is None or last is None:
            return False
        if first > last:
            self._problems.error("this range of versions ends before it starts", node.place, "swap its ends")
        return first <= self._all.index(self._chosen) <= last

    def _position(self, node: Node) -> int | None:
        if scalar_text(node) in self._all:
            return self._all.index(scalar_text(node))
        fix = nearest(scalar_text(node), self._all, "add it to 'all_version'")
        self._problems.error(f"unknown version {describe(node)}", node.place, fix)
        return None


# The two files of operators.


def _translate(root: Mapping, plugin: Mapping | None, version: str, problems: Problems) -> Translation:
    pairs = [(field, _own_list(scalar_text(field), value, problems)) for field, value in root.pairs]
    settings = dict(_SETTINGS)
    if plugin is not None:
        settings |= _PLUGIN_SETTINGS
        for name, items in _plugin_lists(plugin, version, problems).items():
            pairs = _with_items(pairs, name, items, root.place)
    given = _values(root)
    pairs += [(_node(name, root.place), _node(settings[name], root.place)) for name in settings if name not in given]
    return Translation(Mapping(pairs, root.place), _QUIRKS if plugin is None else _PLUGIN_QUIRKS)


def _with_items(pairs: _Pairs, name: str, items: list[Node], top: Place) -> _Pairs:
    """Adds items to a list of torch_npu's file. Where that is no list, it stays as it is and is reported later."""
    for position, (field, value) in enumerate(pairs):
        if scalar_text(field) == name:
            if isinstance(value, Sequence):
                value = Sequence(value.items + items, value.place)
            elif is_blank(value):
                value = Sequence(items, value.place)
            return [*pairs[:position], (field, value), *pairs[position + 1 :]]
    return [*pairs, (_node(name, top), Sequence(items, top))]


def _own_list(name: str, value: Node, problems: Problems) -> Node:
    """Translates one field of torch_npu's own file. Only its custom operators differ from a plain file's."""
    if name != "custom" or not isinstance(value, Sequence):
        return value
    bases = {_label_of(item).partition(".")[0] for item in value.items}
    return Sequence([_with_own_kernel(item, bases, problems) for item in value.items], value.place)


def _with_own_kernel(item: Node, bases: set[str], problems: Problems) -> Node:
    """Their generator names each kernel after its operator, and so has not noticed a name that is another's."""
    values = _values(item)
    if not isinstance(item, Mapping) or "func" not in values or not isinstance(values.get("dispatch"), Mapping):
        return item
    base, table = _label(values["func"]).partition(".")[0], values["dispatch"]
    assert isinstance(table, Mapping)
    kernels = []
    for key, kernel in table.pairs:
        if scalar_text(kernel) in bases - {base}:
            message = f"{describe(kernel)} is the kernel of another operator, so '{base}' is called in its place"
            problems.warning(message, kernel.place, f"write {base}")
            kernel = _node(base, kernel.place)
        kernels.append((key, kernel))
    pairs = [(field, Mapping(kernels, table.place) if value is table else value) for field, value in item.pairs]
    return Mapping(pairs, item.place)


def _plugin_lists(plugin: Mapping, version: str, problems: Problems) -> dict[str, list[Node]]:
    """Returns the items that op-plugin has for this release, by the list of a plain file that they go to."""
    fields = Fields(plugin, ["all_version", *_LISTS], problems)
    versions = _Versions(fields, plugin.place, version)
    if not versions.is_usable:
        return {}
    lists: dict[str, list[Node]] = {}
    for name in _LISTS:
        if name not in fields.values:
            continue
        for node in as_list(fields.values[name], f"'{name}'", problems):
            for plain_name, item in _plugin_item(name, node, versions, problems):
                lists.setdefault(plain_name, []).append(item)
    for name, item in _unlisted_items(plugin.place):
        if _label_of(item) not in map(_label_of, lists.get(name, ())):
            lists.setdefault(name, []).append(item)
    _join_autograd_items(lists)
    _drop_repeated_options(lists, problems)
    return lists


def _join_autograd_items(lists: dict[str, list[Node]]) -> None:
    """An operator under both `official` and `autograd` has one kernel, on both keys."""
    in_autograd = {_label_of(item): item for item in lists.get("autograd", ())}
    supported = lists.get("supported", [])
    for position, item in enumerate(supported):
        if isinstance(item, Mapping) and in_autograd.pop(_label_of(item), None) is not None:
            also = (_node("also_autograd", item.place), _node("true", item.place))
            supported[position] = Mapping([*item.pairs, also], item.place)
    lists["autograd"] = list(in_autograd.values())


def _drop_repeated_options(lists: dict[str, list[Node]], problems: Problems) -> None:
    """An item under `symint` may repeat the options of its operator's own item, which alone counts."""
    own_items = {_label_of(item): item for name in ("supported", "custom") for item in lists.get(name, ())}
    for position, item in enumerate(lists.get("symint", ())):
        name, own_options = _values(item)["func"], _values(own_items.get(_label_of(item), item))
        for field, value in _values(item).items():
            if field != "func" and (field not in own_options or scalar_text(own_options[field]) != scalar_text(value)):
                problems.warning(
                    f"'{field}' has no effect under 'symint'", value.place, "move it to the operator's item"
                )
        lists["symint"][position] = name


def _unlisted_items(place: Place) -> Iterator[tuple[str, Node]]:
    for name, labels in _REUSED.items():
        for label in labels:
            yield name, _node({"func": label, "reuse": "true", "device_guard": "false", "device_check": "false"}, place)
    for label, kernel in _QUANTIZED_KERNELS.items():
        yield "quantized", _quantized_item(_node(label, place), kernel)


def _quantized_item(name: Node, kernel: str) -> Node:
    unguarded: dict[str, _Value] = {"device_guard": "false", "device_check": "false"}
    return _node({"func": name, "dispatch": {"QuantizedPrivateUse1": kernel}, **unguarded}, name.place)


def _plugin_item(list_name: str, node: Node, versions: _Versions, problems: Problems) -> Iterator[tuple[str, Node]]:
    """Yields what one of op-plugin's items adds to each list, which is nothing if it is for other releases."""
    if list_name in ("tocpu", "unsupported") and isinstance(node, Scalar):
        yield list_name, node
        return
    values = _values(node)
    schema = values.get("func")
    if not isinstance(node, Mapping) or not isinstance(schema, Scalar):
        fix = "write '- func: name(arguments) -> returns', and its versions below"
        problems.error(f"each item of '{list_name}' must be a mapping with a 'func'", node.place, fix)
        return
    applies = {field for field in _VERSIONED if field in values and versions.include_chosen(values[field])}
    options = [pair for pair in node.pairs if scalar_text(pair[0]) not in ("func", _BODY, *_VERSIONED)]
    _check_fields(node, values, problems)
    # The rest of the schema of one of torch's operators is for op-plugin's generator. Ours is torch's own.
    name = Scalar(_label(schema), schema.at(0, len(_label(schema))))
    in_plugin = (_node("kernel_namespace", schema.place), _node(_PLUGIN, schema.place))
    if "sparse" in applies and list_name in ("official", "custom"):
        checks = [pair for pair in options if scalar_text(pair[0]) == "device_check"]
        yield "sparse", _item(name, [in_plugin, *checks], node.place)
    if applies.isdisjoint(_DENSE_KERNELS):
        return
    if list_name == "custom":
        tags = _with_tag(options, "pt2_compliant_tag", schema.place)
        exposed = [(_node("exposed", schema.place), _node("true", schema.place))] if "exposed" in applies else []
        yield "custom", _item(schema, [in_plugin, *tags, *exposed], node.place)
    elif list_name == "quant":
        yield "quantized", _quantized_item(name, f"{_PLUGIN}::{name.text.partition('.')[0]}")
    elif list_name in ("official", "autograd"):
        yield _LISTS[list_name], _item(name, [in_plugin, *_aten_options(name, options)], node.place)
    else:
        yield list_name, _item(name, options, node.place)


def _check_fields(item: Mapping, values: dict[str, Node], problems: Problems) -> None:
    """Reports what the plain file would no longer show: a repeated field, and an item that no release has."""
    if len(values) < len(item.pairs):
        Fields(item, values, problems)
    if values.keys().isdisjoint([*_DENSE_KERNELS, "sparse"]):
        Fields(item, ["func", _BODY, *_VERSIONED, "device_check", "tags", "dispatch"], problems)
        message = f"'{_label(values['func'])}' has a kernel in no release"
        problems.warning(message, values["func"].place, "add 'op_api: all_version', or remove the item")


def _item(name: Node, options: Iterable[tuple[Node, Node]], place: Place) -> Mapping:
    return Mapping([(_node("func", name.place), name), *options], place)


def _with_tag(options: _Pairs, tag: str, place: Place) -> _Pairs:
    others = [pair for pair in options if scalar_text(pair[0]) != "tags"]
    tags: list[_Value] = [tag]
    for field, value in options:
        if scalar_text(field) == "tags":
            tags += value.split() if isinstance(value, Scalar) else as_list(value, "", Problems()) or [value]
    return [*others, (_node("tags", place), _node(tags, place))]


def _aten_options(label: Scalar, options: _Pairs) -> Iterator[tuple[Node, Node]]:
    """Yields the plain options of an item that names one of torch's operators."""
    for field, value in options:
        name = scalar_text(field)
        if name in ("structured", "structured_delegate"):
            if label.text not in _NOT_STRUCTURED:
                yield _node("torch_meta", field.place), value if name == "structured" else _node("true", value.place)
        elif name not in ("tags", "use_const_ref_for_mutable_tensors"):
            # Those two repeat torch's entry, for op-plugin's generator.
            yield field, value
    if label.text in _WITHOUT_GRADIENT:
        yield _node("also_autograd", label.place), _node("false", label.place)


# op-plugin's file of formulas.


def _formulas(root: Mapping, version: str, problems: Problems) -> Node | None:
    if "backward" not in _values(root):
        return None
    fields = Fields(root, ["all_version", "backward"], problems)
    versions = _Versions(fields, root.place, version)
    if not versions.is_usable:
        return Sequence([], root.place)
    entries: list[Node] = []
    for entry in as_list(fields.values["backward"], "'backward'", problems):
        if not isinstance(entry, Mapping):
            entries.append(entry)
        elif "version" not in _values(entry):
            problems.error("this entry has no 'version'", entry.place, "add 'version: all_version'")
        elif versions.include_chosen(_values(entry)["version"]):
            entries.append(Mapping([pair for pair in entry.pairs if scalar_text(pair[0]) != "version"], entry.place))
    return Sequence(entries, root.place)


NPU = Dialect(
    backend_name="NPU",
    key="PrivateUse1",
    extra_keys=(
        "acl_op",
        "bscpp_op",
        "exposed",
        "impl_ns",
        "internal_format_opapi",
        "op_api",
        "tocpu",
        "unsupported",
        "wrap_impl",
    ),
    supplement_fields=("all_version", "official"),
    translate=_translate,
    formulas=_formulas,
)
