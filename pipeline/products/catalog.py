"""The emitters that run for ATen and for a library. To add an output, add its module here."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Protocol

from ..base.forms import Emitted, Form
from ..model.operator import Family
from . import backend_select, composites, declarations, native_aot, schemas, tables, ufuncs, vmap
from .aoti import shims
from .api import functions, kernels, operators
from .context import Context
from .functionalize import aten, library, view_metas
from .register import key_files


class Emitter(Protocol):
    def forms(self, context: Context) -> Iterable[Form]:
        """The kinds of file that it writes."""

    def emit(self, family: Family, context: Context) -> Iterable[Emitted]:
        """What one family gives to them."""


_BOTH: list[Emitter] = [operators, functions, kernels, key_files, schemas, backend_select, composites]
LIBRARY: list[Emitter] = [*_BOTH, library]
ATEN: list[Emitter] = [*_BOTH, tables, declarations, aten, view_metas, vmap, ufuncs, shims, native_aot]
