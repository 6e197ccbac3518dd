"""The kernels that a backend's items give their operators: on which keys, and under which C++ names."""

from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

from ..base.diagnostics import Problems
from ..model.backend import LAYOUTS, Item, Listed
from ..model.derived_variants import is_strided
from ..model.names import cpp_namespace_of
from ..model.operator import Family, Group, Kernel, Operator, default_kernel_name
from ..model.registration import Route
from ..products.context import Context
from ..profiles.backend_facts import backend_facts
from ..profiles.profile import COMPOSITES
from ..read.dispatch_table import WITHOUT_HEADERS

_ROUTES_WITHOUT_KERNELS = {"tocpu": Route.TO_CPU, "unsupported": Route.UNSUPPORTED}


class ListedKernel(NamedTuple):
    """What an item gives its operator on one key."""

    listed: Listed
    key: str
    route: Route
    kernel: Kernel | None


class _Obstacle(NamedTuple):
    """Why an operator cannot have a structured kernel, and what to do instead."""

    reason: str
    fix: str = "write a plain kernel"


class KernelChooser:
    """Knows one family, and reports the kernels that its items cannot have."""

    def __init__(
        self,
        aten: Family,
        groups: Mapping[Operator, Group],
        context: Context,
        with_formulas: Container[Operator],
        problems: Problems,
    ) -> None:
        self._aten = aten
        self._groups = groups
        self._backend = context.backend
        self._has_headers = bool(context.options.header_names)
        self._with_formulas = with_formulas
        self._problems = problems

    def kernels_of(self, listed: Listed) -> Iterator[ListedKernel]:
        backend, item = self._backend, listed.item
        list_key = backend.autograd_key if listed.in_autograd else listed.layout + backend.key
        if item.section in _ROUTES_WITHOUT_KERNELS:
            yield ListedKernel(listed, list_key, _ROUTES_WITHOUT_KERNELS[item.section], None)
            return
        if (item.structured or item.torch_meta) and not self._check_structured(listed, list_key):
            return
        for key in self._keys_of(listed, list_key):
            if key == backend.autograd_key and key != list_key and key not in item.dispatch:
                # The autograd key reuses the kernel that the list gives the backend's key.
                yield ListedKernel(listed, key, Route.KERNEL, self._plain_kernel(listed, list_key, listed.operator))
            elif key != list_key:
                yield ListedKernel(listed, key, Route.KERNEL, self._plain_kernel(listed, key, listed.operator))
            elif item.reuse:
                yield from self._reused(listed, key)
            elif item.structured:
                yield ListedKernel(listed, key, Route.STRUCTURED, self._structured_kernel(listed, key))
            elif item.torch_meta:
                kernel = self._plain_kernel(listed, key, self._groups[listed.operator].out)
                yield ListedKernel(listed, key, Route.META_THEN_KERNEL, kernel)
            else:
                yield ListedKernel(listed, key, Route.KERNEL, self._plain_kernel(listed, key, listed.operator))

    def shared_kernels(self) -> Iterator[ListedKernel]:
        """Yields the kernels for `reuse_shared`. One that serves both CPU and CUDA needs to know no device."""
        for section in self._backend.reuse_shared:
            layout = LAYOUTS[section]
            for operator in self._aten.operators:
                on_cpu, on_cuda = (self._aten.kernel(operator, layout + device) for device in ("CPU", "CUDA"))
                if on_cpu and on_cuda and on_cpu.qualified_name == on_cuda.qualified_name:
                    item = Item(section, "", operator.label, operator.place, device_guard=False, device_check=False)
                    key = layout + self._backend.key
                    yield ListedKernel(Listed(operator, item), key, Route.KERNEL, on_cpu._replace(reused=True))

    def _keys_of(self, listed: Listed, list_key: str) -> list[str]:
        backend, item = self._backend, listed.item
        keys = [list_key]
        if item.custom:
            # Inference mode skips the autograd key, and a custom operator has nothing else to fall back on.
            keys.insert(0, backend.key)
        if any(key in COMPOSITES for key in item.dispatch) or (item.custom and item.custom.delegate):
            # A kernel for a Composite key replaces the one on the backend's key, and so does a structured kernel.
            keys = [key for key in keys if key != backend.key]
        if backend.key in keys and self._is_also_on_autograd(listed):
            keys.append(backend.autograd_key)
        return list(dict.fromkeys([*keys, *item.dispatch]))

    def _is_also_on_autograd(self, listed: Listed) -> bool:
        item, operator = listed.item, listed.operator
        if item.also_autograd and (item.structured or item.torch_meta or item.reuse or not self._backend.autograd_key):
            message = "'also_autograd' needs a plain kernel of your own, and a backend that has an autograd key"
            self._problems.error(message, item.options["also_autograd"], "remove it")
            return False
        if item.also_autograd is not None:
            return item.also_autograd
        if item.structured or item.reuse or operator in self._with_formulas:
            return False
        is_composite = operator.implicit and operator.label not in backend_facts().composites_with_derivative
        return self._backend.composites_on_autograd and is_composite and not item.custom

    def _named_kernel(self, listed: Listed, key: str, named_after: Operator) -> Kernel:
        """Returns the kernel that the item's `dispatch:` names for the key, or else the default one."""
        backend, item = self._backend, listed.item
        namespace = item.kernel_namespace or backend.kernel_namespace or backend.scope
        given = item.dispatch.get(key)
        if given is None:
            suffix = f"_{item.section}" if listed.layout else ""
            return Kernel(default_kernel_name(named_after.schema) + suffix, namespace, item.place)
        outer, _, name = given.text.rpartition("::")
        if not given.text.startswith("::"):
            return Kernel(name, outer or namespace, given.place)
        if not self._has_headers:
            message, fix = WITHOUT_HEADERS
            self._problems.error(message, given.place, fix)
        return Kernel(name, outer, given.place, existing=True)

    def _structured_kernel(self, listed: Listed, key: str) -> Kernel:
        kernel = self._named_kernel(listed, key, named_after=self._groups[listed.operator].out)
        if kernel.existing:
            message = "a structured kernel is a struct that opforge declares, and cannot be an existing function"
            self._problems.error(message, kernel.place, "remove the leading '::'")
        return kernel._replace(name=kernel.name.removeprefix("structured_"), structured=True, existing=False)

    def _plain_kernel(self, listed: Listed, key: str, operator: Operator) -> Kernel:
        kernel = self._named_kernel(listed, key, named_after=operator)
        if listed.symint and not kernel.symint and not kernel.existing:
            kernel = kernel._replace(name=f"{kernel.name}_symint")
        if kernel.symint and not operator.schema.has_symint:
            message = (
                f"'_symint' in the kernel '{kernel.name}' asks for SymInt arguments, and '{operator.label}' has none"
            )
            self._problems.error(message, kernel.place, "rename the kernel")
        elif kernel.existing and listed.item.torch_meta:
            self._problems.error(
                "'torch_meta' cannot call an existing function", kernel.place, "remove the leading '::'"
            )
        elif kernel.namespace == cpp_namespace_of(operator.namespace) and not (kernel.existing or operator.external):
            message = f"the functions that call '{operator.label}' are in '{kernel.namespace}', so its kernel cannot be"
            self._problems.error(message, kernel.place, f"use a namespace such as {kernel.namespace}::kernels")
        return kernel

    def _reused(self, listed: Listed, key: str) -> Iterator[ListedKernel]:
        operator, item = listed.operator, listed.item
        group = self._groups.get(operator)
        of_group = self._aten.kernel(group.out, item.reuse) if group and group.structured else None
        if key in item.dispatch:
            message = f"'reuse' gives '{operator.label}' its {key} kernel, and 'dispatch' does too"
            self._problems.error(message, item.options["reuse"], "keep one of the two")
        elif of_group and of_group.structured and is_strided(key):
            yield ListedKernel(listed, key, Route.STRUCTURED, of_group._replace(reused=True))
        elif (kernel := self._aten.kernel(operator, item.reuse)) and not kernel.structured:
            yield ListedKernel(listed, key, Route.KERNEL, kernel._replace(reused=True))
        else:
            keys = [name for name in self._aten.indices if self._aten.kernel(operator, name)]
            fix = f"it has kernels for {', '.join(keys)}" if keys else "write a kernel of your own"
            message = f"torch has no {item.reuse} kernel for '{operator.label}' that could serve {key}"
            self._problems.error(message, item.options["reuse"], fix)

    def _check_structured(self, listed: Listed, key: str) -> bool:
        """Returns whether a meta function can run before the operator's kernel, and otherwise reports why not."""
        obstacle = _obstacle_to_structured(listed, self._groups.get(listed.operator), key)
        if obstacle is None:
            return True
        options = listed.item.options
        spellings = ("structured", "define_meta", "ext_structured_meta", "torch_meta")
        option = next(name for name in spellings if name in options)
        message = f"'{listed.operator.label}' cannot have a structured kernel: {obstacle.reason}"
        self._problems.error(message, options[option], obstacle.fix)
        return False


def _obstacle_to_structured(listed: Listed, group: Group | None, key: str) -> _Obstacle | None:
    if listed.in_autograd:
        return _Obstacle("it is under 'autograd'", "move it to 'supported'")
    if not is_strided(key):
        return _Obstacle(f"the outputs of a {key} kernel cannot be made from sizes and strides")
    if group is None:
        return _Obstacle("it lacks a functional or an out variant")
    if group.structured:
        return None
    schema = group.out.schema
    writes_single_outs = all(argument.type.text == "Tensor" and argument in schema.outs for argument in schema.written)
    if group.functional.schema.options or not writes_single_outs:
        return _Obstacle("it takes tensor options, or writes to more than single out tensors")
    if not listed.item.define_meta:
        reason = "it is not structured in torch, so there is no meta function"
        return _Obstacle(reason, "remove this" if listed.item.torch_meta else "add 'define_meta: true', and write one")
    return None
