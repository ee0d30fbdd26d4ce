"""Strips the long payloads from a request. Parsing would copy them, with the GIL held."""

import secrets
from itertools import islice

from google.protobuf.descriptor import Descriptor

from proofmill.v1.common_pb2 import Operand, Range
from proofmill.wire.chunks import LENGTH_DELIMITED, varint
from proofmill_server.rpc.call import Bytes
from proofmill_server.rpc.scanning import fields_of

_SHORTEST_PAYLOAD = 32 << 10
# A message with more fields is a batch of small items, which the library parses faster.
_MOST_FIELDS = 64

OWN_MESSAGE = secrets.token_hex(16)
"""The handle by which an outline refers to the bytes of the request that it was made from. No client knows it."""


def outline(message: Bytes, descriptor: Descriptor, start: int | None = None) -> Bytes:
    """Returns the same message, with a range of a buffer in place of each long inline operand.

    Given where the message starts in its request, the ranges are of `OWN_MESSAGE`. Otherwise they have only lengths.
    """
    if len(message) < _SHORTEST_PAYLOAD:
        return message
    pieces: list[Bytes] = []
    view, position = memoryview(message), 0
    for number, whole, content in islice(fields_of(view), _MOST_FIELDS):
        field = descriptor.fields_by_number.get(number) if len(content) >= _SHORTEST_PAYLOAD else None
        position += len(whole)
        offset = None if start is None else start + position - len(content)
        if field and descriptor is Operand.DESCRIPTOR and field.name == "data":
            part = Range(handle=None if start is None else OWN_MESSAGE, offset=offset, length=len(content))
            pieces.append(Operand(buffer=part).SerializeToString())
        elif field and field.message_type:
            inner = outline(content, field.message_type, offset)
            pieces += [varint(number << 3 | LENGTH_DELIMITED), varint(len(inner)), inner]
        else:
            pieces.append(whole)
    return b"".join([*pieces, view[position:]])
