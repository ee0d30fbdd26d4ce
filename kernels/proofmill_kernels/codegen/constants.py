"""The numbers that Python and the kernels must agree on. The prelude defines each for C, as LAYOUT_PADDED and so on."""

from enum import IntEnum, IntFlag


class Layout(IntFlag):
    """How an encoding differs from plain little-endian."""

    BIG_ENDIAN = 1
    MONTGOMERY = 2
    IMAGINARY_FIRST = 4
    PADDED = 8
    COMPRESSED = 16


class Check(IntEnum):
    """How much is verified of a point, beyond the range of its coordinates."""

    NONE = 0
    CURVE = 1
    SUBGROUP = 2


class Flaw(IntEnum):
    """What a kernel can find wrong with an element."""

    NOT_REDUCED = 1
    OFF_CURVE = 2
    OUTSIDE_SUBGROUP = 3
    PADDING = 4
    FLAGS = 5


class Ntt(IntFlag):
    """What one pass of a transform does."""

    UPWARD = 1
    """From bit-reversed order to natural."""
    INVERSE = 2
    """With the inverse root. It does not divide by the size."""
    ODD_COSET = 4
    """Going down, evaluates at the odd points of the domain twice as large, whose twiddles it needs."""
    SCALE_INPUT = 8
    SCALE_OUTPUT = 16
    REVERSE_OUTPUT = 32


FLAW_BITS = 3
"""A kernel reports index << FLAW_BITS | flaw, in 32 bits."""
