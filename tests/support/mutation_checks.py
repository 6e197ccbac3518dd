"""Runs the operators of mutation_forms.py beside their oracles, and prints what differs as JSON.

The oracle for values and versions is a torch.library.custom_op. That for what autograd refuses is ATen.
mutation_sweep.py starts this, since a process can load only one library of that namespace.
"""

import json
import random
import sys
import warnings
from collections import Counter

import torch

from support import mutation_forms
from support.mutation_calls import error_of, from_cpp, from_python, layouts_of
from support.mutation_eager import run_eager
from support.mutation_transforms import (
    COMPILED,
    FUNCTIONALIZED,
    can_compile,
    can_functionalize,
    check_generated_out,
    check_transformed,
    has_generated_out,
)


class Report:
    def __init__(self):
        self.cases = Counter()
        self.wrong = []

    def case(self, kind, operator, detail, check, *arguments):
        """`check` raises if it finds a fault."""
        self.cases[kind] += 1
        if error := error_of(check, operator, *arguments):
            self.wrong.append(f"{operator.label}, {kind}, {detail}: {' '.join(error.split())[:400]}")


def main(request):
    warnings.simplefilter("ignore")
    torch.ops.load_library(request["library"])
    target, report, compiled = request["target"], Report(), []
    for operator in mutation_forms.operators_of(target):
        if operator.name not in request["operators"]:
            continue
        for make_caller in (from_python, from_cpp) if target == "library" else (from_python,):
            run_eager(operator, make_caller, report)
        for layout in layouts_of(operator):
            if can_functionalize(operator, target):
                for transform in FUNCTIONALIZED:
                    report.case(transform, operator, layout, check_transformed, transform, layout)
            if can_compile(operator, layout):
                compiled += [(operator, transform, layout) for transform in COMPILED]
            if has_generated_out(operator) and layout not in ("absent", "read and written"):
                for transform in ("eager", *FUNCTIONALIZED):
                    report.case(
                        "generated out", operator, f"{transform}, {layout}", check_generated_out, transform, layout
                    )
    random.Random(request["seed"]).shuffle(compiled)
    for operator, transform, layout in compiled[: request["compiled"]]:
        report.case(transform, operator, layout, check_transformed, transform, layout)
    for operator, _, layout in compiled[: request["with inductor"]]:
        report.case("Inductor", operator, layout, check_transformed, "Inductor", layout)
    print(json.dumps({"cases": report.cases, "wrong": report.wrong}))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
