"""The fields, groups and hashes by name, with the parameters that the client needs to pack and unpack integers."""

from dataclasses import dataclass
from typing import TypeVar

from proofmill._core import lazy
from proofmill._errors import InvalidInput

T = TypeVar("T")


@dataclass(frozen=True)
class FieldSpec:
    """A prime field, given by its name and modulus."""

    name: str
    modulus: int

    @lazy.attribute
    def nbytes(self) -> int:
        """The size of a packed element, which is a whole number of 32-bit words."""
        return -(-self.modulus.bit_length() // 32) * 4


@dataclass(frozen=True)
class GroupSpec:
    """An elliptic-curve group, given by its name, its base field and its scalar field."""

    name: str
    base: FieldSpec
    scalar: FieldSpec

    @lazy.attribute
    def degree(self) -> int:
        """The extension degree of a coordinate, which is 2 in G2 and otherwise 1."""
        return 2 if self.name.endswith(".g2") else 1

    @lazy.attribute
    def nbytes(self) -> int:
        """The size of an uncompressed affine point."""
        return 2 * self.degree * self.base.nbytes


Spec = FieldSpec | GroupSpec

_MODULI = {
    "bn254.fr": 0x30644E72E131A029B85045B68181585D2833E84879B9709143E1F593F0000001,
    "bn254.fq": 0x30644E72E131A029B85045B68181585D97816A916871CA8D3C208C16D87CFD47,
    "bls12-381.fr": 0x73EDA753299D7D483339D80809A1D80553BDA402FFFE5BFEFFFFFFFF00000001,
    "bls12-381.fq": 0x1A0111EA397FE69A4B1BA7B6434BACD764774B84F38512BF6730D2A0F6B0F6241EABFFFEB153FFFFB9FEFFFFFFFFAAAB,
    "bls12-377.fr": 0x12AB655E9A2CA55660B44D1E5C37B00159AA76FED00000010A11800000000001,
    "bls12-377.fq": 0x1AE3A4617C510EAC63B05C06CA1493B1A22D9F300F5138F1EF3622FBA094800170B5D44300000008508C00000000001,
    "pallas.fr": 0x40000000000000000000000000000000224698FC0994A8DD8C46EB2100000001,
    "vesta.fr": 0x40000000000000000000000000000000224698FC094CF91B992D30ED00000001,
    "grumpkin.fr": 0x30644E72E131A029B85045B68181585D97816A916871CA8D3C208C16D87CFD47,
    "babybear": 2**31 - 2**27 + 1,
    "koalabear": 2**31 - 2**24 + 1,
    "goldilocks": 2**64 - 2**32 + 1,
}
FIELDS = {name: FieldSpec(name, modulus) for name, modulus in _MODULI.items()}
GROUPS = {
    **{
        f"{curve}.{group}": GroupSpec(f"{curve}.{group}", FIELDS[f"{curve}.fq"], FIELDS[f"{curve}.fr"])
        for curve in ("bn254", "bls12-381", "bls12-377")
        for group in ("g1", "g2")
    },
    **{
        name: GroupSpec(name, FIELDS[base], FIELDS[f"{name}.fr"])
        for name, base in [("pallas", "vesta.fr"), ("vesta", "pallas.fr"), ("grumpkin", "bn254.fr")]
    },
}
CURVES = {name.removesuffix(".g2"): spec for name, spec in GROUPS.items() if spec.degree == 2}
"""The pairing-friendly curves, each mapped to its G2."""
HASHES = {f"{name}-poseidon2-{width}": FIELDS[name] for name in ("babybear", "koalabear") for width in (16, 24)}


def look_up(catalog: dict[str, T], name: str, what: str) -> T:
    """Returns the entry with this name, or raises an error that lists the valid names."""
    if not isinstance(name, str) or name not in catalog:
        raise InvalidInput(f"there is no {what} {name!r}; use one of {', '.join(catalog)}", f"UNKNOWN_{what.upper()}")
    return catalog[name]


def require_same(actual: Spec, expected: Spec, label: str) -> None:
    """Raises InvalidInput unless the two are the same field or group.

    Two names for one field, such as grumpkin.fr and bn254.fq, are the same field.
    """
    if actual is expected:
        return
    same_field = (
        isinstance(actual, FieldSpec) and isinstance(expected, FieldSpec) and actual.modulus == expected.modulus
    )
    if not same_field and actual != expected:
        raise InvalidInput(f"holds {actual.name} where {expected.name} is needed", "TYPE_MISMATCH", label=label)
