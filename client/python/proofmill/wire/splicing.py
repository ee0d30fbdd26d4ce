"""Serialises a request around its large operands, each of which protobuf's library would copy four times.

Each copy of some hundred kilobytes gets fresh pages from the system, and those cost more than the rest of the call.
So the request holds a short mark in place of the operand's bytes, which are spliced into what the library serialises.
"""

import os

from google.protobuf.message import Message

from proofmill.wire.chunks import LENGTH_DELIMITED, VARINT, read_varint, varint

LEAST_BYTES = 32 << 10
"""The size from which splicing pays."""

# No caller's data can hold this, since it is random and is never sent.
_MARK = os.urandom(16)
_FIXED_BYTES = {1: 8, 5: 4}


def mark(index: int) -> bytes:
    """Returns what a `bytes` field holds to stand for the payload with this index."""
    return _MARK + b"%d" % index


def serialized(request: Message, payloads: list[memoryview]) -> list[bytes | memoryview]:
    """Returns the bytes that a request would have if it held the payloads and not their marks, in pieces."""
    message = request.SerializeToString()
    return _pieces(message, payloads) if payloads else [message]


def _pieces(content: bytes, payloads: list[memoryview]) -> list[bytes | memoryview]:
    """Returns what takes the place of a mark, or of a message, in which each field around a mark grows."""
    if content.startswith(_MARK):
        return [payloads[int(content[len(_MARK) :])]]
    pieces: list[bytes | memoryview] = []
    taken = position = 0
    while (next_mark := content.find(_MARK, position)) >= 0:
        while position <= next_mark:
            after_tag, start, position = _field_at(content, position)
        inner = _pieces(content[start:position], payloads)
        pieces += content[taken:after_tag], varint(sum(map(len, inner))), *inner
        taken = position
    return [*pieces, content[taken:]]


def _field_at(message: bytes, position: int) -> tuple[int, int, int]:
    """Returns where a field's tag ends, where its payload starts, and where it ends."""
    tag, after_tag = read_varint(message, position)
    if (kind := tag & 7) not in (VARINT, LENGTH_DELIMITED):
        return after_tag, after_tag, after_tag + _FIXED_BYTES[kind]
    value, start = read_varint(message, after_tag)
    return after_tag, start, start + (value if kind == LENGTH_DELIMITED else 0)
