"""The textbook group law on Python integers. Points are as the client spells them; None is infinity."""

import random
from dataclasses import dataclass
from functools import cached_property

from tests.reference.fields import MODULI


@dataclass(frozen=True)
class Fq2:
    """c0 + c1 u with u^2 = beta. Fq is the elements with c1 = 0."""

    c0: int
    c1: int
    q: int
    beta: int

    def like(self, c0, c1=0):
        return Fq2(c0 % self.q, c1 % self.q, self.q, self.beta)

    def __add__(self, other):
        return self.like(self.c0 + other.c0, self.c1 + other.c1)

    def __sub__(self, other):
        return self.like(self.c0 - other.c0, self.c1 - other.c1)

    def __mul__(self, other):
        return self.like(self.c0 * other.c0 + self.beta * self.c1 * other.c1, self.c0 * other.c1 + self.c1 * other.c0)

    def __truediv__(self, other):
        scale = pow(other.c0**2 - self.beta * other.c1**2, -1, self.q)
        return self * self.like(other.c0 * scale, -other.c1 * scale)

    def __pow__(self, exponent):
        result = self.like(1)
        for bit in f"{exponent:b}":
            result = result * result * self if bit == "1" else result * result
        return result


@dataclass(frozen=True)
class Curve:
    name: str
    q: int
    scalar_field: str
    b: int | tuple[int, int]
    cofactor: int = 1
    beta: int = 0

    @property
    def r(self):
        return MODULI[self.scalar_field]

    def lift(self, value):
        return Fq2(*(value if self.beta else (value % self.q, 0)), self.q, self.beta)

    def lower(self, element):
        return (element.c0, element.c1) if self.beta else element.c0

    def contains(self, point):
        x, y = map(self.lift, point)
        return y * y == x * x * x + self.lift(self.b)

    def neg(self, point):
        if point is None:
            return None
        y = self.lift(point[1])
        return point[0], self.lower(y.like(0) - y)

    def add(self, p, q):
        if p is None or q is None:
            return p or q
        if p == self.neg(q):
            return None
        x1, y1, x2, y2 = map(self.lift, (*p, *q))
        slope = x1.like(3) * x1 * x1 / (y1 + y1) if p == q else (y2 - y1) / (x2 - x1)
        x3 = slope * slope - x1 - x2
        return self.lower(x3), self.lower(slope * (x1 - x3) - y1)

    def mul(self, k, point):
        result = None
        for bit in f"{k:b}":
            result = self.add(result, result)
            if bit == "1":
                result = self.add(result, point)
        return result

    def random_point(self, rng):
        """Anywhere on the curve, so outside the subgroup where there is a cofactor."""
        while True:
            x = self._random_element(rng)
            y = self._square_root(x * x * x + self.lift(self.b), rng)
            if y is not None:
                return self.lower(x), self.lower(y)

    @cached_property
    def generator(self):
        """Any point of order r will do."""
        point = self.mul(self.cofactor, self.random_point(random.Random(self.name)))
        assert point is not None
        assert self.mul(self.r, point) is None
        return point

    def _random_element(self, rng):
        return Fq2(rng.randrange(self.q), rng.randrange(self.q) if self.beta else 0, self.q, self.beta)

    def _square_root(self, a, rng):
        """Tonelli and Shanks, in either field."""
        order, one = self.q ** (2 if self.beta else 1) - 1, a.like(1)
        if a ** (order // 2) != one:
            return None
        while (nonsquare := self._random_element(rng)) ** (order // 2) == one:
            pass
        twos = (order & -order).bit_length() - 1
        odd = order >> twos
        root, error, fix = a ** ((odd + 1) // 2), a**odd, nonsquare**odd
        for level in range(twos - 1, 0, -1):
            if error ** (1 << level - 1) != one:
                root, error = root * fix, error * fix * fix
            fix = fix * fix
        return root


def _bls12_cofactors(z):
    return (z - 1) ** 2 // 3, (z**8 - 4 * z**7 + 5 * z**6 - 4 * z**4 + 6 * z**3 - 4 * z**2 - 4 * z + 13) // 9


_BN, _381, _377 = MODULI["bn254.fq"], MODULI["bls12-381.fq"], MODULI["bls12-377.fq"]
_H381, _H377 = _bls12_cofactors(-0xD201000000010000), _bls12_cofactors(0x8508C00000000001)
_BN_TWIST = (
    19485874751759354771024239261021720505790618469301721065564631296452457478373,
    266929791119991161246907387137283842545076965332900288569378510910307636690,
)

CURVES = {
    curve.name: curve
    for curve in [
        Curve("bn254.g1", _BN, "bn254.fr", 3),
        Curve("bn254.g2", _BN, "bn254.fr", _BN_TWIST, 2 * _BN - MODULI["bn254.fr"], beta=-1),
        Curve("bls12-381.g1", _381, "bls12-381.fr", 4, _H381[0]),
        Curve("bls12-381.g2", _381, "bls12-381.fr", (4, 4), _H381[1], beta=-1),
        Curve("bls12-377.g1", _377, "bls12-377.fr", 1, _H377[0]),
        Curve("bls12-377.g2", _377, "bls12-377.fr", (0, -pow(5, -1, _377) % _377), _H377[1], beta=-5),
        Curve("pallas", MODULI["vesta.fr"], "pallas.fr", 5),
        Curve("vesta", MODULI["pallas.fr"], "vesta.fr", 5),
        Curve("grumpkin", MODULI["bn254.fr"], "grumpkin.fr", -17),
    ]
}
