"""The points of a ceremony's first phase that a Groth16 setup reads."""

from collections.abc import Mapping

import numpy as np

from proofmill_kernels.codegen.constants import Check
from proofmill_kernels.devices import HostArray
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.transfer import UploadPoints
from proofmill_kernels.ops.vectors import Expression
from proofmill_kernels.params import Curve
from proofmill_kernels.runtime import HostBytes


class PowersOfTau:
    """The parts of a .ptau file for a domain of `size` points, by the names that groth16.proto gives them.

    The constructor refuses what shows without arithmetic. The device checks each point as it is uploaded.
    """

    def __init__(self, curve: Curve, size: int, parts: Mapping[str, HostArray]) -> None:
        g1, g2 = curve.g1, curve.g2
        shapes = {
            "tau_g1": (g1, 2 * size - 1),
            "after_tau_g1": (g1, 1),
            "alpha_g1": (g1, 1),
            "beta_g1": (g1, 1),
            "beta_g2": (g2, 1),
            "lagrange_g1": (g1, size),
            "lagrange_g2": (g2, size),
            "alpha_lagrange_g1": (g1, size),
            "beta_lagrange_g1": (g1, size),
            "odd_lagrange_g1": (g1, size),
        }
        for name, (group, count) in shapes.items():
            if (nbytes := parts[name].nbytes) != count * group.nbytes:
                problem = f"has {nbytes:,} bytes, and the circuit needs {count:,} points of {group.name}"
                raise InvalidInput(problem, "WRONG_LENGTH", label=f"ptau.{name}")
        self._groups = {name: group for name, (group, _) in shapes.items()}
        self.rows = {name: parts[name].reshape(count, -1) for name, (_, count) in shapes.items()}
        """A row of bytes for each point of each part."""
        self._require_secret(size)
        self._require_finite()

    def points(self, name: str, start: int = 0, stop: int | None = None) -> Expression:
        """Returns an expression that uploads a range of a part, and checks that it is in the subgroup."""
        data = HostBytes(self.rows[name][start:stop].reshape(-1))
        return UploadPoints(self._groups[name], data, Encoding.MONTGOMERY, f"ptau.{name}", Check.SUBGROUP, start)

    def _require_secret(self, size: int) -> None:
        """Raises if tau^size is 1 or -1, whose multiples of the generator have its x."""
        x = np.hsplit(self.rows["tau_g1"], 2)[0]
        if x[0].any() and np.array_equal(x[0], x[size]):
            problem = (
                "are the powers of a root of unity, as after `snarkjs powersoftau new`, so anyone could forge proofs;"
                " run `snarkjs powersoftau contribute` before preparing the file"
            )
            raise InvalidInput(problem, "DEGENERATE_SETUP", label="ptau.tau_g1")

    def _require_finite(self) -> None:
        """Raises for a point at infinity, which passes the other checks, but which no ceremony makes."""
        for name, rows in self.rows.items():
            if name != "after_tau_g1" and not (is_finite := rows.view(np.uint64).any(axis=1)).all():
                problem = "has only zero bytes, so the file is damaged or its download is incomplete"
                raise InvalidInput(problem, "MALFORMED_FILE", int(is_finite.argmin()), label=f"ptau.{name}")
