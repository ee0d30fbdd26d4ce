"""Sizes that both sides know."""

CHUNK_BYTES = 1 << 20
MAX_INLINE_BYTES = 3 << 20
"""Of packed data in one request or response."""
MAX_MESSAGE_BYTES = 4 << 20
"""Of one request."""
