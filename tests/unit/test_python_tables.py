"""The tables of PyTorch's autograd generator, which are read without running it."""

import pytest

from opforge.base.diagnostics import Failure
from opforge.syntax.input_file import InputFile
from opforge.syntax.python_tables import PythonTables


def members(source):
    return PythonTables(InputFile("tables.py", source.encode())).members("TABLE")


@pytest.mark.parametrize(
    "source",
    [
        'TABLE = ["a"]\nTABLE += ["b"]\n',
        'TABLE = {"a"}\nTABLE = {"b"}\n',
        'TABLE = {"a"}\nTABLE = TABLE | {"b"}\nTABLE_TWO = {"c"}\n',
        'TABLE = {"a": 1}\nTABLE["b"] = 2\nOTHER = (\n    TABLE.get("a")\n)\n',
    ],
)
def test_the_members_are_those_that_python_finds(source):
    namespace = {}
    exec(source, namespace)
    assert members(source) == set(namespace["TABLE"])


@pytest.mark.parametrize("change", ['del TABLE["a"]', "TABLE.clear()", 'TABLE.setdefault("b", 2)'])
def test_a_change_that_is_not_understood_is_an_error_at_its_line(change):
    with pytest.raises(Failure) as raised:
        members(f'TABLE = {{"a": 1}}\n{change}\n')
    [error] = raised.value.diagnostics
    assert (error.message, error.place.line) == ("this table is known only by running the file", 2)
