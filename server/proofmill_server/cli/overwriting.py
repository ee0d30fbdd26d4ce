"""Which files a command's output may replace."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from proofmill import InvalidInput
from proofmill.formats.container import Container, kind_of, open_file

JSON, VERIFICATION_KEY, DEVELOPMENT_KEY = "JSON", "a verification key", "a development key"

_CONTRIBUTIONS_SECTION, _CIRCUIT_HASH_BYTES = 10, 64


def require_harmless(inputs: Sequence[Path], outputs: Sequence[tuple[Path, str]]) -> None:
    """An output may replace a file of its own kind, but not an input, another output, or a file of another kind."""
    taken = {os.path.realpath(path) for path in inputs}
    for path, kind in outputs:
        if os.path.realpath(path) in taken and (path.is_file() or not path.exists()):
            raise InvalidInput(f"{path} is named twice, and would be overwritten", "UNWRITABLE_FILE")
        if path.is_file() and (actual := _kind(open_file(path, "")[0])) not in (None, kind):
            message = f"{path} is {actual}, and would be overwritten with {kind}; check the arguments, or remove it"
            raise InvalidInput(message, "UNWRITABLE_FILE")
        taken.add(os.path.realpath(path))


def _kind(content: memoryview) -> str | None:
    if (kind := kind_of(content)) == JSON and b"vk_alpha_1" in bytes(content):
        return VERIFICATION_KEY
    with suppress(InvalidInput):
        contributions = Container(content, "", b"zkey", newest_version=2).reader(_CONTRIBUTIONS_SECTION)
        contributions.take(_CIRCUIT_HASH_BYTES)
        return "a key from a ceremony" if contributions.integer() else DEVELOPMENT_KEY
    return kind
