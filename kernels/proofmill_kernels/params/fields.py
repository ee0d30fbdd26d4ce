"""The prime fields."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

from proofmill_kernels.errors import InvalidInput

BN254_SEED = 0x44E992B44A6909F1
BLS12_381_SEED = -0xD201000000010000
BLS12_377_SEED = 0x8508C00000000001


@dataclass(frozen=True)
class Field:
    """A prime field, with the layout of its elements on a device."""

    name: str
    modulus: int
    generator: int | None = None
    """The multiplicative group's generator, as arkworks or Plonky3 chose it. It is None if the field has no NTT."""

    def __hash__(self) -> int:
        return hash(self.name)  # every lookup of a kernel hashes this, and the name is enough

    @cached_property
    def bits(self) -> int:
        return self.modulus.bit_length()

    @cached_property
    def words(self) -> int:
        """The number of 32-bit words in an element."""
        return -(-self.bits // 32)

    @cached_property
    def nbytes(self) -> int:
        return 4 * self.words

    @property
    def uses_montgomery(self) -> bool:
        """Whether elements are kept in Montgomery form. Our reduction needs a spare top bit, which Goldilocks lacks."""
        return self.bits < 32 * self.words

    @property
    def radix(self) -> int:
        """The Montgomery radix R, or 1 if there is none. On a device, x is held as x R mod p."""
        return 1 << (32 * self.words) if self.uses_montgomery else 1

    @property
    def two_adicity(self) -> int:
        return ((self.modulus - 1) & (1 - self.modulus)).bit_length() - 1

    def root_of_unity(self, bits: int) -> int:
        """Returns the default primitive root of unity of order 2^bits."""
        assert self.generator is not None
        return _root(self.generator, self.modulus, bits)

    def pack(self, values: Iterable[int]) -> bytes:
        """Encodes the values little-endian, after reducing them."""
        return b"".join((value % self.modulus).to_bytes(self.nbytes, "little") for value in values)

    def unpack(self, data: bytes) -> list[int]:
        """Decodes little-endian values, without reducing them."""
        return [int.from_bytes(data[i : i + self.nbytes], "little") for i in range(0, len(data), self.nbytes)]

    def to_internal(self, value: int) -> int:
        return value * self.radix % self.modulus

    def to_montgomery(self, data: bytes) -> bytes:
        """Converts little-endian elements, such as a point's coordinates, to the device's form."""
        return self.pack(value * self.radix for value in self.unpack(data))

    def from_montgomery(self, data: bytes) -> bytes:
        return self.pack(value * self._inverse_radix for value in self.unpack(data))

    @cached_property
    def _inverse_radix(self) -> int:
        return pow(self.radix, -1, self.modulus)


@cache
def _root(generator: int, modulus: int, bits: int) -> int:
    return pow(generator, (modulus - 1) >> bits, modulus)


def _bn(curve: str, z: int, generator: int) -> list[Field]:
    r = 36 * z**4 + 36 * z**3 + 18 * z**2 + 6 * z + 1
    return [Field(f"{curve}.fr", r, generator), Field(f"{curve}.fq", r + 6 * z**2)]


def _bls12(curve: str, z: int, generator: int, base_generator: int | None = None) -> list[Field]:
    r = z**4 - z**2 + 1
    return [Field(f"{curve}.fr", r, generator), Field(f"{curve}.fq", (z - 1) ** 2 * r // 3 + z, base_generator)]


_BN254 = _bn("bn254", BN254_SEED, 5)

FIELDS = {
    field.name: field
    for field in [
        *_BN254,
        *_bls12("bls12-381", BLS12_381_SEED, 7),
        *_bls12("bls12-377", BLS12_377_SEED, 22, 15),
        Field("pallas.fr", 2**254 + 0x224698FC0994A8DD8C46EB2100000001, 5),
        Field("vesta.fr", 2**254 + 0x224698FC094CF91B992D30ED00000001, 5),
        Field("grumpkin.fr", _BN254[1].modulus),
        Field("babybear", 2**31 - 2**27 + 1, 31),
        Field("koalabear", 2**31 - 2**24 + 1, 3),
        Field("goldilocks", 2**64 - 2**32 + 1, 7),
    ]
}


def field_named(name: str) -> Field:
    if name not in FIELDS:
        raise InvalidInput(f"there is no field {name[:40]!r}; the fields are {', '.join(FIELDS)}", "UNKNOWN_FIELD")
    return FIELDS[name]
