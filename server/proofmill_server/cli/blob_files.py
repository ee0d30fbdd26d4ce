"""Reading of blobs and cells, as raw bytes or as hex, and of the JSON that `proofmill blob` writes."""

import json
import re
from pathlib import Path
from typing import Any

from proofmill.formats import snarkjs
from proofmill.formats.files import OpenFile, open_file, read_file
from proofmill.formats.identify import Kind, identify, malformed, wrong_file
from proofmill.formats.json_text import read_document
from proofmill.wire.limits import BLOB_BYTES
from proofmill_server.cli.terminal import warn

MAX_FILE_BYTES = 16 << 20
"""The most that a file of a blob or of cells may have, which leaves room for hex with any usual spacing."""

_PREFIX = re.compile(r"(?<!\S)0[xX]")
_NOT_HEX = re.compile(r"[^0-9a-fA-F\s]")
_BINARY = re.compile(r"[\0-\x08\ufffd]")


def read_blob(path: Path) -> bytes:
    """Reads a file that holds one blob."""
    return raw_or_hex(read_file(path, "", MAX_FILE_BYTES), BLOB_BYTES, "a blob")


def raw_or_hex(file: OpenFile, size: int, wanted: str) -> bytes:
    """Returns the `size` bytes that a file holds. A file of exactly that length is raw, and any other must be hex."""
    if file.content.nbytes != size:  # raw bytes may start as gzip does
        file = open_file(file, "", MAX_FILE_BYTES)
    content, needed = file.content, f"{wanted} must have {size:,} bytes, or {2 * size:,} hex digits"
    if content.nbytes == size:
        if re.fullmatch(rb"(0[xX])?[0-9a-fA-F\s]+", content):
            warn(f"{file.name} looks like hex, but has exactly {size:,} bytes and so is read as raw")
        return bytes(content)
    if content.nbytes > MAX_FILE_BYTES:
        raise malformed(file.name, f"it has {content.nbytes:,} bytes; {needed}")
    text = str(content, json.detect_encoding(bytes(content[:4])), errors="replace")
    # Quotes are what `jq` leaves around a string, and a list of cells has a prefix on each line.
    text = _PREFIX.sub("", text.replace('"', " "))
    if stray := _NOT_HEX.search(text):
        # A blob often starts with zeros, and hex with numbers.
        if identify(content) not in (None, Kind.ZEROED, Kind.KZG_TEXT):
            raise wrong_file(file.name, content, wanted)
        if _BINARY.search(text):
            raise malformed(file.name, f"it has {content.nbytes:,} bytes, and is not hex; {needed}")
        line = len(text[: stray.end()].splitlines())
        raise malformed(file.name, f"line {line} has {stray[0]!r}, which is no hex digit; {needed}")
    if len(digits := "".join(text.split())) != 2 * size:
        raise malformed(file.name, f"it has {len(digits):,} hex digits; {needed}")
    return bytes.fromhex(digits)


def from_hex(text: Any, size: int) -> bytes | None:
    """Returns the `size` bytes that a string spells, with or without 0x, or None if it is anything else."""
    match = isinstance(text, str) and re.fullmatch(f"(?:0[xX])?([0-9a-fA-F]{{{2 * size}}})", text.strip())
    return bytes.fromhex(match[1]) if match else None


class Record:
    """A JSON object whose members are hex. `name` is what errors call it."""

    def __init__(self, members: Any, name: str) -> None:
        if not isinstance(members, dict):
            raise malformed(name, "this should be a JSON object")
        self._members, self.name = members, name

    @classmethod
    def read(cls, path: Path, wanted: str) -> "Record":
        """Reads a file that holds one object."""
        return cls(read_document(file := open_file(path, ""), wanted), file.name)

    @classmethod
    def read_all(cls, path: Path, wanted: str) -> list["Record"]:
        """Reads a file that holds a list of objects, or only one."""
        if not isinstance(document := read_document(file := open_file(path, ""), wanted), list):
            return [cls(document, file.name)]
        return [cls(members, f"{file.name}: item {i}") for i, members in enumerate(document)]

    def __contains__(self, key: str) -> bool:
        return self._members.get(key) is not None

    def value(self, key: str, size: int) -> bytes:
        """Returns a member that has `size` bytes."""
        return self._decoded(self._member(key), size, key)

    def values(self, key: str, size: int) -> list[bytes]:
        """Returns a member that is a list, whose entries have `size` bytes each."""
        return [self._decoded(entry, size, f"{key}[{i}]") for i, entry in enumerate(self._list(key))]

    def numbers(self, key: str) -> list[int]:
        """Returns a member that is a list of integers."""
        return [snarkjs.number(entry, self.name, f"{key}[{i}]") for i, entry in enumerate(self._list(key))]

    def _member(self, key: str) -> Any:
        if key not in self:
            raise malformed(self.name, f'"{key}" is missing')
        return self._members[key]

    def _list(self, key: str) -> list[Any]:
        if not isinstance(entries := self._member(key), list):
            raise malformed(self.name, f'"{key}" should be a list')
        return entries

    def _decoded(self, text: Any, size: int, place: str) -> bytes:
        if (data := from_hex(text, size)) is None:
            raise malformed(self.name, f"{place} should be a string of {2 * size:,} hex digits")
        return data
