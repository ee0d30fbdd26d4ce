"""Products of optimal ate pairings."""

from proofmill_kernels.ops.pairing.blocks import BlockPairings
from proofmill_kernels.ops.pairing.plan import MAX_DESCRIBED_ERRORS, MAX_ITEMS, MAX_PAIRS, PairingResults, Pairings

__all__ = ["MAX_DESCRIBED_ERRORS", "MAX_ITEMS", "MAX_PAIRS", "BlockPairings", "PairingResults", "Pairings"]
