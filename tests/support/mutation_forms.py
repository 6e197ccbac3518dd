"""Every form of mutation as an operator, with every kind of kernel: the schemas, their YAML and their C++.

All the operators compute the same. Each mutated input `t` in turn becomes `2 * t + x`, and the n-th out becomes
`(n + 3) * x`. So the order shows in the result wherever arguments overlap.
"""

import json
import re
from typing import NamedTuple

NAMESPACE = "sweep"


class Form(NamedTuple):
    """A schema, whose name is left out. It reads `x`, and mutates `self`, `a`, `b` and the outs."""

    name: str
    schema: str
    #: The variants that `autogen` can add, where `{}` stands for the name.
    autogen: str = ""
    can_be_structured: bool = False


FORMS = (
    Form("in_place", "_(Tensor(a!) self, Tensor x) -> Tensor(a!)", "{0}, {0}.out", can_be_structured=True),
    Form("in_place_and_mutable", "_(Tensor(a!) self, Tensor(b!) b, Tensor x) -> Tensor(a!)", "{0}, {0}.out"),
    Form("in_place_list", "_(Tensor(a!)[] self, Tensor x) -> ()", "{0}, {0}.out"),
    Form("in_place_without_result", "_(Tensor(a!) self, Tensor x) -> ()", "{0}, {0}.out"),
    Form("first_returned", "_(Tensor(a!) a, Tensor x) -> Tensor(a!)", "{0}_functional"),
    Form("underscore", "_(Tensor x, Tensor(a!) a) -> ()", "{0}_functional"),
    Form("self", "(Tensor(a!) self, Tensor x) -> ()"),
    Form("one", "(Tensor x, Tensor(a!) a) -> ()", "{0}_functional"),
    Form("two", "(Tensor x, Tensor(a!) a, Tensor(b!) b) -> ()", "{0}_functional"),
    Form("unnamed_sets", "(Tensor! a, Tensor! b, Tensor x) -> ()", "{0}_functional"),
    Form("result", "(Tensor x, Tensor(a!) a, Tensor(b!) b) -> Tensor", "{0}_functional, {0}.out"),
    Form("optional", "(Tensor x, Tensor(a!)? a, Tensor(b!)? b) -> ()", "{0}_functional"),
    Form("list", "(Tensor x, Tensor(a!)[] a) -> ()", "{0}_functional"),
    Form("view_result", "(Tensor(c) x, Tensor(a!) a) -> Tensor(c)"),
    Form("into", ".out(Tensor x, *, Tensor(a!) out) -> Tensor(a!)", can_be_structured=True),
    Form(
        "into_two",
        ".out(Tensor x, *, Tensor(a!) out0, Tensor(b!) out1) -> (Tensor(a!), Tensor(b!))",
        can_be_structured=True,
    ),
    Form("into_without_result", ".out(Tensor x, *, Tensor(a!) out) -> ()"),
    Form("into_list", ".out(Tensor x, *, Tensor(a!)[] out) -> ()"),
    Form("into_and_mutable", ".out(Tensor x, Tensor(a!) a, *, Tensor(b!) out) -> Tensor(b!)"),
    Form("into_after_mutable", ".out(Tensor(a!) a, Tensor x, *, Tensor(b!) out) -> Tensor(b!)"),
)


class Kind(NamedTuple):
    """How an operator's kernel is written and registered."""

    name: str
    keys: str
    #: It writes through pointers. Otherwise it calls ATen's operators.
    uses_pointers: bool = True

    @property
    def takes_autograd_key(self):
        return self.keys.startswith(("AutogradCPU", "CompositeImplicitAutograd"))

    @property
    def can_be_traced(self):
        """torch.compile runs a kernel on one of these keys with tensors that have no data."""
        return not self.uses_pointers or not (self.takes_autograd_key or self.keys.startswith("Composite"))


KINDS = (
    Kind("pointers", "CPU"),
    Kind("operators", "CPU", uses_pointers=False),
    Kind("explicit", "CompositeExplicitAutograd"),
    Kind("implicit_pointers", "CompositeImplicitAutograd"),
    Kind("implicit_operators", "CompositeImplicitAutograd", uses_pointers=False),
    Kind("autograd", "AutogradCPU, CPU"),
    Kind("autogen", "CPU"),
    Kind("structured", "CPU"),
)


class Parameter(NamedTuple):
    name: str
    #: "" for a single tensor, "?" or "[]".
    shape: str
    writes: bool
    is_out: bool

    @property
    def cpp_type(self):
        single = "at::Tensor&" if self.writes else "const at::Tensor&"
        return {"": single, "?": "const std::optional<at::Tensor>&", "[]": "at::TensorList"}[self.shape]


class Operator(NamedTuple):
    form: Form
    kind: Kind

    @property
    def name(self):
        return f"{self.form.name}_{self.kind.name}"

    @property
    def schema(self):
        return self.name + self.form.schema

    @property
    def label(self):
        return self.schema.partition("(")[0]

    @property
    def parameters(self):
        arguments = self.form.schema.partition(" -> ")[0]
        found = re.findall(r"Tensor(\(\w!?\)|!)?(\?|\[\])? (\w+)", arguments)
        return [Parameter(name, shape, "!" in alias, name.startswith("out")) for alias, shape, name in found]

    @property
    def returned(self):
        """The names of the arguments that it returns, or else "new" or "view"."""
        returns = self.form.schema.partition(" -> ")[2]
        if "!" in returns:
            return [parameter.name for parameter in self.parameters if parameter.is_out] or [self.parameters[0].name]
        return {"()": [], "Tensor": ["new"], "Tensor(c)": ["view"]}[returns]

    @property
    def kernel(self):
        return f"kernel_{self.name}"


def operators_of(target):
    """Returns every operator that the target, "library" or "backend", can have."""
    operators = []
    for form in FORMS:
        for kind in KINDS:
            if kind.name == "autogen" and not (form.autogen and target == "library"):
                continue
            if kind.name == "structured" and not (form.can_be_structured and target == "library"):
                continue
            operators.append(Operator(form, kind))
    return operators


# YAML.


def library_yaml(operators):
    return "".join(f"- {json.dumps(entry)}\n" for operator in operators for entry in _entries(operator))


def _entries(operator):
    kernel, name = f"{NAMESPACE}::{operator.kernel}", f"{NAMESPACE}::{operator.name}"
    entry = {"func": f"{NAMESPACE}::{operator.schema}", "dispatch": {operator.kind.keys: kernel}}
    if operator.kind.name == "autogen":
        return [entry | {"autogen": operator.form.autogen.format(operator.name)}]
    if operator.kind.name != "structured":
        return [entry]
    delegate = {"structured_delegate": f"{operator.name}.out"}
    if operator.returned == ["self"]:
        out = f"{name}.out(Tensor self, Tensor x, *, Tensor(a!) out) -> Tensor(a!)"
        return [
            {"func": entry["func"]} | delegate,
            {"func": f"{name}(Tensor self, Tensor x) -> Tensor"} | delegate,
            entry | {"func": out, "structured": True},
        ]
    results = ", ".join("Tensor" for _ in operator.returned)
    return [entry | {"structured": True}, {"func": f"{name}(Tensor x) -> ({results})"} | delegate]


def backend_yaml(operators):
    """The kernels are called on CPU, so that the backend needs no device."""
    custom = [{"func": each.schema, "dispatch": _backend_kernels(each)} for each in operators]
    items = "".join(f"  - {json.dumps(item)}\n" for item in custom)
    head = f"backend: PrivateUse1\ncpp_namespace: {NAMESPACE}\nclass_name: Kernels\ncustom_namespace: {NAMESPACE}\n"
    return f"{head}custom:\n{items}"


def _backend_kernels(operator):
    """A backend's operator has a kernel on the backend's own key, unless it has a composite one."""
    keys = operator.kind.keys
    return {keys if keys.startswith("Composite") else f"{keys}, PrivateUse1": operator.kernel}


# C++.

_ARITHMETIC = """
#include <ATen/core/Tensor.h>
#include <torch/library.h>

namespace {

using Tensors = std::vector<at::Tensor>;

void add(Tensors& all, const at::Tensor& one) { all.push_back(one); }
void add(Tensors& all, const std::optional<at::Tensor>& one) { if (one) all.push_back(*one); }
void add(Tensors& all, at::TensorList many) { all.insert(all.end(), many.begin(), many.end()); }
void add(Tensors& all, const std::tuple<at::Tensor&, at::Tensor&>& two) { all = {std::get<0>(two), std::get<1>(two)}; }

template <typename... T>
Tensors flat(const T&... values) {
  Tensors all;
  (add(all, values), ...);
  return all;
}

// to = own * from + other * x, with everything read before anything is written.
void mix(
    bool uses_pointers, const at::Tensor& to, float own, const at::Tensor& from, float other, const at::Tensor& x) {
  if (!uses_pointers) {
    to.copy_(from.mul(own).add(x, other));
    return;
  }
  std::vector<float> values;
  for (int64_t i = 0; i < x.numel(); ++i) {
    values.push_back(own * from.data_ptr<float>()[i * from.stride(0)] + other * x.data_ptr<float>()[i * x.stride(0)]);
  }
  for (int64_t i = 0; i < x.numel(); ++i) {
    to.data_ptr<float>()[i * to.stride(0)] = values[i];
  }
}

void compute(bool uses_pointers, const at::Tensor& x, const Tensors& mutated, const Tensors& outs) {
  for (const at::Tensor& tensor : mutated) {
    mix(uses_pointers, tensor, 2, tensor, 1, x);
  }
  for (size_t n = 0; n < outs.size(); ++n) {
    mix(uses_pointers, outs[n], 0, x, n + 3, x);
  }
}

} // namespace
"""


def kernels_cpp(operators, target):
    if target == "backend":
        header, scope = '"PrivateUse1NativeFunctions.h"', f"{NAMESPACE}::Kernels"
    else:
        header, scope = f"<{NAMESPACE}/NativeFunctions.h>", f"{NAMESPACE}::native"
    text = f"#include {header}\n{_ARITHMETIC}"
    for operator in operators:
        text += _structured_kernel(operator) if operator.kind.name == "structured" else _kernel(operator, scope)
    if target == "library":
        text += _callers(operators)
    return text


def _kernel(operator, scope):
    parameters, returned = operator.parameters, operator.returned
    mutated = ", ".join(each.name for each in parameters if each.writes and not each.is_out)
    outs = ", ".join(each.name for each in parameters if each.is_out)
    prologue = ""
    if len(returned) == 2:
        returns, result = "std::tuple<at::Tensor&, at::Tensor&>", "{out0, out1}"
    elif returned in (["new"], ["view"]):
        returns, result = "at::Tensor", "result"
        prologue = f"const auto result = {'x.mul(5)' if returned == ['new'] else 'x.slice(0, 1)'};"
    else:
        returns, result = ("at::Tensor&", returned[0]) if returned else ("void", "")
    declared = ", ".join(f"{each.cpp_type} {each.name}" for each in parameters)
    return f"""
{returns} {scope}::{operator.kernel}({declared}) {{
  {prologue}
  compute({int(operator.kind.uses_pointers)}, x, flat({mutated}), flat({outs}));
  return {result};
}}
"""


def _structured_kernel(operator):
    if operator.returned == ["self"]:
        inputs, outs, body = ["self", "x"], ["out"], "mix(true, out, 2, self, 1, x)"
    else:
        inputs, outs = ["x"], operator.returned
        body = f"compute(true, x, flat(), flat({', '.join(outs)}))"
    shapes = " ".join(f"set_output_raw_strided({n}, x.sizes(), {{}}, x.options());" for n in range(len(outs)))
    meta_parameters = ", ".join(f"const at::Tensor& {name}" for name in inputs)
    parameters = ", ".join(f"const at::Tensor& {name}" for name in inputs + outs)
    return f"""
namespace at::meta {{ TORCH_META_FUNC({operator.name})({meta_parameters}) {{ {shapes} }} }}
namespace {NAMESPACE}::native {{ TORCH_IMPL_FUNC({operator.kernel})({parameters}) {{ {body}; }} }}
"""


def _callers(operators):
    """Returns the operator `from_cpp`, which calls the C++ entry of the operator that it is told to."""
    branches = ""
    for operator in operators:
        tensors, arguments = iter("ab"), []
        for parameter in operator.parameters:
            if not parameter.writes:
                arguments.append("x")
            else:
                arguments.append("{a, b}" if parameter.shape == "[]" else next(tensors))
        call = f"{NAMESPACE}::_ops::{operator.label.replace('.', '_')}::call({', '.join(arguments)})"
        statement = f"return flat({call});" if operator.returned else f"{call};"
        branches += f'    if (name == "{operator.name}") {statement}\n'
    return f"""
#include <{NAMESPACE}/Operators.h>

TORCH_LIBRARY_FRAGMENT({NAMESPACE}, m) {{
  m.def("from_cpp", [](std::string name, at::Tensor x, at::Tensor a, at::Tensor b) -> Tensors {{
{branches}    return {{}};
  }});
}}
"""
