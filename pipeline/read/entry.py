"""One YAML entry to an operator and its kernels."""

from __future__ import annotations

from typing import NamedTuple

from ..base.diagnostics import Code, Problems, nearest
from ..model.names import IDENTIFIER, is_cpp_name
from ..model.operator import Kernel, Operator
from ..model.schema import Schema
from ..model.schema_parser import parse_name, parse_schema
from ..model.schema_rules import check_schema
from ..profiles.profile import COMPOSITES, IMPLICIT, IMPLICIT_NESTED, Profile
from ..syntax.nodes import Fields, Mapping, Node, Scalar, Sequence, as_text, describe
from .entry_rules import check_entry
from .structured_fields import read_precomputed, read_ufunc_loops

FIELDS = frozenset(
    """func variants dispatch tags autogen structured structured_delegate structured_inherits precomputed
    ufunc_inner_loop device_check device_guard python_module category_override cpp_no_default_args
    manual_cpp_binding manual_kernel_registration use_const_ref_for_mutable_tensors""".split()  # noqa: SIM905
)
UFUNC_KEYS = ("CPU", "CUDA")


class Rules(NamedTuple):
    """All that the meaning of an entry depends on, besides its own family."""

    profile: Profile
    tags: frozenset[str]
    #: Keys whose kernels are checked and then dropped, as if they were not written.
    ignored_keys: frozenset[str] = frozenset()
    #: The namespace of an entry that names none.
    namespace: str = "aten"


class Declared(NamedTuple):
    operator: Operator
    kernels: dict[str, Kernel]


def read_kernel(source: Scalar, problems: Problems) -> Kernel | None:
    """`a::b::kernel` is `a::b::native::kernel`, and a bare name is in `at::native`."""
    *spaces, name = parts = source.text.split("::")
    if not all(map(is_cpp_name, parts)):
        fix = "a kernel's name is a string such as my_kernel or my_namespace::my_kernel"
        problems.error(f"the kernel {describe(source)} is not a C++ identifier", source.place, fix)
        return None
    return Kernel(name, "::".join(spaces or ["at"]) + "::native", source.place)


def read_dispatch(node: Node, profile: Profile, problems: Problems) -> dict[str, Scalar]:
    """The kernel that a `dispatch:` table names for each key."""
    if not isinstance(node, Mapping):
        problems.error(f"'dispatch' must be a mapping, but is {describe(node)}", node.place, "write 'Key: kernel'")
        return {}
    kernels: dict[str, Scalar] = {}
    keys: dict[str, Scalar] = {}
    for names, value in node.pairs:
        listed = as_text(names, "a dispatch key", problems)
        if listed and listed.text in FIELDS:
            problems.error(
                f"the field '{listed.text}' stands inside 'dispatch'", listed.place, "indent it as 'func' is"
            )
            continue
        kernel = as_text(value, "a kernel's name", problems)
        for key in (listed.split() or [listed]) if listed else ():
            if key.text not in profile.keys:
                fix = nearest(
                    key.text, profile.keys, "a key is a string such as CPU, CUDA or CompositeExplicitAutograd"
                )
                if " " in key.text and all(word in profile.keys for word in key.text.split()):
                    fix = "put a comma between the keys"
                problems.error(f"unknown dispatch key {describe(key)}", key.place, fix)
            elif key.text in keys:
                first = (keys[key.text].place, "its first kernel is here")
                problems.error(f"the dispatch key '{key.text}' has two kernels", key.place, "keep one of them", first)
            elif kernel:
                keys[key.text], kernels[key.text] = key, kernel
    return kernels


def _choices(values: list[Scalar], known: frozenset[str], what: str, problems: Problems) -> set[str]:
    for value in values:
        if value.text not in known:
            fix = nearest(value.text, known, f"choose from {', '.join(sorted(known))}" if known else "none is defined")
            problems.error(f"unknown {what} {describe(value)}", value.place, fix)
            if what == "tag":
                problems[-1] = problems[-1]._replace(code=Code.UNKNOWN_TAG)
    return {value.text for value in values}


def _parts(fields: Fields, name: str) -> list[Scalar]:
    if isinstance(listed := fields.values.get(name), Sequence):
        fix = "write the items on one line, with commas and no brackets"
        fields.problems.error(f"'{name}' must be a string, but is a list", listed.place, fix)
        return []
    value = fields.text(name)
    return value.split() if value else []


def _plain_name(value: Scalar | None, problems: Problems) -> Scalar | None:
    parsed = parse_name(value, problems) if value else None
    if value and parsed and parsed[0]:
        problems.error("this name takes no namespace: it shares the entry's", value.place, f"write {parsed[1]}")
    return Scalar(str(parsed[1]), value.place, False, None) if value and parsed else None


def _is_view(schema: Schema, tags: set[str], profile: Profile) -> bool:
    if "inplace_view" in tags and not profile.operators.tagged_but_not_views.includes(str(schema.name)):
        return True
    return any(r.alias and not r.writes for r in schema.returns) or any(
        a.alias and "*" in a.alias.after for a in schema.arguments
    )


def _without_strays(node: Mapping, profile: Profile, problems: Problems) -> Mapping:
    """Reports the lines that a slip of indentation has brought in, each slip once."""
    names = [key.text if isinstance(key, Scalar) else "" for key, _ in node.pairs]
    if FIELDS.issuperset(names) and names.count("func") < 2:
        return node
    pairs = node.pairs
    if names.count("func") > 1:
        pairs = pairs[: (second := names.index("func", names.index("func") + 1))]
        first = (pairs[names.index("func")][0].place, "first given here")
        problems.error("the field 'func' is repeated", node.pairs[second][0].place, "start each entry with '- '", first)
    keys = [pair for pair, name in zip(pairs, names, strict=False) if name.partition(",")[0] in profile.keys]
    if keys:
        message = f"unknown field {describe(keys[0][0])}: a dispatch key stands inside 'dispatch'"
        problems.error(message, keys[0][0].place, "indent it under 'dispatch:'")
    places = {key.place for key, _ in keys}
    return Mapping([pair for pair in pairs if pair[0].place not in places], node.place)


def read_entry(node: Node, rules: Rules, problems: Problems) -> Declared | None:
    """None if the entry has any error. All of them are reported, but for those that may follow from another."""
    if not isinstance(node, Mapping):
        fix = "write '- func: name(arguments) -> returns'"
        problems.error(f"each entry must be a mapping, but this is {describe(node)}", node.place, fix)
        return None
    before, profile = len(problems), rules.profile
    fields = Fields(_without_strays(node, profile, problems), FIELDS, problems)
    if fields.get("func") is None and "func" not in fields.misspelt:
        problems.error("this entry has no 'func' with its schema", node.place)
    source = fields.text("func")
    written = parse_schema(source, problems) if source else None
    if written:
        check_schema(written, profile, problems)

    listed = _parts(fields, "tags") if isinstance(fields.get("tags"), Scalar) else fields.texts("tags")
    tags = _choices(listed, rules.tags, "tag", problems)
    variants = _choices(_parts(fields, "variants"), frozenset(["function", "method"]), "variant", problems)
    check = fields.text("device_check")
    _choices([check] if check else [], frozenset(["NoCheck", "ExactSame"]), "device_check", problems)
    delegate = _plain_name(fields.text("structured_delegate"), problems)
    autogen = [name for part in _parts(fields, "autogen") if (name := _plain_name(part, problems))]
    inherits, module, category = map(fields.text, ("structured_inherits", "python_module", "category_override"))
    if inherits and not is_cpp_name(inherits.text):
        problems.error("'structured_inherits' must name a class, without a namespace", inherits.place)
    for word in (module, category):
        if word and not IDENTIFIER.fullmatch(word.text):
            field = "python_module" if word is module else "category_override"
            problems.error(f"'{field}' must be a string that is a name, but is {describe(word)}", word.place)
    structured, guard = fields.flag("structured"), fields.flag("device_guard", True)
    manual_registration, manual_binding, const_mutable = map(
        fields.flag, ("manual_kernel_registration", "manual_cpp_binding", "use_const_ref_for_mutable_tensors")
    )
    no_defaults = fields.texts("cpp_no_default_args")
    precomputed = read_precomputed(fields.texts("precomputed"), written, profile, problems)
    loops = read_ufunc_loops(fields.get("ufunc_inner_loop"), profile, problems)
    table = fields.get("dispatch")
    named = read_dispatch(table, profile, problems) if table is not None else {}
    read = {value: read_kernel(value, problems) for value in dict.fromkeys(named.values())}
    kernels = {key: kernel for key, value in named.items() if (kernel := read[value])}
    if written is None or len(problems) > before:
        return None

    schema, namespace = written.schema, written.namespace or rules.namespace
    defaulted = [a.name for a in schema.arguments if a.default is not None]
    for name in no_defaults:
        if name.text not in defaulted:
            message = f"'cpp_no_default_args' names {describe(name)}, which is no argument with a default"
            problems.error(message, name.place, nearest(name.text, defaulted))
    implied = {"pt2_compliant_tag": namespace == "aten", "out": schema.outs, "inplace": schema.name.inplace}
    tags.update(tag for tag, applies in implied.items() if applies and tag in rules.tags)
    if table is None and not structured and not delegate:
        kernels[IMPLICIT] = Kernel(schema.name.base + "_out" * bool(schema.outs), "at::native", written.place)
    kept = {key: kernel for key, kernel in kernels.items() if key not in rules.ignored_keys}
    if structured:
        kept = {key: kernel._replace(structured=profile.keys[key].structured) for key, kernel in kept.items()}
    for key in UFUNC_KEYS if loops else ():
        kept[key] = Kernel(
            f"ufunc_{schema.name.base}_{key}", "at::native", fields.places["ufunc_inner_loop"], True, True
        )
    operator = Operator(
        namespace,
        written,
        fields.places,
        frozenset(tags),
        is_function="function" in variants or not variants,
        is_method="method" in variants,
        composites=frozenset(kept).intersection(COMPOSITES),
        abstract=bool(delegate) or not kept or not kept.keys() <= {IMPLICIT, IMPLICIT_NESTED},
        is_view=_is_view(schema, tags, profile),
        device_guard=guard,
        device_check=check is None or check.text == "ExactSame",
        structured=structured,
        delegate=delegate.text if delegate else "",
        inherits=inherits.text if inherits else "",
        precomputed=precomputed,
        ufunc_loops=loops,
        autogen=tuple(autogen),
        manual_registration=manual_registration,
        manual_binding=manual_binding,
        const_mutable_tensors=const_mutable,
        no_default_arguments=frozenset([name.text for name in no_defaults]),
        python_module=module.text if module else "",
        category=category.text if category else "",
    )
    check_entry(operator, kernels, table is not None, profile, problems)
    return Declared(operator, kept) if len(problems) == before else None
