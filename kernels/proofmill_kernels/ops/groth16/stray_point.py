"""Computes the point that snarkjs puts into a circuit hash past the end of the H bases.

For a domain of n points it is tau^(2 n - 1) - tau^(n - 1). A .ptau file of just that power ends before tau^(2 n - 1),
and snarkjs then takes the file's next bytes for it. Those are on no curve and exceed the modulus, so the result depends
on the formula and on where its words overflow. Only the hash is affected, but `snarkjs zkey verify` needs it to match.
"""

from dataclasses import dataclass

from proofmill_kernels.params import Field


@dataclass(frozen=True)
class _Residue:
    """A number of the field's width in Montgomery arithmetic that corrects each result by at most one modulus."""

    field: Field
    value: int

    def __add__(self, other: "_Residue") -> "_Residue":
        return self._corrected(self.value + other.value)

    def __sub__(self, other: "_Residue") -> "_Residue":
        difference = self.value - other.value
        return self._wrapped(difference + self.field.modulus if difference < 0 else difference)

    def __mul__(self, other: "_Residue") -> "_Residue":
        q, radix, product = self.field.modulus, self.field.radix, self.value * other.value
        return self._corrected((product + -product * pow(q, -1, radix) % radix * q) // radix)

    def doubled(self) -> "_Residue":
        return self + self

    def plain(self) -> int:
        return self.value * pow(self.field.radix, -1, self.field.modulus) % self.field.modulus

    def _corrected(self, value: int) -> "_Residue":
        return self._wrapped(value - self.field.modulus if value >= self.field.modulus else value)

    def _wrapped(self, value: int) -> "_Residue":
        return _Residue(self.field, value % self.field.radix)


def stray_difference(field: Field, stray: bytes, point: bytes) -> bytes:
    """Returns `stray` less a finite point, big-endian, by the addition mmadd-2007-bl. Both come in Montgomery form."""
    q, size = field.modulus, field.nbytes
    x1, y1, x2, y2 = (
        _Residue(field, int.from_bytes(part, "little"))
        for data in (stray, point)
        for part in (data[:size], data[size:])
    )
    y2 = _Residue(field, 0) - y2
    if any(stray):
        h, r = x2 - x1, (y2 - y1).doubled()
        i = (h * h).doubled().doubled()
        j, v = h * i, x1 * i
        x3 = r * r - j - v.doubled()
        y3 = (v - x3) * r - (y1 * j).doubled()
        inverse = pow(h.doubled().plain(), q - 2, q)
    else:
        x3, y3, inverse = x2, y2, 1
    return b"".join((n % q).to_bytes(size, "big") for n in (x3.plain() * inverse**2, y3.plain() * inverse**3))
