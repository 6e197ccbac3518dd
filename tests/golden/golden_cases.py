"""Runs the cases of cases.toml, and turns the output of each into the text that is checked in under expected/.

Run as a script, as bin/update-golden does, it rewrites those files.
"""

import contextlib
import difflib
import functools
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path

from opforge.cli import main

HERE = Path(__file__).resolve().parent
INPUTS = HERE / "inputs"
EXPECTED = HERE / "expected"
CASES = tomllib.loads((HERE / "cases.toml").read_text(encoding="utf-8"))

#: A passage of at least this many lines is written out once, and referred to wherever it appears again.
LONG_PASSAGE = 20


def expected_path(name):
    return EXPECTED / f"{name}.txt"


def setting(name, key, default):
    """Returns a setting of a case. A case that lacks it takes that of its base."""
    case = CASES[name]
    if key in case:
        return case[key]
    if "base" in case:
        return setting(case["base"], key, default)
    return default


def command_line(name):
    return [*setting(name, "command", "").split(), "--torch-version", setting(name, "torch", "2.13")]


def make_checkout(folder, operators):
    """Lays our own operators, tags, frames and shim lists out as a PyTorch checkout has them."""
    aten = folder / "aten/src/ATen"
    copy(INPUTS / "aten" / operators, aten / "native/native_functions.yaml")
    copy(INPUTS / "aten/tags.yaml", aten / "native/tags.yaml")
    copy(INPUTS / "aten/fallback_ops.py", folder / "torchgen/aoti/fallback_ops.py")
    unpack(INPUTS / "aten/frames.txt", aten / "templates")
    unpack(INPUTS / "aten/autograd.txt", folder / "tools/autograd")


def unpack(bundle, folder):
    """Writes each file of a text in which a line `==> NAME <==` starts one."""
    _introduction, *parts = re.split(r"^==> (\S+) <==\n", bundle.read_text(encoding="utf-8"), flags=re.MULTILINE)
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def copy(source, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, destination)


def run_in_this_process(arguments):
    messages = io.StringIO()
    with contextlib.redirect_stdout(messages), contextlib.redirect_stderr(messages):
        status = main(arguments)
    return status, messages.getvalue()


def run_with_our_aten_installed(arguments, folder):
    """backend-stubs always reads the ATen of the installed torchgen, so a package that holds ours goes before it."""
    shutil.copytree(folder / "aten/src/ATen", folder / "torchgen/packaged/ATen")
    (folder / "torchgen/__init__.py").touch()
    environment = os.environ | {"PYTHONPATH": str(folder)}
    command = [sys.executable, "-m", "opforge", *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    return done.returncode, done.stderr


@functools.cache
def generated_files(name):
    """Runs a case with an empty cache, and returns the text of each file that it writes under out/."""
    with tempfile.TemporaryDirectory() as temporary, contextlib.chdir(temporary):
        folder = Path(temporary)
        shutil.copytree(INPUTS, folder / "inputs")
        if operators := setting(name, "operators", None):
            make_checkout(folder, operators)
        for declaration in setting(name, "native_aot", []):
            copy(INPUTS / f"aten/native_aot/{declaration}.py", folder / f"torch/_native/ops/{declaration}/aot.py")
        # With a configuration of its own, the run sees neither the user's cache nor a configuration further up.
        Path("opforge.toml").write_text('cache = "cache"\nout = "out"\njobs = 1\n', encoding="utf-8")

        arguments = command_line(name)
        if arguments[0] == "backend-stubs":
            status, messages = run_with_our_aten_installed(arguments, folder)
        else:
            status, messages = run_in_this_process(arguments)
        assert status == 0, f"the case {name} failed:\n{messages}"

        files = {}
        for path in Path("out").rglob("*"):
            if path.is_file() and ".opforge" not in path.parts:
                files[path.relative_to("out").as_posix()] = path.read_bytes().decode()
        return compared_files(name, dict(sorted(files.items())))


def compared_files(name, files):
    """Returns those of the files that a case is about, which are all of them unless it has the setting `only`."""
    patterns = setting(name, "only", ["*"])
    return {path: text for path, text in files.items() if any(fnmatchcase(path, pattern) for pattern in patterns)}


def lines_of(text):
    """Splits a file into lines. A missing line break at the end becomes a line that says so."""
    *lines, rest = text.split("\n")
    if rest:
        lines += [rest, "[no line break at the end]"]
    return lines


class Passages:
    """The long passages of the files seen so far. They keep the support code from being repeated in every case."""

    def __init__(self):
        self.first_places = {}

    def add(self, label, lines):
        for start in range(len(lines) - LONG_PASSAGE + 1):
            opening = tuple(lines[start : start + LONG_PASSAGE])
            self.first_places.setdefault(opening, (label, lines, start))

    def shorten(self, lines):
        """Returns the lines, with a reference in place of each long passage that was seen before."""
        shortened = []
        position = 0
        while position < len(lines):
            place = self.first_places.get(tuple(lines[position : position + LONG_PASSAGE]))
            if place is None:
                shortened.append(lines[position])
                position += 1
                continue
            label, earlier, start = place
            length = 0
            for ours, theirs in zip(lines[position:], earlier[start:], strict=False):
                if ours != theirs:
                    break
                length += 1
            shortened.append(f"[lines {start + 1} to {start + length} of {label}]")
            position += length
        return shortened


def bases_of(name):
    """Returns the base of a case, the base of that, and so on, with the most distant one first."""
    base = CASES[name].get("base")
    return [*bases_of(base), base] if base else []


def describe_file(path, lines, base_text, passages):
    """Returns a file in full or as a diff from the base's, whichever is shorter."""
    whole = [f"==> {path} <==", *passages.shorten(lines)]
    if base_text is None:
        return whole
    _old_name, _new_name, *hunks = difflib.unified_diff(lines_of(base_text), lines, n=1, lineterm="")
    changes = [f"==> {path} (changes) <==", *hunks]
    return min(whole, changes, key=lambda choice: len("".join(choice)))


def golden_text(name):
    """Returns what the expected file of a case must hold. It leaves out the files that equal the base's."""
    case = CASES[name]
    text = [f"# {case['about']}", f"# opforge {' '.join(command_line(name))}"]
    if patterns := setting(name, "only", None):
        text.append(f"# Only these files are compared: {' '.join(patterns)}")
    base_files = {}
    if "base" in case:
        text.append(f"# Only what differs from {case['base']}.txt is shown.")
        base_files = compared_files(name, generated_files(case["base"]))

    passages = Passages()
    for base in bases_of(name):
        for path, content in generated_files(base).items():
            passages.add(f"{path} in the case {base}", lines_of(content))

    files = generated_files(name)
    if absent := [path for path in base_files if path not in files]:
        text += ["", "==> not written <==", *absent]
    for path, content in files.items():
        if content != base_files.get(path):
            lines = lines_of(content)
            text += ["", *describe_file(path, lines, base_files.get(path), passages)]
            passages.add(path, lines)
    return "\n".join(text) + "\n"


def files_without_a_case():
    wanted = [expected_path(name) for name in CASES]
    return sorted(path for path in EXPECTED.iterdir() if path not in wanted)


def update():
    # Every case runs before anything is written, so that a failing one leaves the expected files as they were.
    texts = {expected_path(name): golden_text(name).encode() for name in CASES}
    for path, text in texts.items():
        if not path.exists() or path.read_bytes() != text:
            path.write_bytes(text)
            print(f"wrote {path.name}")
    for path in files_without_a_case():
        path.unlink()
        print(f"removed {path.name}")
    print(f"{len(texts)} cases are up to date in {EXPECTED}")


if __name__ == "__main__":
    update()
