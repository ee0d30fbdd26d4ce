"""The messages of Data.Write and Data.Read, framed by hand: protobuf's library would copy each chunk several times."""

import ctypes
from typing import NamedTuple

from proofmill._core.arrays import np
from proofmill.v1.data_pb2 import ReadResponse, WriteRequest

VARINT, LENGTH_DELIMITED = 0, 2

_unfilled_bytes = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_ssize_t)(
    ("PyBytes_FromStringAndSize", ctypes.pythonapi)
)
_bytes_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)(("PyBytes_AsString", ctypes.pythonapi))


class Chunk(NamedTuple):
    """One message of Data.Write: bytes for a buffer at an offset."""

    handle: str
    offset: int
    last: bool
    data: memoryview


def pack_write(chunk: Chunk) -> bytes:
    """Serialises a WriteRequest."""
    head = WriteRequest(handle=chunk.handle, offset=chunk.offset, last=chunk.last).SerializeToString()
    return with_data(head, WriteRequest.DATA_FIELD_NUMBER, chunk.data)


def unpack_write(message: bytes | memoryview) -> Chunk:
    """Parses a WriteRequest without copying its data."""
    head, data = without_data(message, WriteRequest.DATA_FIELD_NUMBER)
    request = WriteRequest.FromString(head)
    return Chunk(request.handle, request.offset, request.last, memoryview(request.data) if data is None else data)


def pack_read(data: memoryview) -> bytes:
    """Serialises a ReadResponse."""
    return with_data(b"", ReadResponse.DATA_FIELD_NUMBER, data)


def unpack_read(message: bytes | memoryview) -> memoryview:
    """Returns the data of a ReadResponse without copying it."""
    head, data = without_data(message, ReadResponse.DATA_FIELD_NUMBER)
    return memoryview(ReadResponse.FromString(head).data) if data is None else data


def with_data(head: bytes, field: int, data: memoryview) -> bytes:
    """Appends a bytes field to a serialised message.

    gRPC takes only `bytes`, and Python holds the GIL while it copies into those, so this fills them through ctypes.
    """
    head += varint(field << 3 | LENGTH_DELIMITED) + varint(data.nbytes)
    message: bytes = _unfilled_bytes(None, len(head) + data.nbytes)
    start = _bytes_address(message)
    ctypes.memmove(start, head, len(head))
    ctypes.memmove(start + len(head), np.frombuffer(data, np.uint8).ctypes.data, data.nbytes)
    return message


def without_data(message: bytes | memoryview, field: int) -> tuple[bytes, memoryview | None]:
    """Splits off `field` if it comes last, as encoders put it. Any other message is left whole, for the library."""
    position = 0
    try:
        for _ in range(field):
            start = position
            tag, position = read_varint(message, position)
            value, position = read_varint(message, position)
            if tag == field << 3 | LENGTH_DELIMITED and position + value == len(message):
                return bytes(message[:start]), memoryview(message)[position:]
            if tag & 7 == LENGTH_DELIMITED:
                position += value
            elif tag & 7 != VARINT:
                break
    except IndexError:
        pass
    return bytes(message), None


def varint(value: int) -> bytes:
    """Encodes a protobuf varint."""
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes((*encoded, value))


def read_varint(message: bytes | memoryview, position: int) -> tuple[int, int]:
    """Decodes a protobuf varint, and returns it with the position after it."""
    if (value := message[position]) < 0x80:
        return value, position + 1
    value = 0
    for shift in range(0, 70, 7):
        value |= (message[position] & 0x7F) << shift
        position += 1
        if message[position - 1] < 0x80:
            return value, position
    raise IndexError("a varint has at most ten bytes")
