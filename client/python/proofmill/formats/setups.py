"""The outline of a KZG setup's file: enough to refuse a wrong one before it is sent."""

from proofmill.formats.identify import Kind, identify, wrong_file

WANTED = "a KZG setup (.ptau, trusted_setup.txt or its JSON)"


def setup_kind(content: memoryview, label: str) -> Kind:
    """Returns PTAU, JSON or KZG_TEXT. A file of no known kind counts as text, whose parser can say what is wrong."""
    kind = identify(content) or Kind.KZG_TEXT
    if kind not in (Kind.PTAU, Kind.JSON, Kind.KZG_TEXT):
        raise wrong_file(label, content, WANTED)
    return kind
