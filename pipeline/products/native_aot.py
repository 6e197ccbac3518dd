"""NativeAotStubs: the stubs through which a wrapper offers its call to a kernel that was compiled ahead of time."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..base import digest
from ..base.diagnostics import Diagnostic, Place, UsageError, fail, nearest
from ..base.forms import Form, Fragment, Slot
from ..cpp.signatures import impl_signature
from ..model.aot_hooks import AotHook
from ..model.names import family_of
from ..model.operator import Family, Operator
from ..profiles.profile import DispatchKey
from .context import Context
from .product import Product
from .reads import FORMS, Project, Read

_HEADER = "NativeAotStubs.h"
_SOURCE = "NativeAotStubs.cpp"


class PlacedHook(NamedTuple):
    """A hook, and where its declaration names the operator."""

    hook: AotHook
    place: Place


class _HooksRead(Read[Sequence[PlacedHook]]):
    """Leaves the places out of the digest. Only errors show them, and errors are never cached."""

    def ingredients(self, value: Sequence[PlacedHook]) -> Iterable[digest.Ingredient]:
        return [(self.name, digest.of_text(repr([placed.hook for placed in value])))]


def _select_hooks(project: Project) -> dict[str, Sequence[PlacedHook]]:
    """Gives each family its own hooks, and the forms all of them."""
    if not project.profile.switches.native_aot:
        if project.options.names_native_aot_folder:
            message = f"torch {project.profile.version} has no native-AOT kernels"
            raise UsageError(Diagnostic(message, None, "drop the flag"))
        return {}
    if not project.files.native_aot:
        return {}
    hooks = _read_hooks(project)
    by_family: dict[str, list[PlacedHook]] = {}
    for placed in hooks:
        family = family_of(placed.hook.operator)
        if family not in project.families:
            fix = f"correct it, or build without native-AOT kernels: {project.options.style.no_native_aot_flag}"
            raise fail(f"there is no operator '{placed.hook.operator}'", placed.place, fix)
        by_family.setdefault(family, []).append(placed)
    by_family[FORMS] = hooks
    return {name: sorted(members) for name, members in by_family.items()}


def _read_hooks(project: Project) -> list[PlacedHook]:
    from ..read.aot_declarations import read_declaration

    profile = project.profile
    device_keys = [key.name for key in profile.keys.values() if key.structured]
    hooks: dict[tuple[str, str], PlacedHook] = {}
    for file in project.files.native_aot:
        hook, place = read_declaration(file.path, file.data, project.options.style.no_native_aot_flag)
        if not profile.switches.native_aot_unstructured:
            hook = hook._replace(structured=True)
        if hook.key not in device_keys:
            message = f"DISPATCH_KEY is '{hook.key}', which is no device's key"
            raise fail(message, place, nearest(hook.key, device_keys))
        if first := hooks.get((hook.operator, hook.key)):
            raise fail(f"'{hook.operator}' has a second declaration for {hook.key}", place, f"see {first.place.path}")
        hooks[hook.operator, hook.key] = PlacedHook(hook, place)
    return list(hooks.values())


#: The digest covers what was read, not the files' bytes, so an edit to a comment or to an AOT kernel renders nothing.
AOT_HOOKS = _HooksRead("AOT hooks", _select_hooks, ())


def hooked_operators(hook: AotHook, family: Family) -> list[Operator]:
    """Returns the functional operators that a hook may mean. The hook is sound if there is just one."""
    if hook.structured:
        suitable = [group.functional for group in family.groups if group.structured]
    else:
        suitable = [operator for operator in family.operators if _takes_unstructured_hook(operator)]
    return [operator for operator in suitable if _names(hook, operator)]


def _names(hook: AotHook, operator: Operator) -> bool:
    return hook.operator == operator.label or (hook.structured and hook.operator == operator.name.base)


def _takes_unstructured_hook(operator: Operator) -> bool:
    schema = operator.schema
    if operator.delegate or schema.kind != "functional" or not schema.returns:
        return False
    return all(result.type.text == "Tensor" and result.alias is None for result in schema.returns)


def _stem(hook: AotHook) -> str:
    return f"{hook.operator.replace('.', '_')}_aot"


def _appended(items: str, last: str) -> str:
    """Adds one more to a comma-separated list, which may be empty."""
    return f"{items}, {last}" if items else last


# What wrappers say.


def _find_hook(operator: Operator, key: DispatchKey, context: Context, *, structured: bool) -> AotHook | None:
    for hook, _ in context.read(AOT_HOOKS):
        if hook.key == key.name and hook.structured == structured and _names(hook, operator):
            return hook
    return None


def _offer(hook: AotHook, arguments: str) -> str:
    """Returns a condition that runs the hook's kernel, and holds if that took the call."""
    stub = f"at::native::{_stem(hook)}_stub"
    device = f"c10::DeviceType::{hook.key}"
    if hook.unconditional:
        allowed = "!at::globalContext().maskUnconditionalNativeAot()"
    else:
        allowed = "at::globalContext().allowNativeAot()"
    return f"{allowed} && {stub}.is_device_supported({device}) &&\n      {stub}({device}, {arguments})"


def unless_taken(functional: Operator, key: DispatchKey, arguments: str, context: Context) -> str:
    """Returns what precedes a structured wrapper's call of `impl` with these arguments, which is mostly nothing."""
    hook = _find_hook(functional, key, context, structured=True)
    if hook is None:
        return ""
    return f"if (!({_offer(hook, arguments)}))\n    "


def shortcut(operator: Operator, key: DispatchKey, context: Context) -> str:
    """Returns the lines before an unstructured wrapper's call of its kernel, of which there are mostly none."""
    hook = _find_hook(operator, key, context, structured=False)
    if hook is None:
        return ""
    api = context.api(operator)
    offer = _offer(hook, _appended(api.dispatcher.names, "opforge_aot_result"))
    return f"  if ({api.returns} opforge_aot_result; {offer}) {{\n    return opforge_aot_result;\n  }}\n"


# The stubs.


def _forms(context: Context) -> Iterator[Form]:
    yield context.single_file_form(_HEADER, {"native_aot_stub_declarations": Slot()})
    yield context.single_file_form(_SOURCE, {"native_aot_stub_definitions": Slot()})


def _emit(family: Family, context: Context) -> Iterator[Fragment]:
    # One stub serves every device.
    hooks = {hook.operator: hook for hook, _ in context.read(AOT_HOOKS)}
    for hook in hooks.values():
        stem = _stem(hook)
        for operator in hooked_operators(hook, family):
            parameters = _stub_parameters(hook, operator, family, context)
            declaration = f"using {stem}_fn = bool (*)({parameters});\nDECLARE_DISPATCH({stem}_fn, {stem}_stub)\n"
            definition = f"DEFINE_DISPATCH({stem}_stub);\nREGISTER_NO_CPU_DISPATCH({stem}_stub)\n"
            yield Fragment(context.single_file(_HEADER), "native_aot_stub_declarations", declaration)
            yield Fragment(context.single_file(_SOURCE), "native_aot_stub_definitions", definition)


def _stub_parameters(hook: AotHook, operator: Operator, family: Family, context: Context) -> str:
    if hook.structured:
        group = next(group for group in family.groups if group.functional is operator)
        return impl_signature(group, context.profile).defined
    api = context.api(operator)
    return _appended(api.dispatcher.defined, f"{api.returns}& aot_result")


NATIVE_AOT_STUBS = Product("native-AOT stubs", _forms, _emit, (AOT_HOOKS,))
