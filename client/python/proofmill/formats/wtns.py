"""Witness files."""

from proofmill.formats.container import Container

VALUE_BYTES = 32


def read_witness(content: memoryview, label: str) -> tuple[str, memoryview]:
    """The curve, and the values, which are little-endian."""
    file = Container(content, label, b"wtns", newest_version=2)
    header = file.reader(1)
    return header.curve("fr"), file.section(2, VALUE_BYTES * header.integer())
