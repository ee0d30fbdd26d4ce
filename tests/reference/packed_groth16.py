"""A random circuit with its Groth16 key, from Groth's paper, packed as docs/packed-keys.md says."""

import struct

from tests.reference.trapdoor import Trapdoor, dot


class PackedGroth16(Trapdoor):
    """Each row multiplies two sums of earlier signals into a new one.

    A commitment takes so many of the first private signals as `committed` says. One public signal is as good as another
    for its hash, which the service does not check.
    """

    def __init__(self, curve, size, rng, mill=None, *, reduction="libsnark", public=2, committed=()):
        super().__init__(curve, size, rng, mill)
        self.params, self.public = {"curve": curve, "reduction": reduction}, public
        self.witness = [1, *(self.draw() for _ in range(public + sum(committed) + 1))]
        self.coefficients, self.terms = [1, self.r - 1, self.draw()], []
        alpha, beta, gamma, delta, self.sigma = (self.draw() for _ in range(5))
        a, b, c = ([0] * (len(self.witness) + size) for _ in range(3))
        for row, weight in enumerate(self.lagrange(self.tau)):
            sums = [0, 0]
            for side in (0, 1, *rng.choices((0, 1), k=3)):
                signal, which = rng.randrange(len(self.witness)), rng.randrange(3)
                self.terms.append((2 * row + side, signal, which))
                sums[side] += self.coefficients[which] * self.witness[signal]
                (a, b)[side][signal] += self.coefficients[which] * weight
            c[len(self.witness)] = weight
            self.witness.append(sums[0] * sums[1] % self.r)
        rng.shuffle(self.terms)

        mixed = [beta * x + alpha * y + z for x, y, z in zip(a, b, c, strict=True)]
        first_free = 1 + public + sum(committed)
        self.committed = [range(start := 1 + public + sum(committed[:j]), start + n) for j, n in enumerate(committed)]
        self.known = [number * self.inverse(gamma) for number in mixed[:first_free]]
        private = [0] * sum(committed) + [number * self.inverse(delta) for number in mixed[first_free:]]
        if reduction == "libsnark":
            h = [pow(self.tau, i, self.r) * (pow(self.tau, size, self.r) - 1) for i in range(size - 1)]
        else:
            h = self.lagrange(self.tau, 2 * size)[1::2]
        bases = [self.known[i] * factor for some in self.committed for factor in (1, self.sigma) for i in some]
        self.head = struct.pack(
            f"<{6 + len(committed)}I", len(self.witness), public, size, 3, len(self.terms), len(committed), *committed
        )
        self.all_points = b"".join(
            [
                self.points(self.g1, [alpha, beta, delta]),
                self.points(self.g2, [beta, gamma, delta]),
                self.points(self.g1, [*self.known[: 1 + public], *a, *b]),
                self.points(self.g2, b),
                self.points(self.g1, [*private, *(number * self.inverse(delta) for number in h), *bases]),
            ]
        )

    def packed(self, client_data=b""):
        terms = b"".join(struct.pack("<3I", *term) for term in self.terms)
        return self.head + self.all_points + self.scalars(self.coefficients) + terms + client_data

    def commitment(self, signals):
        """The logarithm of the commitment to these signals."""
        return dot([self.known[i] for i in signals], [self.witness[i] for i in signals])
