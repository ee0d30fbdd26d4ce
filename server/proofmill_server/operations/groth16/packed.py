"""Reads a packed Groth16 key, which the Go and Rust clients make from one of gnark or arkworks."""

import numpy as np

from proofmill.formats.zkey import require_counts
from proofmill_kernels.ops.groth16 import CommitmentBases, KeyData, KeyHeader, Reduction
from proofmill_kernels.ops.limits import require_length
from proofmill_kernels.ops.ntt import Domain
from proofmill_kernels.ops.sparse import Terms
from proofmill_kernels.params import CURVES
from proofmill_server.operations.common import Params
from proofmill_server.operations.common.key_files import PackedReader, require_below

_TERM_BYTES = 12


class PackedKey:
    """The header of a packed key, with views of its other parts. Making one reads none of those."""

    def __init__(self, content: memoryview, params: Params, label: str) -> None:
        self.curve, self._label = params["curve"], label
        curve, reduction, file = CURVES[self.curve], Reduction(params["reduction"]), PackedReader(content, label)
        g1, g2 = curve.g1, curve.g2
        self.signals, self.public, self.domain_size, coefficients, terms = (file.integer() for _ in range(5))
        require_counts(label, self.signals, self.public, self.domain_size)
        require_length(terms, g1.scalar, f"{label}'s list of terms")
        committed = [file.integer() for _ in range(file.commitment_count())]
        alpha1, beta1, delta1, beta2, gamma2, delta2 = (bytes(file.take(g.nbytes)) for g in (g1, g1, g1, g2, g2, g2))
        points = alpha1, beta1, beta2, gamma2, delta1, delta2, file.array(g1, self.public + 1).tobytes()
        self._bases = (
            file.array(g1, self.signals),
            file.array(g1, self.signals),
            file.array(g2, self.signals),
            file.array(g1, self.signals - self.public - 1),
            file.array(g1, self.domain_size - (reduction is Reduction.LIBSNARK)),
        )
        self._commitments = [CommitmentBases(file.array(g1, count), file.array(g1, count)) for count in committed]
        self._coefficients = file.array(g1.scalar, coefficients).reshape(-1, g1.scalar.nbytes)
        self._terms = np.frombuffer(file.take(terms * _TERM_BYTES), "<u4").reshape(-1, 3)
        domain = Domain.of(g1.scalar, 2 * self.domain_size)
        self._header = KeyHeader(curve, self.signals, self.public, domain, *points, reduction, file.client_data())

    def data(self) -> KeyData:
        bounds = {"place": 2 * self.domain_size, "signal": self.signals, "coefficient": len(self._coefficients)}
        require_below(bounds, self._terms.T, self._label, "term")
        places, signals, coefficients = self._terms.T
        terms = Terms((2 * self.domain_size, self.signals), places, signals, self._coefficients[coefficients])
        return KeyData(self._header, terms, *self._bases, double_montgomery=False, commitments=self._commitments)
