"""The target of ATen: PyTorch's own operators, from its native_functions.yaml."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..base.diagnostics import Diagnostic, Place, Problems, UsageError, nearest
from ..model.aot_hooks import AotHook
from ..model.operator import Family
from ..model.registration import IndexedFamily
from ..products.api.methods import TENSOR_METHODS
from ..products.api.redispatch import REDISPATCH
from ..products.context import Context
from ..products.declarations import DECLARATIONS_YAML
from ..products.functionalize.aten import FUNCTIONALIZATION
from ..products.functionalize.view_metas import VIEW_METAS
from ..products.layout import aten_layout
from ..products.native_aot import AOT_HOOKS, NATIVE_AOT_STUBS, hooked_operators
from ..products.options import EmitOptions
from ..products.product import Product
from ..products.reads import Project
from ..products.tables import OPERATOR_TABLES, TAG_ENUM
from ..products.ufuncs import UFUNCS
from ..products.vmap import VMAP
from ..profiles.profile import COMPOSITES, DispatchKey, Profile
from ..read.entry import Rules
from ..syntax.entries import Entry
from ..syntax.input_file import InputFile
from .dispatch_tables import COMMON_PRODUCTS, DispatchTableTarget, GroupedFamily
from .families import by_family
from .target import Setup

_NAME = "ATen"


def _choose_products(project: Project) -> list[Product]:
    products = [
        *COMMON_PRODUCTS,
        TENSOR_METHODS,
        REDISPATCH,
        OPERATOR_TABLES,
        TAG_ENUM,
        DECLARATIONS_YAML,
        FUNCTIONALIZATION,
        VIEW_METAS,
        VMAP,
        UFUNCS,
    ]
    if project.files.shim_lists is not None:
        from ..products.aoti.shims import AOTI_SHIMS

        products.append(AOTI_SHIMS)
    if project.profile.switches.native_aot:
        products.append(NATIVE_AOT_STUBS)
    if project.options.autograd:
        from ..products.autograd.aten import ATEN_AUTOGRAD, ATEN_TRACKING
        from ..products.autograd.factories import FACTORIES
        from ..products.autograd.tracing import TRACING

        products += [ATEN_AUTOGRAD, ATEN_TRACKING, TRACING, FACTORIES]
    return products


class AtenTarget(DispatchTableTarget):
    """Generates what torchgen does, in the user's own frames."""

    def __init__(self, entries: Iterable[Entry], formulas: Sequence[Entry] | None, setup: Setup) -> None:
        """`formulas` is None if the run reads none."""
        self._setup = setup
        project = setup.project._replace(families=by_family(entries), formulas=formulas or ())
        profile, options = project.profile, project.options
        _check_key_options(options, profile)
        ignored_keys = frozenset(key.name for key in profile.keys.values() if _lacks_flag(key, options))
        rules = Rules(profile, frozenset(project.tags), ignored_keys)
        context = Context(profile, options, aten_layout(options), setup.templates)
        products = _choose_products(project)
        salt_ingredients = setup.salt_ingredients(_NAME, products)
        differentiation = None
        if formulas is not None:
            from .derivatives import Differentiation, dispatch_table_scope

            differentiation = Differentiation(formulas, dispatch_table_scope(profile, self._labels, is_aten=True))
        super().__init__(_NAME, project, rules, context, products, salt_ingredients, [AOT_HOOKS], differentiation)
        self._add_forms_unit()
        self._add_family_units(self.families)

    def with_inputs(
        self, entries: Iterable[Entry], formulas: Sequence[Entry] | None, tables: Mapping[str, InputFile]
    ) -> "AtenTarget":
        """Returns a target for other operators, formulas and autograd tables. It has no shims, which name operators."""
        project = self._setup.project
        project = project._replace(files=project.files._replace(autograd_tables=tables, shim_lists=None))
        return AtenTarget(entries, formulas, self._setup._replace(project=project))

    def index(self, grouped: GroupedFamily, problems: Problems) -> IndexedFamily | None:
        errors_before = problems.errors
        family = super().index(grouped, problems)
        if family is None:
            return None
        for hook, place in grouped.unit.read(AOT_HOOKS):
            _check_hook(hook, place, family, problems)
        return family if problems.errors == errors_before else None


def _check_hook(hook: AotHook, place: Place, family: Family, problems: Problems) -> None:
    """Reports a native-AOT declaration that does not mean exactly one operator."""
    operators = hooked_operators(hook, family)
    if len(operators) == 1:
        return
    if operators:
        fix = f"choose from {', '.join(operator.label for operator in operators)}"
        problems.error(f"'{hook.operator}' names several structured operators", place, fix)
    elif hook.structured:
        problems.error(f"'{hook.operator}' is not the functional variant of a structured operator", place)
    else:
        needed = "an unstructured functional operator that returns new tensors"
        problems.error(f"with STRUCTURED = False, '{hook.operator}' must be {needed}", place)


def _lacks_flag(key: DispatchKey, options: EmitOptions) -> bool:
    """Whether the key needs a flag such as `--mps`, which was not given."""
    return bool(key.flag) and key.flag not in options.devices


def _check_key_options(options: EmitOptions, profile: Profile) -> None:
    """Raises UsageError for the mistakes in the options that name dispatch keys."""
    mistakes = [
        *_unknown_keys(options.only_keys, "--backend-whitelist", profile),
        *_unknown_keys(options.static_dispatch, "--static-dispatch-backend", profile),
    ]
    for name in options.static_dispatch:
        if name not in profile.keys:
            continue
        if fix := _fix_for_missing_kernels(profile.keys[name], options):
            message = f"static dispatch to {name} needs its kernels, and they are not generated"
            mistakes.append(Diagnostic(message, None, fix))
    if mistakes:
        raise UsageError(*mistakes)


def _unknown_keys(names: Iterable[str], flag: str, profile: Profile) -> Iterator[Diagnostic]:
    for name in names:
        if name not in profile.keys:
            yield Diagnostic(f"unknown dispatch key '{name}' in {flag}", None, nearest(name, profile.keys))


def _fix_for_missing_kernels(key: DispatchKey, options: EmitOptions) -> str | None:
    """Returns how to get the key's kernels generated, or None if they are."""
    if not key.built_in:
        return "choose a key that ATen has a Register file for, such as CPU"
    if _lacks_flag(key, options):
        return f"add --{key.flag}"
    if options.only_keys and key.name not in (*options.only_keys, *COMPOSITES):
        return f"add {key.name} to --backend-whitelist"
    return None
