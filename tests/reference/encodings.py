"""The encodings, straight from their descriptions."""

from tests.reference.fields import MODULI, element_bytes


def encodings_of_field(name):
    return ["le", "be", "ethereum"] + ([] if name == "goldilocks" else ["montgomery"])


def encodings_of_group(name):
    extra = {"bn254": ["ethereum"], "bls12-381": ["ethereum", "zcash"]}.get(name.partition(".")[0], [])
    return ["le", "be", "montgomery", *extra]


def encode_elements(name, values, encoding):
    return b"".join(_number(value, MODULI[name], element_bytes(name), encoding) for value in values)


def encode_points(curve, points, encoding):
    return b"".join(_point(curve, point, encoding) for point in points)


def _number(value, modulus, size, encoding):
    if encoding == "montgomery":
        value = value * 256**size % modulus
    return value.to_bytes(size, "little" if encoding in ("le", "montgomery") else "big")


def _point(curve, point, encoding):
    size, degree = -(-curve.q.bit_length() // 64) * 8, 2 if curve.beta else 1
    x, y = ([0] * degree,) * 2 if point is None else (list(c) if curve.beta else [c] for c in point)
    if encoding == "zcash":
        packed = bytearray(b"".join(c.to_bytes(size, "big") for c in reversed(x)))
        leading = next((c for c in reversed(y) if c), 0)
        packed[0] |= 0x80 | (0x40 if point is None else 0) | (0x20 if 2 * leading > curve.q else 0)
        return bytes(packed)
    if encoding == "ethereum":
        x, y, size = (x[::-1], y[::-1], size) if curve.name.startswith("bn254") else (x, y, 64)
    return b"".join(_number(c, curve.q, size, encoding) for c in x + y)
