"""Points and scalars in files: packed bytes, or JSON where the name ends in .json."""

from pathlib import Path
from typing import Any

from proofmill.formats import snarkjs
from proofmill.formats.container import malformed, open_file


def read_values(path: Path) -> Any:
    """JSON is a list of integers, or of points as nested lists; an integer may be a decimal or 0x string."""
    if path.suffix.lower() != ".json":
        return open_file(path, "")[0]
    items, label = snarkjs.load(path, "")
    if not isinstance(items, list):
        raise malformed(label, "it must hold a JSON list")

    def numbers(item: Any, index: int, depth: int = 0) -> Any:
        if isinstance(item, list) and depth < 2:
            return [numbers(part, index, depth + 1) for part in item]
        return snarkjs.number(item, label, f"item {index}")

    return [None if item is None else numbers(item, index) for index, item in enumerate(items)]
