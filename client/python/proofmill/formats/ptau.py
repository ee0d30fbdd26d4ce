"""The outline of a .ptau file: enough to refuse a wrong one before it is sent, and to find the needed points."""

from proofmill._core.arrays import np
from proofmill._core.catalog import GROUPS
from proofmill._errors import InvalidInput
from proofmill.formats.container import Container
from proofmill.formats.identify import malformed
from proofmill.formats.r1cs import R1cs

_TAU_G1, _TAU_G2, _ALPHA_G1, _BETA_G1, _BETA_G2 = range(2, 7)
# `prepare phase2` adds these. Each has the Lagrange bases of the domains of 1, 2, 4, ... points, end to end.
_LAGRANGE_G1, _LAGRANGE_G2, _ALPHA_LAGRANGE_G1, _BETA_LAGRANGE_G1 = range(12, 16)


class Ptau:
    """The header of a .ptau file, with views of its points. They are in Montgomery form, and none has been read."""

    def __init__(self, content: memoryview, label: str) -> None:
        self._file = file = Container(content, label, b"ptau", newest_version=1)
        self.curve, self.power = (header := file.reader(1)).curve("fq"), header.integer()
        if not 1 <= self.power <= 32:
            raise malformed(label, f"it claims 2^{self.power} powers")
        self._g1_bytes, self._g2_bytes = GROUPS[f"{self.curve}.g1"].nbytes, GROUPS[f"{self.curve}.g2"].nbytes
        self.g1 = file.section(_TAU_G1, ((2 << self.power) - 1) * self._g1_bytes)
        """The 2^(power + 1) - 1 powers of tau."""
        self.g2 = file.section(_TAU_G2, self._g2_bytes << self.power)[: 2 * self._g2_bytes]
        """The generator, and tau times it."""

    def parts_for(self, circuit: R1cs) -> dict[str, memoryview]:
        """Returns what a circuit's setup reads, by the names in groth16.proto. Only `odd_lagrange_g1` is a copy."""
        self._require_suits(circuit)
        n, g1, g2 = circuit.domain_size, self._g1_bytes, self._g2_bytes
        tau = self.g1[: (2 * n - 1) * g1]
        double_domain = np.frombuffer(self._points(_LAGRANGE_G1, g1, 2 * n - 1, 2 * n), np.uint8).reshape(n, 2, g1)
        return {
            "tau_g1": tau,
            "after_tau_g1": memoryview(bytes(self._file.onward(_TAU_G1)[tau.nbytes :][:g1]).ljust(g1, b"\0")),
            "alpha_g1": self._points(_ALPHA_G1, g1, 0, 1),
            "beta_g1": self._points(_BETA_G1, g1, 0, 1),
            "beta_g2": self._points(_BETA_G2, g2, 0, 1),
            "lagrange_g1": self._points(_LAGRANGE_G1, g1, n - 1, n),
            "lagrange_g2": self._points(_LAGRANGE_G2, g2, n - 1, n),
            "alpha_lagrange_g1": self._points(_ALPHA_LAGRANGE_G1, g1, n - 1, n),
            "beta_lagrange_g1": self._points(_BETA_LAGRANGE_G1, g1, n - 1, n),
            "odd_lagrange_g1": double_domain[:, 1].ravel().data,
        }

    def _require_suits(self, circuit: R1cs) -> None:
        label, needed = self._file.label, circuit.domain_size.bit_length() - 1
        if circuit.curve != self.curve:
            raise InvalidInput(f"{label} is on {self.curve} and the circuit on {circuit.curve}", "TYPE_MISMATCH")
        if needed > self.power:
            raise InvalidInput(
                f"{label} has power {self.power}, and a circuit of {circuit.constraints:,} constraints and"
                f" {circuit.public:,} public signals needs power {needed} or more",
                "INCOMPLETE_SETUP",
            )
        if _LAGRANGE_G1 not in self._file.sections:
            advice = f"run `snarkjs powersoftau prepare phase2 {label} prepared.ptau`, and use that file"
            raise InvalidInput(f"{label} is not prepared for phase 2; {advice}", "INCOMPLETE_SETUP")

    def _points(self, section: int, size: int, start: int, count: int) -> memoryview:
        return self._file.reader(section).take((start + count) * size)[start * size :]
