"""torch's groups of functional, in-place and out operators, as torchgen finds them."""

from torchgen.gen import get_grouped_native_functions, parse_native_yaml
from torchgen.model import NativeFunctionsGroup

from support.installed_torch import ATEN


def groups():
    native = ATEN / "native"
    functions = parse_native_yaml(str(native / "native_functions.yaml"), str(native / "tags.yaml")).native_functions
    return [group for group in get_grouped_native_functions(functions) if isinstance(group, NativeFunctionsGroup)]
