"""What every Groth16 setup has: a circuit, and the parts of a key to fill."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from proofmill_kernels.devices import HostArray
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.field import Elementwise
from proofmill_kernels.ops.sparse import Terms
from proofmill_kernels.ops.transfer import Download, download, upload
from proofmill_kernels.ops.vectors import Expression, Keep, Vector
from proofmill_kernels.params import Curve
from proofmill_kernels.runtime import CallBudget, Engine, HostBytes

_COEFFICIENTS_AT_ONCE = 1 << 21


@dataclass(frozen=True)
class Circuit:
    """A rank-1 constraint system (R1CS), with its sizes."""

    curve: Curve
    signals: int
    public: int
    domain_size: int
    matrices: Sequence[Terms]
    """A, with a row for each public signal added, then B and C. Coefficients are plain."""


class KeyParts(NamedTuple):
    """The places in a new key that a setup fills. Points are in Montgomery form."""

    alpha1_beta1: HostArray
    beta2_gamma2: HostArray
    delta1: HostArray
    delta2: HostArray
    ic: HostArray
    a: HostArray
    b1: HostArray
    b2: HostArray
    c: HostArray
    h: HostArray
    circuit_hash: HostArray
    """The 64 bytes with which the transcript of a ceremony's second phase begins."""


class Setup(ExitStack, ABC):
    """A setup in progress. Closing it frees its device memory, but wipes nothing."""

    def __init__(self, engine: Engine, circuit: Circuit, generators: tuple[bytes, bytes], budget: CallBudget) -> None:
        """`generators` has those of G1 and G2, little-endian."""
        super().__init__()
        self._engine = engine
        self._circuit = circuit
        self._budget = budget
        self._field = circuit.curve.g1.scalar
        self._generators = {
            group: upload(group, HostBytes.of(generator), Encoding.LE, "the generator")
            for group, generator in zip((circuit.curve.g1, circuit.curve.g2), generators, strict=True)
        }

    @abstractmethod
    def fill(self, key: KeyParts) -> None:
        """Writes every byte of each part."""

    def with_two_radices(self, plain: HostArray, target: HostArray) -> None:
        """Multiplies coefficients by R^2, as a .zkey file stores them. Both arrays have a row for each."""
        for start in range(0, len(plain), _COEFFICIENTS_AT_ONCE):
            part = np.ascontiguousarray(plain[start : start + _COEFFICIENTS_AT_ONCE])
            values = upload(self._field, HostBytes(part.reshape(-1)), Encoding.LE, "coefficients")
            scaled = Elementwise("mul", values, self._elements(self._field.radix))
            encoded = download(self._engine, scaled, Encoding.MONTGOMERY, self._budget)
            target[start : start + len(part)] = encoded.reshape(part.shape)

    def _write(self, points: Expression, target: HostArray) -> None:
        self._engine.run(Download(points, Encoding.MONTGOMERY).into(target), self._budget)

    def _elements(self, *numbers: int) -> Expression:
        packed = self._field.pack(numbers)
        return upload(self._field, HostBytes.of(packed), Encoding.LE, "a constant")

    def _keep(self, values: Expression) -> Vector:
        vector = self._engine.run(Keep(values), self._budget)
        self.enter_context(vector.allocation)
        return vector
