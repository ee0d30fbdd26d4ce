"""BabyBear's quartic extension on the host, for the self-tests and for naming a bus that is out of balance."""

from collections.abc import Iterable, Sequence

from proofmill_kernels.ops.swirl.parameters import FIELD

Element = Sequence[int]
Fraction = tuple[Element, Element]

_NONRESIDUE = 11  # as in extension.h


def of(value: int) -> Element:
    return [value % FIELD.modulus, 0, 0, 0]


def add(*terms: Element) -> Element:
    return [sum(coefficients) % FIELD.modulus for coefficients in zip(of(0), *terms, strict=True)]


def negate(a: Element) -> Element:
    return [-coefficient % FIELD.modulus for coefficient in a]


def multiply(a: Element, b: Element) -> Element:
    return [sum(a[i] * b[k - i] * (_NONRESIDUE if i > k else 1) for i in range(4)) % FIELD.modulus for k in range(4)]


def sum_of_fractions(fractions: Iterable[Fraction]) -> Fraction:
    numerator, denominator = of(0), of(1)
    for p, q in fractions:
        numerator, denominator = add(multiply(numerator, q), multiply(p, denominator)), multiply(denominator, q)
    return numerator, denominator
