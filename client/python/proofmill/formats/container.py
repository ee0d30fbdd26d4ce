"""The container of .zkey, .wtns and .r1cs files: numbered sections in any order, all integers little-endian."""

import struct

from proofmill._core.catalog import FIELDS
from proofmill._errors import InvalidInput
from proofmill.formats.identify import Kind, identify, malformed, wrong_file

CURVES = ("bn254", "bls12-381")

_MAX_SECTIONS = 64


class Reader:
    """A cursor over a file's bytes, whose errors name the file and the part of it that is being read."""

    def __init__(self, data: memoryview, label: str, what: str) -> None:
        self.rest = data
        self._label = label
        self._what = what

    def take(self, nbytes: int) -> memoryview:
        """Reads the next `nbytes`, and raises an error if fewer are left."""
        if nbytes > self.rest.nbytes:
            short = nbytes - self.rest.nbytes
            raise malformed(
                self._label, f"{self._what} ends at least {short:,} bytes early; it is truncated or damaged"
            )
        taken, self.rest = self.rest[:nbytes], self.rest[nbytes:]
        return taken

    def integer(self, nbytes: int = 4) -> int:
        """Reads a little-endian unsigned integer."""
        return int.from_bytes(self.take(nbytes), "little")

    def curve(self, field: str) -> str:
        """Reads a width and a prime, which must be a curve's "fr" or "fq"."""
        prime = self.take(self.integer())
        for curve in CURVES:
            spec = FIELDS[f"{curve}.{field}"]
            if prime == spec.modulus.to_bytes(spec.nbytes, "little"):
                return curve
        raise InvalidInput(f"{self._label}: its prime is not that of {' or '.join(CURVES)}", "UNKNOWN_CURVE")


class Container:
    """The sections of a circom or snarkjs binary file, by number."""

    def __init__(self, content: memoryview, label: str, magic: bytes, newest_version: int) -> None:
        self.label = label
        self.sections: dict[int, memoryview] = {}
        self._content, self._starts = content, dict[int, int]()
        if identify(content) is not (kind := Kind[magic.decode().upper()]):
            raise wrong_file(label, content, f"{kind.value} (.{magic.decode()})")
        reader = Reader(content[4:], label, "the file")
        version, count = reader.integer(), reader.integer()
        if not 1 <= version <= newest_version:
            raise malformed(label, f"its format has version {version}, and Proofmill reads up to {newest_version}")
        if count > _MAX_SECTIONS:
            raise malformed(label, f"it claims {count:,} sections, so it is damaged")
        for _ in range(count):
            if kind is Kind.R1CS and not reader.rest:
                break  # circom 2.0.8 counts the two sections of custom gates even where it writes none
            number, section = reader.integer(), reader.take(reader.integer(8))
            if self.sections.setdefault(number, section) is not section:
                raise malformed(label, f"it has section {number} twice, so it is damaged")
            self._starts[number] = content.nbytes - reader.rest.nbytes - section.nbytes

    def section(self, number: int, nbytes: int | None = None) -> memoryview:
        """Returns a section's bytes. `nbytes` is the length that the header's counts call for."""
        if (section := self.sections.get(number)) is None:
            raise malformed(self.label, f"it has no section {number}, so it is incomplete or damaged")
        if nbytes not in (None, section.nbytes):
            raise malformed(
                self.label, f"section {number} has {section.nbytes:,} bytes and its counts call for {nbytes:,}"
            )
        return section

    def onward(self, number: int) -> memoryview:
        """Returns the bytes of a section that exists, and all that follow it in the file."""
        return self._content[self._starts[number] :]

    def reader(self, number: int) -> Reader:
        """Returns a cursor at the start of a section."""
        return Reader(self.section(number), self.label, f"section {number}")


def file_head(magic: bytes, version: int, sections: int) -> bytes:
    """Returns the header with which a container starts."""
    return magic + struct.pack("<II", version, sections)


def section_head(number: int, nbytes: int) -> bytes:
    """Returns the header with which a section starts."""
    return struct.pack("<IQ", number, nbytes)
