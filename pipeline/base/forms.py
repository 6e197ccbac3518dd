"""All that emitters and the linker share: pieces of text, and the forms of the files that they go into."""

from __future__ import annotations

from typing import NamedTuple

USERS = "file:"


class Output(NamedTuple):
    #: Relative to the output folder, or `@name/...` for a folder that `Settings.folders` names.
    path: str
    form: str


class Fragment(NamedTuple):
    """Whole lines for one slot of one file. A file takes them in order of family name, then of emission."""

    output: Output
    slot: str
    text: str


class Claim(NamedTuple):
    """A C++ name that no other family may define. `operator` is the label of the one that wants it."""

    name: str
    operator: str


class Form(NamedTuple):
    """One kind of output."""

    name: str
    #: The frame under "", and frames to nest in its slots. Each is our own text, or `file:Name` for the user's.
    frames: dict[str, str]
    #: The text that each slot starts with. A user's frame may name only these slots and nested ones.
    fills: dict[str, str] = {}  # noqa: RUF012
    #: Slots that are sets of lines: "sorted", or "macro" for the body of a #define.
    sets: dict[str, str] = {}  # noqa: RUF012
    #: Paths that exist even if no family adds to them.
    always: tuple[str, ...] = ()
    #: Each such file is one family's alone, so a second one is a clash.
    exclusive: bool = False
    #: The dispatch key that such files register for, which is also their doit task.
    key: str = ""
    #: torchgen's `--generate` step that writes them. Default: "headers" for `.h` files, else "sources".
    step: str = ""
    #: The prefix of the CMake list that names them; "-" for none.
    listing: str = ""


Emitted = Fragment | Claim | Form
