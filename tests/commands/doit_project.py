"""A small library and its dodo.py, for the tests of the doit tasks."""

import json
import textwrap
from pathlib import Path

from support.commands import generate, spawn
from support.files import snapshot, write

OPERATORS = """\
# XLA comes later.
- func: lab::zap(Tensor self) -> Tensor
  dispatch:
    CPU: lab::zap_cpu
    CUDA: lab::zap_cuda
- func: lab::zap_(Tensor(a!) self) -> Tensor(a!)
  dispatch:
    CPU: lab::zap_cpu_
- func: lab::mix(Tensor self) -> Tensor
  dispatch:
    CPU: lab::mix_cpu
"""
OUR_TASKS = 'globals().update(opforge.doit_tasks(ops=["ops.yaml"], out="out"))\n'
#: A task of the user's that writes our input.
MAKE = """
def task_make():
    return {"file_dep": ["source.yaml"], "targets": ["ops.yaml"], "actions": ["cp source.yaml ops.yaml"]}
"""


def write_dodo(*parts):
    write(Path("dodo.py"), "import opforge\n" + "".join(map(textwrap.dedent, parts)))


def start_project():
    """Returns the path of the library's YAML."""
    write_dodo(OUR_TASKS)
    return write(Path("ops.yaml"), OPERATORS)


def doit(*arguments, **options):
    """Runs doit, which must succeed, and returns its standard output."""
    result = spawn("doit", *arguments, **options)
    assert result.status == 0, result.out + result.err
    return result.out


def failing_doit(*arguments, **options):
    """Runs doit, which must fail without a traceback."""
    result = spawn("doit", *arguments, **options)
    assert result.status != 0, result.out
    assert "Traceback" not in result.out + result.err
    return result


def results(*arguments, **options):
    """Runs doit, and returns "success", "fail", "up-to-date" or "ignore" for each task that it came to."""
    report = json.loads(spawn("doit", "run", "--reporter", "json", *arguments, **options).out)
    return {task["name"]: task["result"] for task in report["tasks"] if task["result"]}


def statuses(*arguments, **options):
    """Returns the letter that `doit list` gives each task."""
    lines = doit("list", "--all", "--status", *arguments, **options).splitlines()
    return {line.split()[1]: line[0] for line in lines}


def assert_equals_a_cold_run(out="out", ops="ops.yaml"):
    generate("--ops", ops, "--out", "command")
    assert snapshot(out) == snapshot("command")
