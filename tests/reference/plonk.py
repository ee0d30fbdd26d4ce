"""A random circuit with its PLONK key, packed as docs/packed-keys.md says, and the verifier of the PLONK paper."""

import struct
from collections import defaultdict
from functools import reduce
from math import prod

from tests.reference.trapdoor import Trapdoor, dot


class Plonk(Trapdoor):
    """Every row has a random gate on variables that other rows share, and its Qk makes it hold."""

    def __init__(self, curve, size, rng, mill=None, *, public=1, commitments=0):
        super().__init__(curve, size, rng, mill)
        self.params, rows = {"curve": curve}, range(size)
        values = [rng.choice([0, 1, self.draw()]) for _ in range(size)]
        variables = [rng.randrange(size) for _ in range(3 * size)]
        self.wires = [[values[variables[k * size + i]] for i in rows] for k in range(3)]
        self.public = self._sparse(public)
        self.committed = [self._sparse(rng.randint(1, size)) for _ in range(commitments)]
        ql, qr, qm, qo, *qcp = ([self.draw() for _ in rows] for _ in range(4 + commitments))
        qk = [
            -(ql[i] * a + qr[i] * b + qm[i] * a * b + qo[i] * c + self.public.get(i, 0))
            - dot([selector[i] for selector in qcp], [column.get(i, 0) for column in self.committed])
            for i, (a, b, c) in enumerate(zip(*self.wires, strict=True))
        ]
        cycles, names = defaultdict(list), [0] * (3 * size)
        for cell, variable in enumerate(variables):
            cycles[variable].append(cell)
        for cycle in cycles.values():
            for cell, other in zip(cycle, cycle[1:] + cycle[:1], strict=True):
                names[cell] = self.generator ** (other // size) * pow(self.root, other, self.r)
        self.columns = [ql, qr, qm, qo, qk, *(names[k * size : (k + 1) * size] for k in range(3)), *qcp]
        self.basis = self.lagrange(self.tau)
        self.logarithms = [dot(column, self.basis) for column in self.columns]

    def _sparse(self, count):
        return {row: self.draw() for row in sorted(self.rng.sample(range(self.size), count))}

    def packed(self, client_data=b""):
        powers = [pow(self.tau, i, self.r) for i in range(self.size + 3)]
        parts = [
            struct.pack("<2I", self.size, len(self.committed)),
            self.points(self.g2, [1, self.tau]),
            self.points(self.g1, [*self.basis, *powers, *self.logarithms]),
            *(self.scalars(column, "montgomery") for column in self.columns),
        ]
        return b"".join([*parts, client_data])

    def sparse_column(self, values):
        """The fields of a SparseColumn."""
        rows = struct.pack(f"<{len(values)}I", *values)
        return {"rows": {"data": rows}, "values": {"data": self.scalars(values.values())}}

    def wire_operands(self):
        """The fields of a CommitWiresRequest that the witness decides, but for its committed columns."""
        wires = zip(("left", "right", "output"), self.wires, strict=True)
        operands = {name: {"data": self.scalars(wire)} for name, wire in wires}
        return operands | {"public_inputs": self.sparse_column(self.public)}

    def accepts(self, challenges, committed, wires, z, parts, linearized, opening):
        """Takes the points as bytes. Like gnark's verifier, it works out the linearized commitment by itself."""
        (beta, gamma, alpha, zeta, v), r, g, n = challenges, self.r, self.g1.generator, self.size
        claimed = [int.from_bytes(value, "little") for value in (*linearized.values, linearized.shifted_value)]
        lin, a, b, c, s1, s2, *qcp, shifted = claimed
        at_zeta, z = self.lagrange(zeta), self._point(z)
        two = (a + beta * s1 + gamma) * (b + beta * s2 + gamma) * shifted
        three = prod(wire + beta * self.generator**k * zeta + gamma for k, wire in enumerate((a, b, c)))
        public = sum(value * at_zeta[row] for row, value in self.public.items())
        fixed = dot([a, b, a * b, c, 1, 0, 0, alpha * beta * two], self.logarithms[:8])
        commitment = self._sum(
            (fixed, g),
            (alpha**2 * at_zeta[0] - alpha * three, z),
            *zip(qcp, map(self._point, committed), strict=True),
            *(((1 - pow(zeta, n, r)) * pow(zeta, k * (n + 2), r), self._point(h)) for k, h in enumerate(parts)),
        )
        powers = [v**i for i in range(len(claimed) - 1)]
        known = dot(powers[4:], self.logarithms[5:7] + self.logarithms[8:]) - dot(powers, claimed[:-1])
        folded = self._sum((1, commitment), *zip(powers[1:4], map(self._point, wires), strict=True), (known, g))
        return (
            (lin + public + alpha * two * (c + gamma) - alpha**2 * at_zeta[0]) % r == 0
            and commitment == self._point(linearized.commitment)
            and folded == self._sum((self.tau - zeta, self._point(opening)))
            and self._sum((1, z), (-shifted, g))
            == self._sum((self.tau - self.root * zeta, self._point(linearized.shifted_opening)))
        )

    def _sum(self, *terms):
        return reduce(self.g1.add, (self.g1.mul(weight % self.r, point) for weight, point in terms))

    def _point(self, data):
        half = len(data) // 2
        return (int.from_bytes(data[:half], "little"), int.from_bytes(data[half:], "little")) if any(data) else None
