"""The discrete Fourier transform, by halving."""

GENERATORS = {
    "bn254.fr": 5,
    "bls12-381.fr": 7,
    "bls12-377.fr": 22,
    "bls12-377.fq": 15,
    "pallas.fr": 5,
    "vesta.fr": 5,
    "babybear": 31,
    "koalabear": 3,
    "goldilocks": 7,
}


def evaluate(coefficients, root, p, coset=1):
    """At coset * root^i."""
    if len(coefficients) == 1:
        return list(coefficients)
    even, odd = (evaluate(coefficients[start::2], root * root % p, p, coset * coset % p) for start in (0, 1))
    values, x = [], coset
    for e, o in zip(even * 2, odd * 2, strict=True):
        values.append((e + x * o) % p)
        x = x * root % p
    return values


def in_order(values, order):
    """As they stand for "n", and bit-reversed for "r"."""
    if order == "n" or len(values) == 1:
        return list(values)
    return in_order(values[0::2], order) + in_order(values[1::2], order)
