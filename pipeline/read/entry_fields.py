"""The fields of an entry, and a reader for each simple one. No reader here looks at another field."""

from collections.abc import Collection

from ..base.diagnostics import Code, Problems, nearest
from ..model.names import IDENTIFIER, is_cpp_name
from ..profiles.profile import Profile
from ..syntax.nodes import Fields, Mapping, Node, Scalar, Sequence, describe, scalar_text
from .schema_parser import parse_name

FIELDS = frozenset(
    """func variants dispatch tags autogen structured structured_delegate structured_inherits precomputed
    ufunc_inner_loop device_check device_guard python_module category_override cpp_no_default_args
    manual_cpp_binding manual_kernel_registration use_const_ref_for_mutable_tensors""".split()  # noqa: SIM905
)
#: Whether each value of `device_check` asks for the check.
DEVICE_CHECKS = {"NoCheck": False, "ExactSame": True}
_VARIANTS = ("function", "method")

_Pairs = list[tuple[Node, Node]]


def without_misindented_lines(entry: Mapping, profile: Profile, problems: Problems) -> Mapping:
    """Drops the lines that wrong indentation has brought into an entry, and reports each such mistake once."""
    names = [scalar_text(name) for name, _ in entry.pairs]
    if FIELDS.issuperset(names) and names.count("func") < 2:
        return entry
    pairs = _without_next_entry(entry.pairs, problems)
    return Mapping(_without_dispatch_lines(pairs, profile, problems), entry.place)


def _without_next_entry(pairs: _Pairs, problems: Problems) -> _Pairs:
    """Drops everything from a second `func` on, which is the next entry without its dash."""
    first_func = None
    for position, (name, _) in enumerate(pairs):
        if scalar_text(name) != "func":
            continue
        if first_func is not None:
            other = (first_func.place, "first given here")
            problems.error("the field 'func' is repeated", name.place, "start each entry with '- '", other)
            return pairs[:position]
        first_func = name
    return pairs


def _without_dispatch_lines(pairs: _Pairs, profile: Profile, problems: Problems) -> _Pairs:
    kept = []
    misplaced = []
    for name, value in pairs:
        first_key = scalar_text(name).partition(",")[0]
        if first_key in profile.keys:
            misplaced.append(name)
        else:
            kept.append((name, value))
    if misplaced:
        message = f"unknown field {describe(misplaced[0])}: a dispatch key stands inside 'dispatch'"
        problems.error(message, misplaced[0].place, "indent it under 'dispatch:'")
    return kept


def read_tags_field(fields: Fields, known: Collection[str]) -> frozenset[str]:
    """Reads `tags`, which is a list or a string with commas."""
    is_string = isinstance(fields.get("tags"), Scalar)
    tags = _comma_separated(fields, "tags") if is_string else fields.texts("tags")
    for tag in tags:
        _check_known(tag, known, "tag", fields.problems, Code.UNKNOWN_TAG)
    return frozenset([tag.text for tag in tags])


def read_variants(fields: Fields) -> list[str]:
    variants = _comma_separated(fields, "variants")
    if not variants:
        return ["function"]
    for variant in variants:
        _check_known(variant, _VARIANTS, "variant", fields.problems)
    return [variant.text for variant in variants]


def read_device_check(fields: Fields) -> bool:
    """Returns whether the operator's wrappers check that all its tensors are on one device."""
    value = fields.text("device_check")
    if value is None:
        return True
    _check_known(value, DEVICE_CHECKS, "device_check", fields.problems)
    return DEVICE_CHECKS.get(value.text, True)


def read_delegate(fields: Fields) -> str:
    """Returns the label under `structured_delegate`, or '' if there is none."""
    value = fields.text("structured_delegate")
    label = _label(value, fields.problems) if value else None
    return label.text if label else ""


def read_autogen(fields: Fields) -> tuple[Scalar, ...]:
    labels = []
    for value in _comma_separated(fields, "autogen"):
        if label := _label(value, fields.problems):
            labels.append(label)
    return tuple(labels)


def read_inherits(fields: Fields) -> str:
    """Returns the class under `structured_inherits`, or '' if there is none."""
    value = fields.text("structured_inherits")
    if value is None:
        return ""
    if not is_cpp_name(value.text):
        fields.problems.error("'structured_inherits' must name a class, without a namespace", value.place)
    return value.text


def read_identifier(fields: Fields, name: str) -> str:
    """Returns the one word that a field holds, or '' if the field is absent."""
    value = fields.text(name)
    if value is None:
        return ""
    if not IDENTIFIER.fullmatch(value.text):
        fields.problems.error(f"'{name}' must be a string that is a name, but is {describe(value)}", value.place)
    return value.text


def _comma_separated(fields: Fields, name: str) -> list[Scalar]:
    node = fields.values.get(name)
    if node is None:
        return []
    if isinstance(node, Sequence):
        fix = "write the items on one line, with commas and no brackets"
        fields.problems.error(f"'{name}' must be a string, but is a list", node.place, fix)
        return []
    value = fields.text(name)
    return value.split() if value else []


def _check_known(
    value: Scalar, known: Collection[str], what: str, problems: Problems, code: Code | None = None
) -> None:
    if value.text in known:
        return
    otherwise = f"choose from {', '.join(sorted(known))}" if known else "none is defined"
    problems.error(f"unknown {what} {describe(value)}", value.place, nearest(value.text, known, otherwise), code=code)


def _label(value: Scalar, problems: Problems) -> Scalar | None:
    """Returns the canonical `base.overload` by which an entry names one of its variants, or None if it is no name."""
    parsed = parse_name(value, problems)
    if parsed is None:
        return None
    namespace, name = parsed
    if namespace:
        problems.error("this name takes no namespace: it shares the entry's", value.place, f"write {name}")
    return Scalar.derived(str(name), value.place)
