"""The points of an MSM."""

from dataclasses import dataclass

from proofmill_kernels.devices import Buffer
from proofmill_kernels.ops.vectors import Expression
from proofmill_kernels.params import Group


@dataclass(frozen=True)
class Table:
    """Row j holds 2^(j row_bits) times each of row_length bases."""

    buffer: Buffer
    row_length: int
    row_bits: int


@dataclass(frozen=True)
class Bases:
    points: Expression
    table: Table | None = None
    """Of the vector of which `points` is a range."""
    is_sparse: bool = False
    """Whether so many are infinity that skipping those gains more than adding in pairs."""

    @property
    def group(self) -> Group:
        assert isinstance(self.points.subject, Group)
        return self.points.subject
