"""The files of an out-of-tree backend: their names and their forms."""

from __future__ import annotations

from collections.abc import Iterator

from ...base.forms import Form, Output
from ...model.backend import Backend
from ...model.backend_registrations import Served
from ...profiles.profile import Profile
from ..context import BANNER, Context, shard_of
from ..options import EmitOptions
from ..templates import Templates

SCHEMAS = "Schema"


class BackendContext(Context):
    def __init__(
        self, profile: Profile, options: EmitOptions, templates: Templates, vendor: Backend, shards: int
    ) -> None:
        super().__init__(profile, options, templates)
        self.vendor, self.shards = vendor, shards
        self.class_header = Output(vendor.header, "class")

    def is_own(self, key: str) -> bool:
        return key in (self.vendor.key, self.vendor.autograd_key)

    def register_file(self, key: str, family: str) -> Output:
        # Other backends in this folder may have a file for another key too. Few operators have kernels there.
        suffix = f"_{self.vendor.name}" if not self.is_own(key) else ""
        if self.shards > 1 and not suffix:
            suffix = f"_{shard_of(family, self.shards)}"
        return Output(f"Register{key}{suffix}.cpp", key)

    def extras(self, served: Served) -> dict[str, object]:
        """What an override of a block may read, besides the template's own values."""
        extra = dict.fromkeys(self.vendor.extra_keys) | served.listed.item.extra
        return {"backend": self.vendor, "dispatch_key": served.key, "extra": extra}

    def own_form(self, name: str, template: str, **values: object) -> Form:
        """`$` in the backend's own lines stays text, since they come as fills."""
        vendor = self.vendor
        guard = f"OPFORGE_{vendor.name.upper()}_NATIVE_FUNCTIONS_H"
        values |= {"banner": BANNER, "backend": vendor, "guard": guard, "inline": "inline " * (self.shards == 1)}
        frame = self.render(f"backend/{template}.j2", **values)
        return Form(name, {"": frame}, {"extra_headers": "\n".join(vendor.extra_headers)})


def register_form(key: str, context: BackendContext) -> Form:
    # Builds that call gen_backend_stubs expect no other header, so there each file carries the support itself.
    support = "" if context.options.drop_in else context.vendor.support_header
    form = context.own_form(key, "register.cpp", dispatch_key=key, support=support)
    return form._replace(sets={"includes": "sorted"}, key=key)


def schema_form(context: BackendContext) -> Form:
    return context.own_form(SCHEMAS, "schemas.cpp")


def forms(context: BackendContext) -> Iterator[Form]:
    vendor = context.vendor
    header = context.own_form("class", "class.h")
    yield header._replace(always=(vendor.header,), sets={"includes": "sorted", "functions": "sorted"})
    if vendor.name != vendor.key:
        frame = f'// {BANNER}\n#pragma once\n\n#include "{vendor.header}"\n'
        yield Form("alias", {"": frame}, always=(f"{vendor.key}NativeFunctions.h",))
    register = register_form(vendor.key, context)
    if context.options.drop_in:
        register = register._replace(always=(context.register_file(vendor.key, "").path,))
    else:
        yield context.own_form("support", "support.h")._replace(always=(context.vendor.support_header,))
    if context.shards > 1:
        # Compiled once, so that no shard pays for its code or its headers.
        shared = context.own_form("shared", "support.cpp", support=context.vendor.support_header)
        yield shared._replace(always=(f"Register{vendor.key}_support.cpp",))
    yield register
    if vendor.autograd_key:
        yield register_form(vendor.autograd_key, context)
