"""Writing and editing a test's input files, and reading its output folders."""

import os
import textwrap


def write(path, text):
    """Writes the text, dedented, making the folders that it needs. Returns the path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    return path


def edit(path, old, new):
    """Replaces the first occurrence of `old`, which the file must hold."""
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def snapshot(out):
    """Maps each path under `out` to the file's bytes, or to None for a folder. Leaves out opforge's own state."""
    contents = {}
    for folder, subfolders, names in os.walk(out):
        if ".opforge" in subfolders:
            subfolders.remove(".opforge")
        prefix = "" if folder == os.fspath(out) else os.path.relpath(folder, out) + "/"
        for name in subfolders:
            contents[prefix + name] = None
        for name in names:
            with open(os.path.join(folder, name), "rb") as file:
                contents[prefix + name] = file.read()
    return contents
