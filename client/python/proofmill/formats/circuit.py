"""The files from which a witness is made: a circuit's .wasm or graph, and its input.json."""

from typing import Literal

from proofmill.formats.identify import Kind, identify, wrong_file

MAX_CIRCUIT_BYTES = 2 << 30
MAX_INPUT_BYTES = 256 << 20


def circuit_format(content: memoryview, label: str) -> Literal["wasm", "graph"]:
    """Returns which kind of program a circuit's file is, and refuses any other file."""
    if (kind := identify(content)) not in (Kind.WASM, Kind.GRAPH):
        raise wrong_file(label, content, "a circuit's .wasm or graph")
    return "wasm" if kind is Kind.WASM else "graph"
