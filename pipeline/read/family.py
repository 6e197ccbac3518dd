"""Takes the entries of one family through the three stages that make its model.

| Stage            | Gives                                 | Reports                                               |
|------------------|---------------------------------------|-------------------------------------------------------|
| `parse_entries`  | each operator with its kernels        | bad YAML, unknown fields, bad schemas                 |
| `group_variants` | groups, views and generated variants  | variants that disagree or are missing                 |
| `index_kernels`  | a backend index for each dispatch key | ufuncs and copies of views that lack a kernel         |

Each stage returns None after an error. None of them changes its input, so a result may be handed on more than once.
"""

from collections.abc import Iterable

from ..base.diagnostics import Failure, Problems
from ..model.grouping import Grouped, check_incomplete_family, group_variants
from ..model.indexing import index_kernels
from ..model.names import likely_label
from ..model.operator import Declared, Family
from ..syntax.entries import Entry
from .entry import Rules, read_entry

__all__ = ["Declared", "Grouped", "group_variants", "index_kernels", "parse_entries", "read_family"]


def read_family(name: str, entries: Iterable[Entry], rules: Rules, problems: Problems) -> Family | None:
    """Parses, groups and indexes one family. Returns None if there is an error."""
    declared = parse_entries(entries, rules, problems)
    if declared is None:
        return None
    grouped = group_variants(name, declared, rules.profile, problems)
    if grouped is None:
        return None
    return index_kernels(grouped, rules.profile, problems)


def parse_entries(entries: Iterable[Entry], rules: Rules, problems: Problems) -> list[Declared] | None:
    """Reads each entry on its own. Returns None if any of them has an error. Raises NotPlain."""
    declared = []
    unread = []
    for entry in entries:
        if item := _parse_entry(entry, rules, problems):
            declared.append(item)
        else:
            unread.append(likely_label(entry.name))
    if unread:
        # This family will not be grouped, and one run should still show as many of its mistakes as it can.
        check_incomplete_family([item.operator for item in declared], unread, problems)
        return None
    return declared


def _parse_entry(entry: Entry, rules: Rules, problems: Problems) -> Declared | None:
    try:
        node = entry.node()
    except Failure as failure:
        problems.extend(failure.diagnostics)
        return None
    return read_entry(node, rules, problems)
