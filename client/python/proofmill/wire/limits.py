"""Sizes that both sides know."""

MAX_INLINE_BYTES = 3 << 20
"""Of packed data in one request or response."""
MAX_MESSAGE_BYTES = 4 << 20
"""Of one request."""
MAX_RESPONSE_BYTES = 8 << 20

BLOB_ELEMENTS = 4096
BLOB_BYTES = 32 * BLOB_ELEMENTS


def chunk_bytes(total: int) -> int:
    """From 1 to 3 MiB. Each message costs both sides a turn at the GIL, but too few cannot overlap."""
    return min(max(total >> 24, 1), 3) << 20
