"""The entry points, such as `at::cpu::add`, that the user's code calls in a build of ATen's keys.

Lean copies leave these to the wheel, which saves 8% of their time. But the wheel's entry points call the wheel's
kernels, and not those that the user has defined. So the few that the user's objects refer to get a source of their own.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from ..base.forms import Fragment, Role
from . import overlay
from .generated import Section
from .job import CompileJob, TranslationUnit
from .spec import LibrarySpec
from .wheel import RegistrationName


def write_called_entry_points(job: CompileJob, spec: LibrarySpec, callers: Iterable[Path]) -> Iterator[TranslationUnit]:
    """Yields a source for each key of which the objects or archives in `callers` need entry points."""
    if spec.difference is None:
        return
    contents = b"".join(path.read_bytes() for path in callers)
    lean_sources = {unit.source for unit in job.translation_units if unit.substitute}
    in_lean_copies = set().union(*spec.difference.changed.values())
    for key in spec.keys:
        names = _functions_named_in(contents, key.lower())
        shards = [each for each in spec.code.sources if each.form.key == key and job.out / each.path in lean_sources]
        if names and shards:
            whole = spec.code.section_of_families(shards, [name for shard in shards for name in shard.units])
            section = _defining_only(names, whole, in_lean_copies)
            if section.fragments_by_unit:
                yield TranslationUnit(overlay.write_excerpt(f"EntryPoints{key}.cpp", [section], spec.code))


def _functions_named_in(contents: bytes, namespace: str) -> set[str]:
    """A mangled name gives each of its parts with its length: `at::cpu::add` starts with `_ZN2at3cpu3add`."""
    symbols = re.findall(rb"_ZN2at%d%s(\d+)(\w+)" % (len(namespace), namespace.encode()), contents)
    return {rest[: int(length)].decode() for length, rest in symbols}


def _defining_only(names: Collection[str], section: Section, in_lean_copies: Collection[RegistrationName]) -> Section:
    """Returns the families that have such entry points, with their wrappers and without their registrations."""

    def is_called(fragment: Fragment) -> bool:
        if fragment.fact is None or fragment.fact.role is not Role.ENTRY_POINT:
            return False
        is_defined = (section.key, fragment.fact.label) in in_lean_copies
        return not is_defined and any(f" {name}(" in fragment.text for name in names)

    def is_kept(fragment: Fragment) -> bool:
        return fragment.fact is None or fragment.fact.role is Role.WRAPPER or is_called(fragment)

    families = {
        unit: fragments for unit, fragments in section.fragments_by_unit.items() if any(map(is_called, fragments))
    }
    return section._replace(fragments_by_unit={unit: list(filter(is_kept, each)) for unit, each in families.items()})
