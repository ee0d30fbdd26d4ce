"""Tells what a file is from its first bytes, so that an error can say what it got as well as what it wanted."""

import json
import re
from enum import Enum

from proofmill._errors import InvalidInput

_HEAD_BYTES = 1024


class Kind(Enum):
    """A kind of file. Its value completes the sentence "it is ..."."""

    ZKEY = "a proving key"
    WTNS = "a witness"
    R1CS = "a circuit"
    PTAU = "a powers-of-tau file"
    KZG_TEXT = "a KZG setup in text"
    JSON = "JSON"
    WASM = "a WebAssembly program"
    GRAPH = "a witness graph"
    CIRCOM = "circom source code"
    ZKEY_CHUNK = "one chunk of a proving key that was split by section"
    GZIP = "compressed with gzip"
    ARCHIVE = "a compressed file or an archive"
    WEB_PAGE = "an HTML or XML page"
    LFS_POINTER = "a Git LFS pointer"
    EMPTY = "empty"
    ZEROED = "damaged, with zeros for its first bytes"
    CUT_OFF = "cut off within its first bytes"


_MAGIC = {b"zkey": Kind.ZKEY, b"wtns": Kind.WTNS, b"r1cs": Kind.R1CS, b"ptau": Kind.PTAU, b"\0asm": Kind.WASM}
_GRAPH_MAGIC = b"wtns.graph."
_BINARY = {
    Kind.ZKEY_CHUNK: rb"zky[a-z]",
    Kind.GZIP: rb"\x1f\x8b\x08",
    # zip, xz, Zstandard, bzip2, 7-Zip, LZ4 and tar
    Kind.ARCHIVE: rb"PK\x03\x04|\xfd7zXZ\0|\x28\xb5\x2f\xfd|BZh[1-9]1AY|7z\xbc\xaf|\x04\x22\x4d\x18|(?s:.){257}ustar",
    Kind.ZEROED: rb"\0{4}",
}
_TEXT = {
    Kind.JSON: r"[\[{]",
    Kind.WEB_PAGE: r"<[!?a-zA-Z]",
    Kind.LFS_POINTER: r"version https://git-lfs",
    Kind.KZG_TEXT: r"[0-9]+\s+[0-9]+\s+(0x)?[0-9a-fA-F]{32}",
    Kind.CIRCOM: r"(?s:.*)pragma\s+circom",
}

_IN_ORDER = "are the arguments in order?"
_ADVICE = {
    **dict.fromkeys((Kind.ZKEY, Kind.WTNS, Kind.R1CS, Kind.PTAU, Kind.KZG_TEXT, Kind.JSON), _IN_ORDER),
    **dict.fromkeys((Kind.WASM, Kind.GRAPH), "`proofmill witness` makes a witness with it"),
    Kind.CIRCOM: "compile it with `circom --r1cs --wasm`",
    Kind.ZKEY_CHUNK: "Proofmill needs the key in one file",
    Kind.GZIP: "unpack it first",
    Kind.ARCHIVE: "unpack it first",
    Kind.WEB_PAGE: "a download probably saved an error page",
    Kind.LFS_POINTER: "fetch the file itself with `git lfs pull`",
    **dict.fromkeys((Kind.EMPTY, Kind.ZEROED, Kind.CUT_OFF), "whatever wrote it may have failed"),
}


def identify(content: memoryview) -> Kind | None:
    """Returns the kind that the first bytes suggest, or None. Only a parser can tell whether the rest is sound."""
    head = bytes(content[:_HEAD_BYTES])
    if not head:
        return Kind.EMPTY
    if head.startswith(_GRAPH_MAGIC):
        return Kind.GRAPH
    if head[:4] in _MAGIC:
        return _MAGIC[head[:4]]
    if any(magic.startswith(head) for magic in _MAGIC):
        return Kind.CUT_OFF
    for kind, signature in _BINARY.items():
        if re.match(signature, head):
            return kind
    if not (text := leading_text(content)):
        return Kind.EMPTY if len(head) < _HEAD_BYTES else None
    return next((kind for kind, start in _TEXT.items() if re.match(start, text)), None)


def malformed(label: str, problem: str) -> InvalidInput:
    """Returns the error for a file, called `label`, whose content is wrong."""
    return InvalidInput(f"{label}: {problem}", "MALFORMED_FILE")


def wrong_file(label: str, content: memoryview, wanted: str) -> InvalidInput:
    """Returns the error for a file that is not `wanted`, which is a phrase such as "a witness"."""
    if kind := identify(content):
        return malformed(label, f"this is not {wanted}: it is {kind.value}; {_ADVICE[kind]}")
    return malformed(label, f"this is not {wanted}: it starts with {repr(bytes(content[:24]))[1:]}")


def leading_text(content: memoryview) -> str:
    """Returns the first bytes as text, without a byte-order mark or the white space around them."""
    head = bytes(content[:_HEAD_BYTES])
    return head.decode(json.detect_encoding(head), errors="replace").strip(" \t\r\n")
