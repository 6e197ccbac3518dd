"""A record: all the text that one unit gives to all outputs. It is to the linker what an object file is to ld.

The head is small, and is all that planning needs. It has six lines, with tabs between their items:

    the digest of the body
    the paths of the outputs
    for each output, its share: the digest of the unit's piece of it, a space, and the name of its form
    the C++ names that the unit claims
    for each claim, the operator that makes it, a space, and the return type of a kernel that may be shared
    the forms that the unit declares and its warnings (see declarations.py), or nothing

The body is read only to write a file. It holds one piece for each output and then the facts, all joined by the byte
0xFF. A piece is `slot 0xFE text 0xFE slot ...`, with each slot once; UTF-8 has neither of the two bytes. The facts
have a line for each fragment with one. Its items have tabs between them: the output's path, the slot, where the
fragment starts and ends in the slot's text, its role, and its operator's namespace and label. For a wrapper, its
parameter types, result types and flags follow; for a shim or a registration, any other fields as JSON. One JSON list of
all facts would add a twentieth to a cold run.

No record holds the path of an input, a line number or a time, so it serves any checkout.
"""

import json
from collections.abc import Container, Iterator, Sequence
from io import StringIO
from typing import NamedTuple

from ..base import digest
from ..base.diagnostics import Diagnostic
from ..base.forms import (
    Claim,
    Fact,
    Form,
    Fragment,
    Output,
    Role,
    WrapperFacts,
)
from ..syntax.entries import Entry
from .declarations import encode_declarations

_BETWEEN_PIECES = b"\xff"
_WITHIN_PIECE = b"\xfe"


class Contents(NamedTuple):
    """What a record holds, before it is encoded."""

    #: For each output, the text of each slot.
    pieces: dict[Output, dict[str, StringIO]]
    #: The fragments that have a fact, each with where its text starts in that of its slot.
    marked: list[tuple[Fragment, int]]
    #: The first claim of each C++ name and return type.
    claims: dict[tuple[str, str], Claim]
    forms: list[Form]


def encode(contents: Contents, warnings: Sequence[Diagnostic], entries: Sequence[Entry]) -> tuple[bytes, bytes]:
    """Returns the head and the body of a record. The warnings' places are kept relative to the unit's `entries`."""
    pieces, shares = [], []
    for output, slots in contents.pieces.items():
        parts: list[bytes] = []
        for slot, text in slots.items():
            parts += (slot.encode(), text.getvalue().encode())
        piece = _WITHIN_PIECE.join(parts)
        pieces.append(piece)
        shares.append(f"{digest.of_bytes(piece)} {output.form}")
    facts = "\n".join([_encode_mark(fragment, start) for fragment, start in contents.marked])
    body = _BETWEEN_PIECES.join([*pieces, facts.encode()])
    lines = [
        digest.of_bytes(body),
        "\t".join([output.path for output in contents.pieces]),
        "\t".join(shares),
        "\t".join([claim.name for claim in contents.claims.values()]),
        "\t".join([f"{claim.label} {claim.returns}" for claim in contents.claims.values()]),
        encode_declarations(contents.forms, warnings, entries),
    ]
    return "\n".join(lines).encode(), body


def slots_of(piece: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yields each slot that a piece fills, with its text."""
    rest = piece
    while rest:
        slot, _, rest = rest.partition(_WITHIN_PIECE)
        text, _, rest = rest.partition(_WITHIN_PIECE)
        yield slot, text


def form_of(share: str) -> str:
    return share.partition(" ")[2]


class Record:
    """A record whose head is at hand. Its body is attached only when a file needs it."""

    def __init__(self, head: bytes, body: bytes | None = None) -> None:
        """Raises ValueError if the head is malformed."""
        # The lines stay text until they are asked for. A run needs each once, and lists take far more memory.
        lines = head.decode().split("\n")
        self.body_digest, self._paths, self._shares, self._claimed, self._claimants, declarations = lines
        #: The forms and warnings, still encoded. Most records have none, and then this is empty.
        self.declarations = declarations
        self.body = body

    @property
    def head(self) -> bytes:
        lines = (self.body_digest, self._paths, self._shares, self._claimed, self._claimants, self.declarations)
        return "\n".join(lines).encode()

    def shares(self) -> dict[str, str]:
        """Returns the unit's share of each output, by path. Equal shares mean equal text in equal slots."""
        return dict(zip(_items(self._paths), _items(self._shares), strict=False))

    def claims(self) -> list[Claim]:
        pairs = zip(_items(self._claimed), _items(self._claimants), strict=False)
        return [Claim(name, *claimant.split(" ", 1)) for name, claimant in pairs]

    def pieces(self, wanted: Container[str]) -> Iterator[tuple[str, bytes]]:
        """Yields each wanted path that the unit adds to, with its piece, which `slots_of` takes apart."""
        assert self.body is not None
        # `bytes.split` looks at one byte at a time, which would add a tenth to a run on a restored cache.
        start = 0
        for path in _items(self._paths):
            end = self.body.find(_BETWEEN_PIECES, start)
            if path in wanted:
                yield path, self.body[start:end]
            start = end + 1

    def fragments(self, output: Output) -> Iterator[Fragment]:
        """Yields the unit's fragments of an output with their facts. Neighbours without a fact come as one."""
        assert self.body is not None
        lines = self.body.rpartition(_BETWEEN_PIECES)[2].decode().split("\n")
        [(_, piece)] = self.pieces(wanted=[output.path])
        for encoded_slot, encoded_text in slots_of(piece):
            slot, text = encoded_slot.decode(), encoded_text.decode()
            done, prefix = 0, f"{output.path}\t{slot}\t"
            for line in lines:
                if not line.startswith(prefix):
                    continue
                start, end, fact = _decode_mark(line)
                if done < start:
                    yield Fragment(output, slot, text[done:start])
                yield Fragment(output, slot, text[start:end], fact)
                done = end
            if done < len(text):
                yield Fragment(output, slot, text[done:])


def _items(line: str) -> list[str]:
    return line.split("\t") if line else []


def _encode_mark(fragment: Fragment, start: int) -> str:
    output, slot, text, fact = fragment
    assert fact is not None
    line = f"{output.path}\t{slot}\t{start}\t{start + len(text)}\t{fact.role!s}\t{fact.namespace}\t{fact.label}"
    if fact.wrapper is not None:
        parameter_types, result_types, *flags = fact.wrapper
        return f"{line}\t{';'.join(parameter_types)}\t{';'.join(result_types)}\t{bytes(flags).hex()}"
    if fact.declarations or fact.key:
        return f"{line}\t{json.dumps([fact.declarations, fact.key])}"
    return line


def _decode_mark(line: str) -> tuple[int, int, Fact]:
    _, _, start, end, role, namespace, label, *rest = line.split("\t")
    fact = Fact(Role(role), namespace, label)
    if len(rest) == 3:
        parameter_types, result_types = (tuple(types.split(";")) if types else () for types in rest[:2])
        fact = fact._replace(wrapper=WrapperFacts(parameter_types, result_types, *map(bool, bytes.fromhex(rest[2]))))
    elif rest:
        declarations, key = json.loads(rest[0])
        fact = fact._replace(declarations=declarations, key=key)
    return int(start), int(end), fact
