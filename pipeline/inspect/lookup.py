"""All that is known of one operator: its entry, its variants, the kernels to write and the code generated for it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..base.diagnostics import Place, Problems, fail, nearest
from ..build.records import Index
from ..build.run import Build
from ..cpp.signatures import api_of, meta_signature
from ..model.groups import signature
from ..model.names import family_of
from ..model.operator import Family, Group, Operator
from ..products.api.kernels import declarations, meta_name
from ..products.backend.kernels import to_write
from ..profiles.profile import NON_FUNCTIONAL, load_profile
from ..read.family import read_family
from ..targets.backend import BackendTarget
from ..targets.tables import TableTarget
from ..targets.target import FamilySource


class Location(NamedTuple):
    what: str
    path: str
    line: int


class Variant(NamedTuple):
    kind: str
    name: str
    place: Place
    generated: bool


class KeyKernel(NamedTuple):
    key: str
    #: The kernel's name, or how the operator is served without one.
    kernel: str
    #: The functions that the user defines.
    signatures: list[str]
    registered: Location | None


class Facts(NamedTuple):
    name: str
    schema: str
    place: Place
    generated: bool
    tags: list[str]
    functions: list[str]
    variants: list[Variant]
    kernels: list[KeyKernel]
    #: The rest of its generated code.
    code: list[Location]


def split_name(asked: str) -> tuple[str, str]:
    """The namespace, if any, and `base.overload`, from a name as a schema or Python spells it."""
    name = asked.partition("(")[0].strip().removesuffix(".default")
    if name.startswith("torch.ops."):
        name = name.removeprefix("torch.ops.").replace(".", "::", 1)
    namespace, _, label = name.rpartition("::")
    return namespace, label


def look_up(build: Build, asked: str) -> list[Facts]:
    """A name with no overload, where no operator has just that name, stands for all its overloads."""
    index = build.index()
    namespace, label = split_name(asked)
    found, names = [], [entry.name.rpartition(":")[2] for source in index.sources.values() for entry in source.entries]
    for target in build.parse():
        source = next((s for s in index.sources.values() if s.target is target and s.name == family_of(label)), None)
        if isinstance(target, BackendTarget):
            source = target.source(family_of(label))
            names += [entry.name for entries in target.aten.values() for entry in entries]
        if source is None or (family := _family(source)) is None:
            continue
        names += [operator.label for operator in family.operators]
        operators = [operator for operator in family.operators if namespace in ("", operator.namespace)]
        chosen = [o for o in operators if o.label == label] or [o for o in operators if o.name.base == label]
        found += [_Lookup(index, source, family, operator).facts() for operator in chosen]
    if not found:
        fix = "leave the namespace out" if label in names else nearest(label, names, "these inputs do not define it")
        raise fail(f"unknown operator '{asked}'", None, fix)
    return found


def _family(source: FamilySource) -> Family | None:
    if isinstance(target := source.target, TableTarget):
        # With the kernels of devices that this build leaves out.
        return read_family(source.name, source.entries, target.rules._replace(ignored_keys=frozenset()), Problems())
    return target.analyse(source, Problems())


class _Lookup:
    def __init__(self, index: Index, source: FamilySource, family: Family, operator: Operator) -> None:
        self.index, self.source, self.family, self.operator = index, source, family, operator
        self.group: Group | None = next((group for group in family.groups if operator in group.operators), None)
        self.code = list(self._code())

    def facts(self) -> Facts:
        operator, target = self.operator, self.source.target
        kernels, functions = [], []
        if isinstance(target, TableTarget):
            kernels = list(self._table_kernels(target))
            functions = list(self._functions(target))
        elif isinstance(target, BackendTarget):
            kernels = list(self._backend_kernels(target))
        shown = {kernel.registered for kernel in kernels}
        return Facts(
            f"{operator.namespace}::{operator.label}",
            f"{operator.namespace}::{operator.schema}",
            operator.place,
            operator.generated,
            sorted(operator.tags),
            functions,
            [Variant(kind, o.label, o.place, o.generated) for kind, o in self._variants()],
            kernels,
            [location for location in self.code if location not in shown],
        )

    def _functions(self, target: TableTarget) -> Iterator[str]:
        operator, api = self.operator, api_of(self.operator, target.rules.profile)
        for overload in api.overloads:
            if operator.is_function or target.library:
                yield f"{api.returns} {target.context.namespace}::{overload.name}({overload.signature.declared})"
            if operator.is_method and not target.library:
                yield f"{api.returns} at::Tensor::{overload.name}({api.method(overload)[0].declared}) const"

    def _variants(self) -> Iterator[tuple[str, Operator]]:
        profile, operator = load_profile(self.index.inputs.version), self.operator
        found: dict[Operator, str] = {
            other: other.schema.kind
            for other in self.family.operators
            if signature(other, profile) == signature(operator, profile)
        }
        for views in self.family.views:
            roles = {views.view: "view", views.copy: "copy", views.inplace: "inplace view"}
            if operator in roles:
                found.update((other, role) for other, role in roles.items() if other)
        return ((kind, other) for other, kind in found.items())

    def _registration(self, key: str) -> Location | None:
        return next((location for location in self.code if location.what == key), None)

    def _table_kernels(self, target: TableTarget) -> Iterator[KeyKernel]:
        group = self.group if self.group and self.group.structured else None
        meta = []
        if group:
            head, struct = meta_signature(group, target.rules.profile), f"at::meta::{meta_name(group)}"
            returns = "void" if head.returns == "void" else f"{struct}::{head.returns}"
            meta = [f"{returns} {struct}::meta({head.defined})"]
        kernels = {}
        for key, backend in self.family.indices.items():
            for one in declarations(self.family, backend, target.context):
                if one.operator is self.operator or (group and one.group is group):
                    name = one.kernel.name + " (structured)" * bool(one.group) + " (generated)" * one.kernel.generated
                    if key in target.rules.ignored_keys:
                        name += f" (only with --{backend.key.flag})"
                    kernels[key] = (name, [] if one.kernel.generated else [one.signature.head(one.symbol)])
        if group:
            kernels.setdefault("Meta", ("the meta function, which every structured kernel runs first", meta))
            if group.out is not self.operator:
                kernels[NON_FUNCTIONAL] = (f"calls {group.out.label} (generated)", [])
        keys = [key for key in target.rules.profile.keys if key in kernels]
        return (KeyKernel(key, *kernels[key], self._registration(key)) for key in keys)

    def _backend_kernels(self, target: BackendTarget) -> Iterator[KeyKernel]:
        operator, profile, vendor = self.operator, target.rules.profile, target.vendor
        served = [one for one in target.serve(self.source, Problems()).served if _same(one.operator, operator)]
        for one in served:
            name = f"derived from its {one.how.replace('meta', 'out')} variant" if one.is_derived else one.kernel.name
            outer = one.kernel.namespace.rpartition("::")[0]
            heads = [function.signature.head(f"{outer}::{function.name}") for function in to_write([one], profile)]
            yield KeyKernel(one.key, name, heads, self._registration(one.key))
        if vendor and not served:
            name = operator.name.base + "_out" * bool(operator.schema.outs)
            head = api_of(operator, profile).positional(False).head(f"{vendor.scope}::{name}")
            yield KeyKernel(vendor.key, "not listed; under 'supported' it would need", [head], None)

    def _code(self) -> Iterator[Location]:
        """Each file is searched as this build would write it."""
        record, operator = self.index.records.get(self.source.key), self.operator
        outputs = [self.index.plan.outputs[path] for path in record.paths] if record else []
        label, flat = re.escape(operator.label), re.escape(operator.name.flat)
        patterns = {
            "": rf'm\.impl\("(?:\w+::)?{label}"',
            "schema": rf'm\.def\("(?:\w+::)?{label}\(',
            "dispatcher entry": rf"^struct (?:\w+ )?{flat} \{{",
            "API function": rf"^// \w+::{label}\(",
        }
        for output in outputs:
            is_header = output.path.endswith(".h")
            if is_header and not output.form.exclusive:
                continue
            self.index.load([output])
            text = output.content().decode()
            for what, pattern in patterns.items():
                if is_header == (what not in ("", "schema")) and (found := re.search(pattern, text, re.M)):
                    block = re.findall(r"TORCH_LIBRARY_IMPL\(\w+, (\w+)", text[: found.start()])
                    path = os.path.join(self.index.inputs.settings.out, output.path)
                    line = text.count("\n", 0, found.start()) + 1
                    yield Location(what or (block[-1] if block else output.form.key), path, line)


def _same(one: Operator, other: Operator) -> bool:
    return (one.namespace, one.label) == (other.namespace, other.label)
