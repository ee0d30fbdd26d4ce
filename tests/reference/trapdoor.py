"""What the reference setups share. They know their secrets, so their verifiers need no pairing."""

from tests.reference.curves import CURVES
from tests.reference.encodings import encode_elements, encode_points
from tests.reference.ntt import GENERATORS, evaluate


class Trapdoor:
    """A domain of rows and the secret tau. With a `mill`, that computes the points, which the reference is slow at."""

    def __init__(self, curve, size, rng, mill=None):
        self.curve, self.size, self.rng, self._mill = curve, size, rng, mill
        self.g1, self.g2, self.field = CURVES[f"{curve}.g1"], CURVES[f"{curve}.g2"], f"{curve}.fr"
        self.r, self.generator = self.g1.r, GENERATORS[self.field]
        self.root, self.tau = self.root_of(size), self.draw()

    def draw(self):
        return self.rng.randrange(1, self.r)

    def root_of(self, order):
        return pow(self.generator, (self.r - 1) // order, self.r)

    def inverse(self, number):
        return pow(number, -1, self.r)

    def lagrange(self, x, size=None):
        """The value at x of each polynomial that is 1 on one row and 0 on the others."""
        size = size or self.size
        powers = [pow(x, i, self.r) * self.inverse(size) for i in range(size)]
        return evaluate(powers, self.inverse(self.root_of(size)), self.r)

    def points(self, group, logarithms, encoding="montgomery"):
        logarithms = [number % self.r for number in logarithms]
        if self._mill and logarithms:
            points = self._mill.group(group.name).fixed_base(group.generator, logarithms).to_xy()
        else:
            points = [group.mul(number, group.generator) for number in logarithms]
        return encode_points(group, points, encoding)

    def scalars(self, numbers, encoding="le"):
        return encode_elements(self.field, [number % self.r for number in numbers], encoding)


def dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))
