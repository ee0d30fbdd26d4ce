"""A request without its payloads. Parsing those would copy them, and the scheduler needs only their lengths."""

from google.protobuf.descriptor import Descriptor

from proofmill.v1.common_pb2 import Operand, Range
from proofmill.wire.chunks import LENGTH_DELIMITED, VARINT, read_varint, varint
from proofmill_server.rpc.call import Bytes

_SHORTEST_PAYLOAD = 32 << 10
# A message with more fields is a batch of small items, which the library parses faster.
_MOST_FIELDS = 64


def outline(message: Bytes, descriptor: Descriptor) -> Bytes:
    """The same message, with a buffer that has no handle in place of each long inline operand."""
    if len(message) < _SHORTEST_PAYLOAD:
        return message
    pieces: list[memoryview] = []
    view, position = memoryview(message), 0
    try:
        while position < len(view) and len(pieces) < _MOST_FIELDS:
            tag, after_tag = read_varint(view, position)
            value, start = read_varint(view, after_tag)
            stop = start + value * (tag & 7 == LENGTH_DELIMITED)
            if tag & 7 not in (VARINT, LENGTH_DELIMITED) or stop > len(view):
                break
            field, piece = descriptor.fields_by_number.get(tag >> 3), view[position:stop]
            if field is not None and stop - start >= _SHORTEST_PAYLOAD:
                if descriptor is Operand.DESCRIPTOR and field.name == "data":
                    piece = memoryview(Operand(buffer=Range(length=value)).SerializeToString())
                elif field.message_type is not None:
                    inner = outline(view[start:stop], field.message_type)
                    piece = memoryview(b"".join([view[position:after_tag], varint(len(inner)), inner]))
            pieces.append(piece)
            position = stop
    except IndexError:
        return message
    return b"".join([*pieces, view[position:]])
