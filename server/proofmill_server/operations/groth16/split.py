"""Splits a batch of proofs."""

from typing import Any

from proofmill.wire.limits import MAX_INLINE_BYTES
from proofmill_server.operations.common import ByItems, Sizes


class ByProofs(ByItems):
    """Splits a batch by runs of witnesses or of inputs, unless its public signals would not fit one response."""

    def __init__(self, request: Any, field: str, sizes: Sizes) -> None:
        super().__init__(request, field)
        self._public_signals = sum(key.public_signal_count for key in sizes.artifacts.values())

    def is_valid(self) -> bool:
        return 32 * self.count * self._public_signals <= MAX_INLINE_BYTES
