"""The projects of edited_projects.py with derivatives files, and the random edits that can be made to formulas."""

import re
from functools import cache

from support.edited_projects import OWN_NAME, Aten, Backend, Libraries
from support.installed_torch import AUTOGRAD

#: What may follow an entry's name. Each saves other things, and the last two are mistakes.
FORMULAS = (
    "  self: grad * {number}\n",
    "  self: grad * self * {number}\n  result: auto_element_wise\n",
    "  self: grad * result\n  result: self_t * result * {number}\n",
    "  self: grad.reshape_symint(self.sym_sizes())\n  result: auto_linear\n",
    "  self: helper{number}(grad, self.scalar_type())\n",
    "  self: non_differentiable\n",
    "  output_differentiability: [False]\n",
    "  dispatch:\n    Default:\n      self: grad\n    {key}:\n      self: grad * self\n",
    "  self: grad * ({number}\n",
    "  slef: grad\n",
)
#: Torch's own operators that may get a formula. `_foreach_neg` takes that of `neg`.
TORCH_OPERATORS = ("neg", "cos", "relu", "t", "view")


class WithFormulas:
    """Keeps a derivatives file whose entries follow the schemas of their operators, and go when those do."""

    FORMULA_EDITS = (*["set_formula"] * 6, "remove_formula", "move_formula", "add_stray_formula")
    PATH = "derivatives.yaml"
    #: A key that may have formulas of its own.
    KEY = "AutogradCUDA"

    def __init__(self, rng):
        #: The operator's name and the formulas of each entry, in the file's order.
        self.formulas = []
        super().__init__(rng)
        self.set_formula()

    def state(self):
        return super().state(), list(self.formulas)

    def restore(self, state):
        super().restore(state[0])
        self.formulas = list(state[1])

    def files(self):
        files = super().files()
        schemas = self._schemas(files)
        entries = [f"- name: {schemas.get(name, name)}\n{lines}" for name, lines in self.formulas if name in schemas]
        strays = [f"- name: {name}\n{lines}" for name, lines in self.formulas if "(" in name]
        return files | {self.PATH: "".join(entries + strays) or "[]\n"}

    def _schemas(self, files):
        """Returns the schema of each operator that may have formulas, by its name."""
        found = re.findall(r"func: (([\w:.]+)\(.*)", "".join(filter(None, files.values())))
        return {name: schema for schema, name in found if OWN_NAME.search(name) or name in TORCH_OPERATORS}

    def _lines(self):
        weights = [4] * (len(FORMULAS) - 2) + [1, 1]
        return self.rng.choices(FORMULAS, weights)[0].format(number=self.rng.randrange(5), key=self.KEY)

    def set_formula(self):
        if names := sorted(self._schemas(super().files())):
            name = self.rng.choice(names)
            self.formulas = list((dict(self.formulas) | {name: self._lines()}).items())

    def remove_formula(self):
        if self.formulas:
            del self.formulas[self.rng.randrange(len(self.formulas))]

    def move_formula(self):
        """The order of the entries numbers the nodes."""
        self.rng.shuffle(self.formulas)

    def add_stray_formula(self):
        self.formulas.append((f"{self._new_name()}(Tensor self) -> Tensor", self._lines()))


@cache
def generator_file(path):
    return (AUTOGRAD / path).read_text(encoding="utf-8")


class AtenWithFormulas(WithFormulas, Aten):
    """Its checkout has formulas, and may have its own tables and frames in place of the wheel's."""

    EDITS = (*Aten.EDITS, *WithFormulas.FORMULA_EDITS * 2, "edit_table", "edit_autograd_frame")
    OPTIONS = Aten.OPTIONS | {
        "autograd": [("--autograd",), ("--autograd", "--shards", "2"), ("--autograd", "--headers", "helpers.h"), ()]
    }
    PATH = "tools/autograd/derivatives.yaml"

    def __init__(self, rng):
        super().__init__(rng)
        self.texts["helpers.h"] = ""

    def edit_table(self):
        table = self.rng.choice(["GRADIENT_IMPLEMENTED_FOR_COMPLEX", "DONT_REQUIRE_DERIVATIVE"])
        added = f'{table}.add("{self._new_name()}")\n'
        edited = self.rng.choice([None, generator_file("gen_variable_type.py") + added])
        self.texts["tools/autograd/gen_variable_type.py"] = edited

    def edit_autograd_frame(self):
        path = f"templates/{self.rng.choice(['VariableType.cpp', 'Functions.h', 'TraceType.cpp'])}"
        edited = f"// {self.rng.randrange(100)}\n{generator_file(path)}"
        self.texts[f"tools/autograd/{path}"] = self.rng.choice([None, edited])


class LibrariesWithFormulas(WithFormulas, Libraries):
    EDITS = (*Libraries.EDITS, *WithFormulas.FORMULA_EDITS * 2)
    OPTIONS = Libraries.OPTIONS | {"formulas": [("--derivatives", WithFormulas.PATH)] * 3 + [()]}


class BackendWithFormulas(WithFormulas, Backend):
    EDITS = (*Backend.EDITS, *WithFormulas.FORMULA_EDITS * 2)
    OPTIONS = Backend.OPTIONS | {"formulas": [("--derivatives", WithFormulas.PATH)] * 3 + [()]}
    KEY = "AutogradPrivateUse1"


PROJECTS_WITH_FORMULAS = {
    "aten-formulas": AtenWithFormulas,
    "library-formulas": LibrariesWithFormulas,
    "backend-formulas": BackendWithFormulas,
}
