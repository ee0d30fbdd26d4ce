"""Points and scalars in files: packed bytes, or JSON where the name ends in .json."""

import json
import mmap
import os
import stat
from pathlib import Path
from typing import Any

from proofmill import InvalidInput


def read_values(path: Path) -> Any:
    """JSON is a list of integers, or of points as nested lists; an integer may be a decimal or 0x string."""
    try:
        with path.open("rb") as file:
            if path.suffix.lower() == ".json":
                return _parse(path, file.read())
            status = os.fstat(file.fileno())
            if stat.S_ISREG(status.st_mode) and status.st_size:
                return memoryview(mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ))
            return file.read()
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}", "UNREADABLE_FILE") from None


def _parse(path: Path, text: bytes) -> list[Any]:
    try:
        items = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} is not JSON: {error}", "MALFORMED_FILE") from None
    if not isinstance(items, list):
        raise InvalidInput(f"{path} must hold a JSON list", "MALFORMED_FILE")
    values = []
    for index, item in enumerate(items):
        try:
            values.append(None if item is None else _numbers(item))
        except (ValueError, RecursionError):
            message = f"item {index} of {path} holds something other than integers"
            raise InvalidInput(message, "MALFORMED_FILE", index) from None
    return values


def _numbers(item: Any) -> Any:
    if isinstance(item, list):
        return [_numbers(part) for part in item]
    if isinstance(item, str):
        return int(item, 16 if item.strip().lower().startswith("0x") else 10)
    if type(item) is not int:
        raise ValueError
    return item
