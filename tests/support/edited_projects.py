"""Small projects of each kind, and the random edits that can be made to their inputs.

An edit need not leave the input valid, since a refused input must get a cold run's diagnostics too. Names come from a
small set, so that an operator often returns after it was removed, or takes a name that another has given up.
"""

import copy
import re
import textwrap
from functools import cache
from pathlib import Path
from typing import ClassVar

from support.installed_torch import ATEN, make_aten, torch_entries

#: Between them they have a ufunc, structured kernels, views, a factory, autogen variants and a foreach operator.
TORCH_FAMILIES = ("add", "neg", "view", "t", "empty_strided", "relu", "nonzero", "unbind", "_foreach_neg", "cos")
KEYS = ("CPU", "CUDA", "CPU, CUDA", "CPU, Meta", "MPS", "XPU", "PrivateUse1", "SparseCPU", "CompositeExplicitAutograd")
#: The name of an operator of our own, without its namespace, its suffix and its overload.
OWN_NAME = re.compile(r"\bop\d+")
#: Each is a text and its replacement, which breaks an entry at one of the stages, or the whole file.
MISTAKES = (
    ("CPU", "CUP"),
    ("Tensor self", "Tensr self"),
    ("dispatch:", "dispach:"),
    ("dispatch:", "dispatch: ["),
    ("  dispatch:", "  structured_delegate: nothing.out\n  dispatch:"),
    ("func: ", "func: ("),
    ("- ", "\t- "),
)


@cache
def torch_family(name):
    return tuple(re.findall(r"^- func.*?(?=^- func|\Z)", torch_entries(name), re.MULTILINE | re.DOTALL))


@cache
def torch_file(path):
    return (ATEN / path).read_text(encoding="utf-8")


def _func_line(name):
    # Two overloads of one name must differ in their arguments.
    tensors = "Tensor self, Tensor other" if name.endswith("x") else "Tensor self"
    return f"- func: {name}({tensors}, int n=1) -> Tensor\n"


class Project:
    """The inputs and the options of a run, in the working folder. Each name in `EDITS` is a method that edits them."""

    EDITS = (
        *("add", "remove", "move_within_file", "rename_operator", "rename_kernel", "change_schema", "change_keys"),
        *("hand_over_name", "add_clash", "break_entry", "add_comment", "change_option", "change_templates"),
    )
    #: For each option, the words that may stand for it on the command line.
    OPTIONS: ClassVar = {"version": [("--torch-version", version) for version in ("2.13", "2.14", "2.16")]}
    #: Whether its command is `generate`, whose `Run` can be driven key by key.
    IS_GENERATE = True

    def __init__(self, rng):
        self.rng = rng
        #: The entries of each list of operators, by the list's name.
        self.lists = {}
        #: The text of the other files that are edited, by path. It is None for a file that is absent.
        self.texts = {}
        self.options = {name: choices[0] for name, choices in self.OPTIONS.items()}
        self._on_disk = {}
        Path("overrides").mkdir()

    def commands(self, out):
        """Returns the command lines that bring a folder up to date."""
        raise NotImplementedError

    def state(self):
        return copy.deepcopy((self.lists, self.texts, self.options))

    def restore(self, state):
        lists, texts, options = copy.deepcopy(state)
        self.lists, self.options = lists, options
        self.texts = {path: self._original(path) for path in self.texts} | texts

    def files(self):
        """Returns the text of each edited file, by path."""
        return {path: "".join(entries) for path, entries in self.lists.items()} | self.texts

    def save(self):
        for path, text in self.files().items():
            if path in self._on_disk and self._on_disk[path] == text:
                continue
            self._on_disk[path] = text
            if text is None:
                Path(path).unlink(missing_ok=True)
            else:
                Path(path).parent.mkdir(parents=True, exist_ok=True)
                Path(path).write_text(text, encoding="utf-8")

    def _original(self, path):
        """Returns the text that a file had before its first edit."""
        return None

    def _option_words(self):
        return [word for words in self.options.values() for word in words]

    def _operator_lists(self):
        return list(self.lists.values())

    def _namespace(self):
        return ""

    def _new_name(self):
        return f"op{self.rng.randrange(12)}"

    def _new_entry(self, name):
        extras = ["", "", "  variants: function, method\n", "  tags: pointwise\n", "  device_check: NoCheck\n"]
        if "::" in name:
            extras += ["  outputs: self.new_empty([n])\n", "  autocast: promote\n", "  doc: Some words.\n"]
        if "." not in name:
            extras.append(f"  autogen: {name.rpartition('::')[2]}.out\n")
        kernel = f"kernel_{self.rng.randrange(1000)}"
        dispatch = f"  dispatch:\n    {self.rng.choice(KEYS)}: {kernel}\n"
        return _func_line(name) + self.rng.choice(extras) + dispatch

    def _insert(self, entry):
        entries = self.rng.choice(self._operator_lists())
        entries.insert(self.rng.randint(0, len(entries)), entry)

    def _choose_entry(self, pattern):
        """Returns the list and the position of an entry that matches, or None if none does."""
        places = []
        for entries in self._operator_lists():
            places += [(entries, position) for position, entry in enumerate(entries) if re.search(pattern, entry)]
        return self.rng.choice(places) if places else None

    def _substitute(self, pattern, replacement, count=1):
        """Edits an entry that matches. If none does, an operator is added instead."""
        place = self._choose_entry(pattern)
        if place is None:
            self.add()
            return
        entries, position = place
        entries[position] = re.sub(pattern, replacement, entries[position], count=count)

    def _unused_name(self):
        text = "".join(entry for entries in self.lists.values() for entry in entries)
        for _ in range(5):
            name = self._new_name()
            if not re.search(rf"\b{name}(?!\d)", text):
                break
        return name

    # The edits.

    def add(self):
        own_entries = [entry for entries in self._operator_lists() for entry in entries if OWN_NAME.search(entry)]
        # The inputs stay small, so that the cold runs stay quick.
        if len(own_entries) >= 5:
            self.remove()
        name = self._namespace() + self._unused_name()
        for overload in self.rng.choice([[""], [".x"], ["_x"], ["", ".x"]]):
            self._insert(self._new_entry(name + overload))

    def remove(self):
        place = self._choose_entry(OWN_NAME)
        if place is not None:
            entries, position = place
            del entries[position]

    def move_within_file(self):
        entries = self.rng.choice(list(self.lists.values()))
        if entries:
            entry = entries.pop(self.rng.randrange(len(entries)))
            entries.insert(self.rng.randint(0, len(entries)), entry)

    def move_between_files(self):
        origin, destination = self.rng.sample(list(self.lists.values()), 2)
        if origin:
            destination.insert(self.rng.randint(0, len(destination)), origin.pop(self.rng.randrange(len(origin))))

    def rename_operator(self):
        self._substitute(OWN_NAME, self._unused_name(), count=0)

    def rename_kernel(self):
        self._substitute(r"(?m)^(    [A-Z][\w, ]+: )\w+$", rf"\1kernel_{self.rng.randrange(1000)}")

    def change_schema(self):
        argument = self.rng.choice(["int n=2", "float n=0.5", "SymInt[] n", "Tensor? n=None", "*, ScalarType? n=None"])
        self._substitute(r"(op\d[\w.]*\(Tensor self, (?:Tensor other, )?)[^)]*", rf"\1{argument}")

    def change_keys(self):
        self._substitute(r"(?m)^    [A-Z][\w, ]+(: kernel_)", rf"    {self.rng.choice(KEYS)}\1")

    def hand_over_name(self):
        """`op1.x` and `op1_x` belong to different families, and have one C++ name."""
        self._substitute(r"(?<=\d)[._]x(?=\((?!(?s:.*)autogen))", lambda match: ".x" if match[0] == "_x" else "_x")

    def add_clash(self):
        """Adds operators that want the C++ name, or one of the headers, of an operator that exists."""
        place = self._choose_entry(OWN_NAME)
        if place is None:
            return
        entries, position = place
        name = re.search(r"(\w+::)?op\d+", entries[position])[0]
        suffixes = self.rng.choice([[".x", "_x", "_native", "_ops", "_out"], [".y_x", "_y.x", "_y_x"]])
        for suffix in self.rng.sample(suffixes, self.rng.choice([1, 2, 3])):
            self._insert(self._new_entry(name + suffix))

    def break_entry(self):
        old, new = self.rng.choice(MISTAKES)
        self._substitute(re.escape(old), new)

    def add_comment(self):
        """Moves every later line, and so the places of the warnings there."""
        self._substitute(r"\n\Z", f"\n# {self.rng.randrange(100)}\n")

    def change_option(self):
        name = self.rng.choice(list(self.OPTIONS))
        self.options[name] = self.rng.choice([words for words in self.OPTIONS[name] if words != self.options[name]])

    def change_templates(self):
        name = self.rng.choice(["register/wrapper.cpp.j2", "library/Functions.h.j2", "backend/class.h.j2"])
        original = f'{{% include "opforge/{name}" %}}'
        texts = [None, None, f"// {self.rng.randrange(3)}\n{original}", f"// $nothing\n{original}", "{{ nothing }}"]
        self.texts[f"overrides/{name}"] = self.rng.choice(texts)


class Aten(Project):
    """Some of torch's own families, and operators of our own, in torch's frames."""

    EDITS = (*Project.EDITS, "swap_torch_family", "edit_frame", "edit_tags", "edit_shim_lists")
    OPTIONS = Project.OPTIONS | {
        "devices": [(), ("--mps",), ("--xpu", "--mtia"), ("--rocm",)],
        "shims": [(), ("--aoti",)],
    }
    FOLDER = "aten/src/ATen"
    SHIM_LISTS = "torchgen/aoti/fallback_ops.py"
    FRAMES = (
        "Function.h",
        "RegisterDispatchDefinitions.ini",
        "RegisterDispatchKey.cpp",
        "TensorBody.h",
        "Operators.cpp",
    )

    def __init__(self, rng):
        super().__init__(rng)
        self._yaml = str(make_aten(Path(self.FOLDER), ""))
        # Later releases have these frames, and the installed one does not.
        for frame in ("NativeAotStubs.h", "NativeAotStubs.cpp"):
            Path(self.FOLDER, "templates", frame).write_text("")
        self._torch_families = rng.sample(TORCH_FAMILIES, 2)
        self.lists[self._yaml] = [entry for name in self._torch_families for entry in torch_family(name)]
        self._list_shims([])

    def commands(self, out):
        return [["generate", "--aten", self.FOLDER, "--templates", "overrides", "--out", out, *self._option_words()]]

    def _original(self, path):
        if path.startswith(self.FOLDER):
            return torch_file(path.removeprefix(f"{self.FOLDER}/"))
        return None

    def _list_shims(self, names):
        listed = {f"aten.{name}" if "." in name else f"aten.{name}.default": {} for name in names}
        self.texts[self.SHIM_LISTS] = f"inductor_fallback_ops = {listed}\naten_shimified_ops = {{}}\n"

    def swap_torch_family(self):
        own_entries = [entry for entry in self.lists[self._yaml] if OWN_NAME.search(entry)]
        self._torch_families = [self._torch_families[-1], self.rng.choice(TORCH_FAMILIES)]
        families = dict.fromkeys(self._torch_families)
        self.lists[self._yaml] = [entry for name in families for entry in torch_family(name)] + own_entries

    def edit_frame(self):
        path = f"{self.FOLDER}/templates/{self.rng.choice(self.FRAMES)}"
        edited = f"// {self.rng.randrange(100)}\n{self._original(path)}"
        self.texts[path] = self.rng.choices([edited, f"// $nothing\n{edited}", None], [8, 1, 1])[0]

    def edit_tags(self):
        path = f"{self.FOLDER}/native/tags.yaml"
        self.texts[path] = f"{self._original(path)}\n- tag: tag{self.rng.randrange(3)}\n  desc: A tag.\n"

    def edit_shim_lists(self):
        names = re.findall(r"func: (op[\w.]+|nonzero|relu)\(", "".join(self.lists[self._yaml]))
        self._list_shims([name for name in names if self.rng.random() < 0.5])


class DropIn(Aten):
    """The same inputs for `opforge torchgen`, whose steps may be run one by one into one folder."""

    EDITS = (*[name for name in Aten.EDITS if name != "change_templates"], "change_steps", "change_option")
    OPTIONS = Project.OPTIONS | {
        "devices": Aten.OPTIONS["devices"],
        "headers": [(), ("--per-operator-headers",)],
        "shards": [(), ("--fine-shards",)],
        "keys": [(), ("--backend-whitelist", "CPU"), ("--static-dispatch-backend", "CPU")],
        "selection": [(), ("--op-registration-whitelist", "aten::op1", "aten::op2", "aten::add")],
    }
    IS_GENERATE = False
    STEPS = (
        ("headers sources declarations_yaml",),
        ("headers", "sources declarations_yaml"),
        ("sources", "declarations_yaml", "headers"),
    )

    def __init__(self, rng):
        super().__init__(rng)
        self.options["steps"] = self.STEPS[0]

    def commands(self, out):
        words = [word for name in self.OPTIONS for word in self.options[name]]
        command = ["torchgen", "-s", self.FOLDER, "-d", out, "--aoti-install-dir", f"{out}/shims", *words]
        return [[*command, "--generate", *steps.split()] for steps in self.options["steps"]]

    def change_steps(self):
        self.options["steps"] = self.rng.choice([steps for steps in self.STEPS if steps != self.options["steps"]])


class Libraries(Project):
    """Custom operators of several namespaces, spread over several files."""

    EDITS = (*Project.EDITS, "move_between_files", "change_namespace")
    OPTIONS = Project.OPTIONS | {
        "shards": [(), ("--shards", "2"), ("--shards", "3")],
        "third file": [("--ops", "third.yaml"), ()],
    }

    def __init__(self, rng):
        super().__init__(rng)
        self.lists = {
            "first.yaml": [self._new_entry("red::op1")],
            "second.yaml": [self._new_entry("red::op1.x")],
            "third.yaml": [self._new_entry("green::op2")],
        }

    def commands(self, out):
        inputs = ["--ops", "first.yaml", "--ops", "second.yaml", "--templates", "overrides"]
        return [["generate", *inputs, "--out", out, *self._option_words()]]

    def _namespace(self):
        return self.rng.choice(["red::", "red::", "green::", "blue::"])

    def change_namespace(self):
        self._substitute(r"\w+::", self._namespace())


class Backend(Project):
    """A backend that implements some of a small ATen's operators, and has custom operators."""

    EDITS = (*Project.EDITS, "list_operator", "list_operator", "move_between_lists", "edit_aten")
    OPTIONS = Project.OPTIONS | {"shards": [(), ("--shards", "1"), ("--shards", "3")]}
    OPERATORS = ("add.out", "add.Tensor", "neg", "neg.out", "neg_", "view", "t", "relu", "relu_", "nonzero", "cos.out")
    HEADS = (
        "backend: PrivateUse1\ncpp_namespace: toy\n",
        "backend: PrivateUse1\ncpp_namespace: toy\nuse_out_as_primary: true\ndevice_guard: true\n",
        "backend: PrivateUse1\ncpp_namespace: toy::ops\nclass_name: Kernels\n",
        "backend: XLA\ncpp_namespace: toy\n",
    )

    def __init__(self, rng):
        super().__init__(rng)
        self._aten_yaml = str(make_aten(Path("aten"), ""))
        self.texts[self._aten_yaml] = "".join(entry for name in TORCH_FAMILIES for entry in torch_family(name))
        self.texts["backend.yaml"] = self.HEADS[0]
        self.lists = {"supported": ["- view\n", "- neg\n"], "autograd": [], "custom": []}

    def commands(self, out):
        inputs = ["--backend", "backend.yaml", "--aten", "aten", "--templates", "overrides"]
        return [["generate", *inputs, "--out", out, *self._option_words()]]

    def files(self):
        text = self.texts["backend.yaml"]
        for name, items in self.lists.items():
            if items:
                text += f"{name}:\n{textwrap.indent(''.join(items), '  ')}"
        return self.texts | {"backend.yaml": text}

    def _operator_lists(self):
        return [self.lists["custom"]]

    def _namespace(self):
        return self.rng.choice(["", "toy::"])

    def _new_entry(self, name):
        dispatch = f"  dispatch:\n    CompositeExplicitAutograd: kernel_{self.rng.randrange(1000)}\n"
        return _func_line(name) + self.rng.choice(["", dispatch])

    def change_option(self):
        if self.rng.random() < 0.5:
            self.texts["backend.yaml"] = self.rng.choice(self.HEADS)
        else:
            super().change_option()

    def list_operator(self):
        """Lists one of ATen's operators, or takes it off its list."""
        item = f"- {self.rng.choice(self.OPERATORS)}\n"
        for items in (self.lists["supported"], self.lists["autograd"]):
            if item in items:
                items.remove(item)
                return
        self.lists["supported"].append(item)

    def move_between_lists(self):
        origin, destination = self.rng.sample([self.lists["supported"], self.lists["autograd"]], 2)
        if origin:
            destination.append(origin.pop(self.rng.randrange(len(origin))))

    def edit_aten(self):
        """Renames an argument of one of ATen's operators, which the backend may or may not list."""
        name = f"size{self.rng.randrange(100)}"
        pattern = self.rng.choice([r"(func: view\(.*?\[\] )size\d*", r"(func: empty_strided\(.*?\[\] )size\d*"])
        self.texts[self._aten_yaml] = re.sub(pattern, rf"\g<1>{name}", self.texts[self._aten_yaml])


PLAIN_PROJECTS = {"aten": Aten, "drop-in": DropIn, "libraries": Libraries, "backend": Backend}
