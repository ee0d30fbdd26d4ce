"""A scanner of the protobuf wire format, which finds a message's fields without parsing or copying them."""

from collections.abc import Iterator

from google.protobuf.message import DecodeError

from proofmill.wire.chunks import LENGTH_DELIMITED, VARINT, read_varint

_FIXED_BYTES = {1: 8, 5: 4}


def fields_of(message: memoryview) -> Iterator[tuple[int, memoryview, memoryview]]:
    """Yields each field's number, its bytes, and its payload, which is empty unless it is length-delimited."""
    position, end = 0, len(message)
    try:
        while position < end:
            tag, start = read_varint(message, position)
            if tag & 7 in (VARINT, LENGTH_DELIMITED):
                value, start = read_varint(message, start)
                stop = start + value * (tag & 7 == LENGTH_DELIMITED)
            else:
                start = stop = start + _FIXED_BYTES[tag & 7]
            if stop > end:
                raise DecodeError("a field is longer than its message")
            yield tag >> 3, message[position:stop], message[start:stop]
            position = stop
    except LookupError:
        raise DecodeError("a field is cut short, or of no known type") from None
