"""Reads a `dispatch:` table, which names a kernel for each dispatch key."""

from ..base.diagnostics import Place, Problems, nearest
from ..model import reserved_names
from ..model.names import is_cpp_name
from ..model.operator import DEFAULT_KERNEL_NAMESPACE, Kernel
from ..profiles.profile import Profile
from ..syntax.nodes import Mapping, Node, Scalar, as_text, describe
from .custom_fields import CUSTOM_FIELDS
from .entry_fields import FIELDS

#: The error and its fix for an existing kernel in a run that has no `--headers`.
WITHOUT_HEADERS = ("nothing declares this kernel, whose name starts with '::'", "name its header in --headers")


def read_dispatch(node: Node, profile: Profile, problems: Problems) -> dict[str, Scalar]:
    """Returns the text that the table gives for each key. One line may have several keys: `CPU, CUDA: kernel`."""
    if not isinstance(node, Mapping):
        problems.error(f"'dispatch' must be a mapping, but is {describe(node)}", node.place, "write 'Key: kernel'")
        return {}
    kernel_names: dict[str, Scalar] = {}
    key_places: dict[str, Place] = {}
    for left, right in node.pairs:
        keys = as_text(left, "a dispatch key", problems)
        if keys and (keys.text in FIELDS or keys.text in CUSTOM_FIELDS):
            problems.error(f"the field '{keys.text}' stands inside 'dispatch'", keys.place, "indent it as 'func' is")
            continue
        kernel_name = as_text(right, "a kernel's name", problems)
        if keys is None:
            continue
        # A string of nothing but commas is reported as one unknown key.
        for key in keys.split() or [keys]:
            if key.text not in profile.keys:
                problems.error(f"unknown dispatch key {describe(key)}", key.place, _fix_for_key(key.text, profile))
            elif key.text in key_places:
                first = (key_places[key.text], "its first kernel is here")
                problems.error(f"the dispatch key '{key.text}' has two kernels", key.place, "keep one of them", first)
            elif kernel_name:
                key_places[key.text] = key.place
                kernel_names[key.text] = kernel_name
    return kernel_names


def _fix_for_key(text: str, profile: Profile) -> str:
    if " " in text and all(word in profile.keys for word in text.split()):
        return "put a comma between the keys"
    return nearest(text, profile.keys, "a key is a string such as CPU, CUDA or CompositeExplicitAutograd")


def read_kernels(node: Node, profile: Profile, problems: Problems) -> dict[str, Kernel]:
    """Returns the kernel for each key in the table of an entry. The keys of one line share a kernel, and its error."""
    by_line: dict[Scalar, Kernel | None] = {}
    kernels = {}
    for key, name in read_dispatch(node, profile, problems).items():
        if name not in by_line:
            by_line[name] = _read_kernel(name, problems)
        if kernel := by_line[name]:
            kernels[key] = kernel
    return kernels


def _read_kernel(qualified_name: Scalar, problems: Problems) -> Kernel | None:
    """Reads `a::b::kernel` as `a::b::native::kernel`, a bare name as one in `at::native`, and `::a::f` as it is."""
    fix = "a kernel's name is a string such as my_kernel or my_namespace::my_kernel"
    if not check_kernel_name(qualified_name, fix, problems):
        return None
    outer, _, name = qualified_name.text.rpartition("::")
    if qualified_name.text.startswith("::"):
        return Kernel(name, outer, qualified_name.place, existing=True)
    namespace = f"{outer}::native" if outer else DEFAULT_KERNEL_NAMESPACE
    return Kernel(name, namespace, qualified_name.place)


def check_kernel_name(qualified_name: Scalar, fix_for_syntax: str, problems: Problems) -> bool:
    """Returns whether generated C++ can name this kernel, and reports it if not."""
    text, place = qualified_name.text, qualified_name.place
    if not all(is_cpp_name(part) for part in text.removeprefix("::").split("::")):
        problems.error(f"the kernel {describe(qualified_name)} is not a C++ identifier", place, fix_for_syntax)
        return False
    if text.startswith("::"):
        return True  # The user's own header declares it.
    outer, _, name = text.rpartition("::")
    if outer and (reason := reserved_names.against_namespace(outer)):
        problems.error(f"the namespace '{outer}' {reason}", place, "rename it")
        return False
    if reason := reserved_names.against_function(name):
        problems.error(f"the name '{name}' {reason}", place, "rename it")
        return False
    return True
