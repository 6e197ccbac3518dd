"""Reads the files for `--backend`: one for each backend, and perhaps a supplement that adds to it."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..base.diagnostics import Failure, Place, Problems
from ..model.backend import Backend
from ..read.backend_file import CUSTOM, LAZY_FIELDS, WITH_SCHEMAS, BackendFile, read_backend_file
from ..read.backend_items import UNUSED_FIELDS, is_for_templates, name_in, option_places
from ..read.dialects import dialect_of_file, dialect_of_supplement
from ..syntax import nodes
from ..syntax.entries import Entry
from ..syntax.yaml_loader import load
from .target import Setup


class SplitBackend(NamedTuple):
    """A backend's file, with its items split off but not yet read."""

    #: The name of its target: the backend's key, or the file's path if the key cannot be trusted or is taken.
    name: str
    #: None for a file that asks for nothing.
    backend: Backend | None
    #: Where it names its backend.
    place: Place
    lists: Mapping[str, Sequence[Entry]]


def read_backends(setup: Setup, problems: Problems) -> list[SplitBackend]:
    """Returns each backend, even one whose mistakes it has added to `problems`."""
    roots: dict[str, nodes.Node] = {}
    supplements: dict[str, nodes.Mapping] = {}
    backends = []
    for file in setup.project.files.backends:
        try:
            root = load(file.path, file.text())
        except Failure as failure:
            problems.extend(failure.diagnostics)
            backends.append(SplitBackend(file.path, None, Place(file.path), {}))
            continue
        dialect = dialect_of_supplement(root)
        if dialect is None or not isinstance(root, nodes.Mapping):
            roots[file.path] = root
        elif (first := supplements.setdefault(dialect.backend_name, root)) is not root:
            message = f"two files add to the backend '{dialect.backend_name}'"
            problems.error(message, root.place, "give only one of them", (first.place, "the other is here"))
    has_broken_files = bool(backends)
    backends += [_read(path, root, supplements, setup, problems) for path, root in roots.items()]
    for name, supplement in supplements.items():
        if not has_broken_files:
            message = f"this file adds to the backend '{name}', and no other file says 'backend: {name}'"
            problems.error(message, supplement.place, "give that file to --backend too")
    return backends


def _read(
    path: str, root: nodes.Node, supplements: dict[str, nodes.Mapping], setup: Setup, problems: Problems
) -> SplitBackend:
    """Takes the backend's supplement out of `supplements`."""
    mistakes = Problems()
    try:
        contents = _contents(root, supplements, setup, mistakes)
    except Failure as failure:
        mistakes.extend(failure.diagnostics)
        contents = None
    problems.extend(mistakes)
    if contents is None:
        return SplitBackend(path, None, Place(path), {})
    lists: dict[str, list[Entry]] = {}
    for section, node in contents.items:
        lists.setdefault(section, []).append(Entry.of(node, name_in(node)))
    backend = contents.backend
    namespaces = {entry.namespace or backend.custom_namespace for name in CUSTOM for entry in lists.get(name, ())}
    backend = backend._replace(custom_namespaces=tuple(sorted(filter(str.isidentifier, namespaces - {"aten"}))))
    _warn_of_unread_fields(contents, setup, problems)
    return SplitBackend(path if mistakes.errors else backend.key, backend, contents.place, lists)


def _contents(
    root: nodes.Node, supplements: dict[str, nodes.Mapping], setup: Setup, problems: Problems
) -> BackendFile | None:
    profile = setup.project.profile
    if not isinstance(root, nodes.Mapping):
        return read_backend_file(root, profile, problems)
    dialect = dialect_of_file(root)
    plain, quirks = dialect.translate(root, supplements.pop(dialect.backend_name, None), profile.version, problems)
    if not setup.project.options.style.allows_own_files:
        quirks = quirks._replace(templates="")
    contents = read_backend_file(plain, profile, problems)
    return contents and contents._replace(backend=contents.backend._replace(quirks=quirks))


def _warn_of_unread_fields(contents: BackendFile, setup: Setup, problems: Problems) -> None:
    """Warns once of each field that is accepted, and that changes nothing."""
    backend = contents.backend
    for_templates = dict(contents.passed_on)
    unused = {field: for_templates.pop(field) for field in LAZY_FIELDS if field in for_templates}
    for section, node in contents.items:
        for field, place in option_places(node).items():
            if is_for_templates(field, section, backend):
                for_templates.setdefault(field, place)
            elif field in UNUSED_FIELDS and section in WITH_SCHEMAS:
                unused.setdefault(field, place)
    # gen_backend_stubs passes over these too, so its drop-in says nothing of them.
    if not setup.project.options.style.extends_backends:
        unused.clear()
    for field, place in unused.items():
        reason = "only the generator of lazy tensors reads it" if field in LAZY_FIELDS else "it is for ATen's bindings"
        problems.warning(f"'{field}' has no effect here: {reason}", place)
    if not for_templates:
        return
    text = "\n".join(setup.templates.for_dialect(backend.quirks.templates).override_texts())
    for field, place in for_templates.items():
        if not re.search(rf"\b{re.escape(field)}\b", text):
            fix = "read it in a template under --templates, or remove it"
            problems.warning(f"'{field}' has no effect: it is for templates, and none of them mentions it", place, fix)
