"""Random edits of ATen's YAML, after each of which a source goes through the launcher. Some skip many edits."""

import random
import re
from collections import Counter
from pathlib import Path

from support.commands import opforge
from support.files import write
from support.installed_torch import NATIVE_FUNCTIONS, TORCH, make_aten
from support.launching import launch

_TENSOR = "#include <ATen/core/Tensor.h>\nusing at::Tensor;\n"
SOURCES = {
    "methods.cpp": _TENSOR + "Tensor f(const Tensor& x) { return x.tril().diag_embed().fliplr(); }",
    "pasted.cpp": _TENSOR + "#define CALL(a, b) a##b()\nTensor f(const Tensor& x) { return x.CALL(diag, flat); }",
    "probing.cpp": _TENSOR
    + "template <class T> int f(T x) { if constexpr (requires { x.novel1(); }) return 1; else return 0; }\n"
    + "int g(Tensor x) { return f(x); }",
    "derived.cpp": _TENSOR + "struct Mine : Tensor { Tensor f(); };\nTensor Mine::f() { return triu(); }",
    "kernels.cpp": "#include <ATen/ops/gelu.h>\n#include <ATen/ops/roll_native.h>\n"
    + "at::Tensor f(const at::Tensor& x) { return at::native::roll(at::gelu(x), 1); }",
    "umbrella.cpp": "#include <ATen/ATen.h>\nat::Tensor f(const at::Tensor& x) { return at::celu(x).diag_embed(); }",
}
#: The sources use some of these operators.
_EDITED = ["tril", "triu", "diag_embed", "diagflat", "fliplr", "gelu", "celu", "roll", "rot90", "renorm", "hardshrink"]
_EDITED += ["kron", "cov", "unflatten.int", "logit", "softplus", "vander", "one_hot", "nansum", "corrcoef"]


class Edits:
    """Each method returns the YAML after one kind of edit, which need not be valid."""

    def __init__(self, chance):
        self.chance = chance

    def _family(self):
        return self.chance.choice(_EDITED).partition(".")[0]

    def _entry(self, name):
        variants = self.chance.choice(["function", "method", "function, method"])
        arguments = self.chance.choice(["", ", int count=1", ", SymInt count", ", Tensor? other=None"])
        return (
            f"\n- func: {name}(Tensor self{arguments}) -> Tensor\n  variants: {variants}\n  dispatch:\n    CPU: mine\n"
        )

    def add_operator(self, text):
        name = f"{self.chance.choice(['novel', '_aaa', 'zzz'])}{self.chance.randint(1, 4)}"
        return text + self._entry(name).replace("mine", f"{name}_cpu")

    def add_overload(self, text):
        return text + self._entry(f"{self._family()}.novel").replace("self", "self, Device novel")

    def remove_an_addition(self, text):
        added = re.findall(r"\n- func: (?:novel|_aaa|zzz|\w+\.novel).*\n(?:  .*\n)*", text)
        return text.replace(self.chance.choice(added), "") if added else text

    def change_default(self, text):
        pattern = rf"(- func: {self._family()}_?(?:\.\w+)?\(.*?=)-?\d+"
        return re.sub(pattern, rf"\g<1>{self.chance.randint(0, 3)}", text)

    def add_argument(self, text):
        name = f"extra{self.chance.randint(1, 99)}"
        pattern = rf"(- func: {self._family()}_?(?:\.\w+)?\(.*?)(, Tensor\(a!\) out\)|\) ->)"
        return re.sub(pattern, rf"\1, bool {name}=False\2", text)

    def rename_kernel(self, text):
        return re.sub(rf"(?m)^(    CPU[\w, ]*: {self._family()}\w*)$", r"\1_new", text)

    def switch_method(self, text):
        pattern = rf"(- func: {self._family()}\(.*\n(?:  .*\n)*?  variants: ).*"
        return re.sub(pattern, rf"\1{self.chance.choice(['function', 'function, method'])}", text)

    def undo_all(self, text):
        return NATIVE_FUNCTIONS


def sweep(seed, edit_count, compiler, sources=tuple(SOURCES)):
    """Works in the current folder. Returns the number of edits of each kind, and of objects kept and compiled."""
    chance, counts = random.Random(seed), Counter()
    edits = Edits(chance)
    kinds = [edits.add_operator] * 3 + [edits.add_overload, edits.remove_an_addition, edits.change_default] * 2
    kinds += [edits.add_argument, edits.rename_kernel, edits.switch_method] * 2 + [edits.undo_all]
    path = make_aten(Path("aten"))
    command = (compiler, "-std=c++20", "-O2", "-Iout", "-isystem", TORCH / "include")

    def generates(text):
        write(path, text)
        return opforge("generate", "--aten", "aten", "--out", "out").status == 0

    text = NATIVE_FUNCTIONS
    assert generates(text)
    for name in sources:
        assert launch(write(Path(name), SOURCES[name]), *command).content
    for _ in range(edit_count):
        while (edited := (kind := chance.choice(kinds))(text)) == text or not generates(edited):
            pass
        text = edited
        counts[kind.__name__] += 1
        counts["kept" if launch(chance.choice(sources), *command).is_kept else "compiled"] += 1
    return counts
