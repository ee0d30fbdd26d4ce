"""Checks that keep a command's output from overwriting a valuable file."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from proofmill import InvalidInput
from proofmill.formats.container import Container
from proofmill.formats.files import read_file
from proofmill.formats.identify import Kind, identify
from proofmill.formats.outputs import is_stream, require_distinct, require_writable
from proofmill.formats.zkey import CIRCUIT_HASH_BYTES
from proofmill.wire.limits import BLOB_BYTES

JSON, VERIFICATION_KEY, NEW_KEY, BLOB = Kind.JSON.value, "a verification key", "a key with no contribution", "a blob"
WITNESS, SWIRL_PROOF = Kind.WTNS.value, "a SWIRL proof"

_WORTHLESS = Kind.EMPTY, Kind.ZEROED, Kind.CUT_OFF, Kind.WEB_PAGE, Kind.LFS_POINTER
_CONTRIBUTIONS_SECTION = 10
_JSON_HEAD_BYTES = 1 << 16


def require_harmless(inputs: Sequence[Path], outputs: Sequence[tuple[Path, str]]) -> None:
    """Refuses an output that cannot be written, or that would replace an input, another output or another kind of file.

    Each output comes with its kind, which is one of this module's constants.
    """
    require_distinct(inputs, [path for path, _ in outputs])
    for path, kind in outputs:
        require_writable(path)
        if is_stream(path) or not path.exists():
            continue
        if kind == BLOB and path.stat().st_size == BLOB_BYTES:  # a blob may start as any other kind of file does
            continue
        if (actual := _kind(read_file(path, "").content)) not in (None, kind):
            message = f"{path} is {actual}, and would be overwritten with {kind}; check the arguments, or remove it"
            raise InvalidInput(message, "UNWRITABLE_FILE")


def _kind(content: memoryview) -> str | None:
    if (kind := identify(content)) is None or kind in _WORTHLESS:
        return None
    # Without its zero bytes, a name is the same in UTF-16.
    if kind is Kind.JSON and re.search(rb'"(vk_\w+|IC)"', bytes(content[:_JSON_HEAD_BYTES]).replace(b"\0", b"")):
        return VERIFICATION_KEY
    with suppress(InvalidInput):
        contributions = Container(content, "", b"zkey", newest_version=2).reader(_CONTRIBUTIONS_SECTION)
        contributions.take(CIRCUIT_HASH_BYTES)
        return "a key from a ceremony" if contributions.integer() else NEW_KEY
    return kind.value
