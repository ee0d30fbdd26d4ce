"""Witness files: .wtns, and the JSON that `snarkjs wtns export json` makes of one."""

import struct

from proofmill._core.catalog import FIELDS
from proofmill.formats import snarkjs
from proofmill.formats.container import Container, file_head, section_head
from proofmill.formats.files import OpenFile
from proofmill.formats.identify import leading_text, malformed
from proofmill.formats.json_text import read_items

VALUE_BYTES = 32


def read_witness(content: memoryview, label: str) -> tuple[str, memoryview]:
    """Returns the curve of a .wtns file and its values, which are little-endian."""
    file = Container(content, label, b"wtns", newest_version=2)
    header = file.reader(1)
    return header.curve("fr"), file.section(2, VALUE_BYTES * header.integer())


def witness_head(curve: str, count: int) -> bytes:
    """Returns all of a .wtns file that comes before its values."""
    prime = FIELDS[f"{curve}.fr"].modulus.to_bytes(VALUE_BYTES, "little")
    header = struct.pack(f"<I{VALUE_BYTES}sI", VALUE_BYTES, prime, count)
    return file_head(b"wtns", 2, 2) + section_head(1, len(header)) + header + section_head(2, VALUE_BYTES * count)


def read_json_witness(file: OpenFile, most: int) -> tuple[int, memoryview]:
    """Returns how many values a JSON witness has, and the first `most` of them, packed as in a .wtns file."""
    if leading_text(file.content).startswith("{"):
        advice = "`proofmill fullprove` takes a circuit's input"
        raise malformed(file.name, f"this is not a witness (.wtns): it is a JSON object; {advice}")
    packed, count = bytearray(), 0
    for count, item in enumerate(read_items(file, "a witness"), 1):
        value = snarkjs.number(item, file.name, f"signal {count - 1}")
        if count == 1 and value != 1:
            raise malformed(file.name, "this is not a witness (.wtns): it is a JSON list that does not start with 1")
        if value >> 8 * VALUE_BYTES:
            raise malformed(file.name, f"signal {count - 1} is not below the field's modulus")
        if count <= most:
            packed += value.to_bytes(VALUE_BYTES, "little")
    return count, memoryview(packed)
