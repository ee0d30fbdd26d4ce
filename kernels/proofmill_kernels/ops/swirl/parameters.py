"""The parameters of a SWIRL proof, and their limits."""

from collections.abc import Sequence
from typing import NamedTuple

from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.stark import OpenVm, Shape
from proofmill_kernels.params import HASHES

HASH = HASHES["babybear-poseidon2-16"]
FIELD = HASH.field

_MAX_SKIP = 6
_MAX_DEGREE = 8
_MAX_QUERIES = 4096
_MAX_POW_BITS = 24
# One thread observes the final polynomial.
_MAX_FINAL_BITS = 14


def require_within(value: int, least: int, most: int, label: str) -> None:
    if not least <= value <= most:
        reason = "LIMIT_EXCEEDED" if value > most else "VALUE_OUT_OF_RANGE"
        raise InvalidInput(f"is {value:,}, and must be from {least:,} to {most:,}", reason, label=label)


class Stacking(NamedTuple):
    """The parameters that decide a commitment."""

    l_skip: int
    n_stack: int
    log_blowup: int
    k_whir: int

    @property
    def height_bits(self) -> int:
        return self.l_skip + self.n_stack

    def require_valid(self) -> None:
        require_within(self.l_skip, 0, _MAX_SKIP, "l_skip")
        require_within(self.height_bits + self.log_blowup, 1, FIELD.two_adicity, "l_skip + n_stack + log_blowup")
        require_within(self.k_whir, 1, self.height_bits, "k_whir")

    def require_fitting(self, shape: Shape, label: str) -> None:
        if shape.height.bit_count() != 1 or shape.bits > self.height_bits:
            message = f"has {shape.height:,} rows, and needs a power of two up to {1 << self.height_bits:,}"
            raise InvalidInput(message, "WRONG_LENGTH", label=label)

    def scheme(self, shapes: Sequence[Shape]) -> OpenVm:
        return OpenVm(FIELD, shapes, *self)


class Parameters(NamedTuple):
    """All that a key says of its proofs but for their AIRs. Names are OpenVM's."""

    stacking: Stacking
    max_degree: int
    logup_pow_bits: int
    mu_pow_bits: int
    folding_pow_bits: int
    query_pow_bits: int
    queries: tuple[int, ...]
    """How many each round of WHIR makes."""

    def require_valid(self) -> None:
        self.stacking.require_valid()
        require_within(self.max_degree, 1, _MAX_DEGREE, "max_degree")
        for name, bits in self._asdict().items():
            if name.endswith("_pow_bits"):
                require_within(bits, 0, _MAX_POW_BITS, name)
        bits, k = self.stacking.height_bits, self.stacking.k_whir
        fewest = max(1, -((_MAX_FINAL_BITS - bits) // k))
        require_within(len(self.queries), fewest, bits // k, "the number of WHIR's rounds")
        for number, count in enumerate(self.queries):
            require_within(count, 1, _MAX_QUERIES, f"queries[{number}]")
