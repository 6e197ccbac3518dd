"""The forms in which editors and tools save one YAML text."""

import textwrap
from pathlib import Path

import yaml

from support.commands import generate
from support.files import snapshot, write

#: Each of these turns text into bytes.
ENCODINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be-unmarked": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
}
#: Each of these turns text into other text with the same meaning.
LAYOUTS = {
    "indented": lambda text: textwrap.indent(text, "  "),
    "markers": lambda text: f"%YAML 1.1\n---\n{text}...\n",
    "no-last-newline": str.rstrip,
    "trailing-blanks": lambda text: text.replace("\n", " \n"),
    "dumped": lambda text: yaml.safe_dump(yaml.safe_load(text), width=40),
    "flow": lambda text: yaml.safe_dump(yaml.safe_load(text), default_flow_style=True),
}


def generated_files(*options):
    """Generates into out/, and returns its snapshot."""
    generate(*options, "--out", "out")
    return snapshot("out")


def assert_every_form_gives_the_same_output(option, text):
    path = write(Path("dossier é/my file.yaml").resolve(), text)
    clean = generated_files(option, path)
    for name, encode in ENCODINGS.items():
        path.write_bytes(encode(text))
        assert generated_files(option, path) == clean, name
    for name, lay_out in LAYOUTS.items():
        path.write_bytes(lay_out(text).encode())
        assert generated_files(option, path) == clean, name
