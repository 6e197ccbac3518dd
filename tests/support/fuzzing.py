"""Seeded makers of schemas and of damaged files. The suite runs a few; tests/slow/fuzz.py runs many."""

import functools
import re

from opforge.base.diagnostics import Failure, Place, Problems
from opforge.model.conventions import conventions_of
from opforge.model.names import family_of
from opforge.model.schema_rules import check_schema
from opforge.profiles.profile import load_profile
from opforge.read.schema_parser import parse_schema
from opforge.syntax.entries import EntryFile, NotPlain
from opforge.syntax.nodes import Mapping, Scalar, Sequence
from support.installed_torch import NATIVE_FUNCTIONS
from support.samples import BACKEND

TYPES = [*load_profile("2.13").types, *["Tensor"] * 10, *["int", "float", "str", "SymInt", "Scalar", "bool"] * 2]
TYPES += ["complex", "Any", "NoneType", "(Tensor, int?)", "Dict(str, int[])", "Union(int, str)", "Future((int, int))"]
SHAPES = [""] * 12 + ["?", "?", "[]", "[]", "[2]", "[1]", "[]?", "?[]", "[2]?", "[][]", "[3][]", "?[]?"]
ALIASES = ["!", "(a)", "(a!)", "(b!)", "(ab0!)", "(a -> *)", "(a|b)", "(a! -> a|b)", "(a -> b)", "(_)", "(Tensor)"]
NAMES = [*"abcdefgxyz", "self", "self", "out", "dim", "Tensor", "int", "inf", "e5", "from", "_", "options", "None"]
DEFAULTS = [
    *"None None None 0 1 -1 +1 007 1. .5 1e-5 -1E+3 1e999 0x1 1j inf True False Mean long float".split(),  # noqa: SIM905
    *"complex strided [] [1] [1,2] [1,-2,] [0.5,1] [True,False] [None] [[1]] [Mean] -0 -0.0".split(),  # noqa: SIM905
    *[
        "contiguous_format",
        "9223372036854775807",
        "-9223372036854775808",
        "''",
        '"a b"',
        "'a,b)'",
        '"k=v"',
        "'é→'",
        '"a::b -> c"',
    ],
    *[r'"\""', r"'\''", r'"\n\t\\"', r'"\101"', r'"\x41"', '"\t"', "'\"'", '"${x} */ ??/"', "'#'", '"""a"""'],
]
PIECES = [
    *"()[]{}<>,:;*!?=-|.'\"#&%@`\\$ \t\n_0aZ",
    *["->", "::", ": ", "- ", "\n- ", "\n  ", "---\n", "&a ", "*a", "<<: ", "!!str ", "|\n", ">\n", "? ", "~", "\r"],
    *["\u00a0", "\u2028", "\x85", "\ufeff", "é", "\U0001f600", "\x00", "\x1b", "null", "9" * 30, "Tensor(a!) ", "[]"],
]
FIELDS = [
    *["variants: method", "variants: function, method", "structured: True", "device_guard: False", "tags: core"],
    *["tags: inplace_view", "tags: view_copy", "manual_cpp_binding: True", "manual_kernel_registration: True"],
    *["use_const_ref_for_mutable_tensors: True", "structured_inherits: TensorIteratorBase", "python_module: nn"],
    *["ufunc_inner_loop: zap (Float, Bool)", "precomputed: [int n]", "precomputed: ['dim -> int d, float e']"],
    *["dispatch: {CPU: k}", "dispatch: {Meta: k}", "dispatch: {CompositeExplicitAutograd: k}", "dispatch: {}"],
    *["dispatch: {CompositeImplicitAutogradNestedTensor: k}", "dispatch: {PrivateUse1: k, SparseCPU: a::k}"],
    *["cpp_no_default_args: [dim]", "device_check: NoCheck", "autogen: {name}.out", "structured_delegate: {name}.out"],
]


@functools.cache
def torch_families():
    """The text of each of torch's families, without comments."""
    families = {}
    for part in NATIVE_FUNCTIONS.split("\n- func: ")[1:]:
        text = re.sub(r"(?m) *#.*$", "", f"- func: {part}\n")
        name = family_of(part.partition("(")[0])
        families[name] = families.get(name, "") + re.sub(r"\n+", "\n", text)
    return families


def member(rng, is_return=False):
    base = rng.choice(TYPES)
    alias = rng.choice(ALIASES) if rng.random() < (0.2 if base == "Tensor" else 0.01) else ""
    name = "" if is_return and rng.random() < 0.7 else rng.choice(NAMES)
    default = "" if is_return or rng.random() < 0.6 else "=" + rng.choice(DEFAULTS)
    return f"{base}{alias}{rng.choice(SHAPES)} {name}{default}".strip()


def read_schema(text):
    """What opforge makes of a schema, or None if it refuses it."""
    problems = Problems()
    written = parse_schema(Scalar(text, Place("schema")), problems)
    if written:
        check_schema(written, conventions_of(written.namespace or "aten"), load_profile("2.13"), problems)
    return None if problems else written.schema


def schema(rng, name="zap"):
    """Its arguments are sound one by one, so that most such schemas are."""
    arguments = []
    for _ in range(rng.randrange(5)):
        arguments.append(next(text for text in iter(lambda: member(rng), None) if read_schema(f"{name}({text}) -> ()")))
    arguments.sort(key=lambda text: "=" in text)
    if arguments and rng.random() < 0.3:
        arguments.insert(rng.randrange(len(arguments)), "*")
    returns = ", ".join(member(rng, True) for _ in range(rng.choice([0, 1, 1, 1, 2])))
    bare = returns and "," not in returns and rng.random() < 0.7
    return f"{name}{rng.choice(['', '', '.x'])}({', '.join(arguments)}) -> {returns if bare else f'({returns})'}"


def respaced(rng, text):
    """The same tokens, with any white space between them."""
    tokens = re.findall(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|->|::|\.?\d[\w.]*(?:[-+]\d+)?|\w+|\S""", text)
    spaced = tokens[0]
    for token in tokens[1:]:
        needed = re.match(r"\w\w", spaced[-1] + token[0])
        spaced += rng.choice([" ", "  ", "\t", "\n"] + [""] * (0 if needed else 6)) + token
    return spaced


def damaged(rng, text):
    """With a few characters, words or lines changed."""
    for _ in range(rng.choice([1, 1, 2, 4])):
        parts = rng.choice([list, lambda t: re.split(r"(\w+)", t), lambda t: t.splitlines(True)])(text) or [""]
        at = rng.randrange(len(parts))
        parts[at : at + rng.choice([0, 1, 1])] = rng.choice([[], [rng.choice(PIECES)], [rng.choice(parts)]])
        text = "".join(parts)
    return text


def reshaped(rng, text):
    """A family with a change that mostly keeps it well formed, so that it reaches the later rules and the emitters."""
    entries = re.split(r"(?m)^(?=- func)", text)[1:]
    at, how = rng.randrange(len(entries)), rng.randrange(7)
    head, *rest = entries[at].splitlines(True)
    name = re.match(r"- func: (\w+)", head)[1]
    fields = re.split(r"(?m)^(?=  \w)", "".join(rest))
    if how == 0 and len(entries) > 1:
        del entries[at]
    elif how == 1:
        entries[at] = head + "".join(field for field in fields if rng.random() < 0.6)
    elif how in (2, 3):
        new = rng.choice(FIELDS).replace("{name}", name.rstrip("_"))
        kept = [field for field in fields if not field.startswith(f"  {new.partition(':')[0]}:")]
        entries[at] = f"{head}{''.join(kept)}  {new}\n"
    elif how == 4:
        entries[at] = f"- func: {schema(rng, name)}\n" + "".join(rest)
    else:
        old = rng.choice(re.findall(r"(?<=[( ])[A-Za-z][\w()!?\[\]]* \w+(?:=[\w.-]+)?(?=[,)])", head) or ["Tensor"])
        new = rng.choice([member(rng), f"{old}, {member(rng)}", f"{member(rng, True).split()[0]} {old.split()[-1]}"])
        return "".join(entries).replace(old, new)
    return "".join(entries)


def _plain(node):
    if isinstance(node, Sequence):
        return [_plain(item) for item in node.items]
    if isinstance(node, Mapping):
        return [(_plain(key), _plain(value)) for key, value in node.pairs]
    # A block scalar at an entry's end keeps the blank lines after it, and an absent value has no place of its own.
    return node.text.rstrip("\n"), node.plain, node.place[1:3] if node.text else None


def split_and_whole(text):
    """A file's entries as the build finds them and as one parse gives them. None stands for a refusal."""

    def read(parts):
        try:
            return [_plain(part) for part in parts(EntryFile("file", text.encode()))]
        except Failure:
            return None

    def split(file):
        try:
            return [entry.node() for entry in file.entries()]
        except NotPlain:
            return [entry.node() for entry in file.entries()]

    def whole(file):
        file.whole()
        return [entry.node() for entry in file.entries()]

    return read(split), read(whole)


def runtime_disagreement(text):
    """How torch's run-time parser differs from us on a schema that we accept, or ''."""
    import torch

    if (ours := read_schema(text)) is None:
        return ""
    namespace = "".join(re.findall(r"^\s*(\w+)\s*(::)", text)[0]) if re.match(r"\s*\w+\s*::", text) else ""
    try:
        # Only torch takes the end of a line for the end of a schema.
        given, printed = (
            torch._C.parse_schema(text.replace("\n", " ").strip()),
            torch._C.parse_schema(namespace + ours.text),
        )
    except (RuntimeError, ValueError, IndexError) as error:
        return f"torch cannot read it: {str(error).strip()[:80]}"
    if given != printed or str(given) != str(printed):
        return f"we print {ours.text}"
    named = ours.named if ours.is_variadic else ours
    arguments = [(each.schema_name, position >= len(named.positional)) for position, each in enumerate(named.arguments)]
    if [(each.name, each.kwarg_only) for each in given.arguments] != arguments:
        return "the arguments differ"
    again = read_schema(namespace + ours.text)
    return "" if again and again.text == ours.text else "our own form does not read back"


def damaged_list(rng):
    families = list(torch_families().values())
    return damaged(rng, damaged(rng, f"{rng.choice(families)[:400]}\n# between\n{rng.choice(families)[:300]}"))


def damaged_input(rng, kind):
    """The text of a file for --aten, --ops or --backend."""
    if kind == "backend":
        return damaged(rng, rng.choice([BACKEND, f"{BACKEND}  - func: {schema(rng)}\n"]))
    text = rng.choice(rng.choice([list(torch_families().values()), _with_variants()]))
    text = reshaped(rng, text) if rng.random() < 0.7 else damaged(rng, text)
    return text.replace("func: ", "func: toy::") if kind == "ops" else text


@functools.cache
def _with_variants():
    return [text for text in torch_families().values() if re.search(r"structured|ufunc|view_copy|\(a!\) self", text)]
