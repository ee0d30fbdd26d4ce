"""Writes a product of pairings as the list of Fq12 instructions that block_pairing.c runs."""

from enum import IntEnum
from functools import cache
from typing import NamedTuple

from proofmill_kernels.params.groups import Twist


class Opcode(IntEnum):
    """The instructions, each of which sets a target register from a left one and perhaps a right operand."""

    MULTIPLY = 0
    MULTIPLY_BY_LINE = 1
    """The right operand numbers a pair. The pairs take turns, and each turn uses the next line."""
    MULTIPLY_BY_MASK = 2
    CONJUGATE = 3
    FROBENIUS = 4
    INVERT = 5
    """The register must hold an element of Fq2."""


REGISTERS = 8
"""Register 0 starts as 1, and ends as the result."""


class Instructions(NamedTuple):
    """The instructions of a pairing product, at four bytes each."""

    code: bytes
    lines: int
    """The number of lines of each pair."""


@cache
def pairing_product(twist: Twist, pairs: int) -> Instructions:
    """Returns the instructions for a mask times the product of `pairs` pairings, to the same power as in pairing.c."""
    writer = _Writer(twist)
    lines = writer.miller_loops(pairs)
    writer.easy_power()
    if twist.is_bn:
        writer.hard_power_of_bn()
    else:
        writer.hard_power_of_bls12()
    writer.emit(Opcode.MULTIPLY_BY_MASK, _F, _F)
    return Instructions(bytes(writer.code), lines)


_F, _A, _B, _C, _D, _BASE, _INVERSE_BASE, _SPARE = range(REGISTERS)


def _signed_digits(number: int) -> list[int]:
    """Returns the non-adjacent form of a positive number from the top, without its leading 1."""
    triple = 3 * number
    return [(triple >> bit & 1) - (number >> bit & 1) for bit in range(triple.bit_length() - 2, 0, -1)]


class _Writer:
    """A list of instructions, with the steps of a pairing that append to it. Arguments are registers."""

    def __init__(self, twist: Twist) -> None:
        self.code = bytearray()
        self._twist = twist

    def emit(self, opcode: Opcode, target: int, left: int, right: int = 0) -> None:
        self.code += bytes([opcode, target, left, right])

    def miller_loops(self, pairs: int) -> int:
        """Runs the pairs' loops with their squarings shared, and returns the number of lines of each."""
        twist, before = self._twist, len(self.code)

        def multiply_by_lines(count: int) -> None:
            for pair in [*range(pairs)] * count:
                self.emit(Opcode.MULTIPLY_BY_LINE, _F, _F, pair)

        for digit in _signed_digits(6 * twist.seed + 2 if twist.is_bn else abs(twist.seed)):
            self._multiply(_F, _F, _F)
            multiply_by_lines(1 + abs(digit))
        if twist.is_bn:
            multiply_by_lines(2)
        elif twist.seed < 0:
            self.emit(Opcode.CONJUGATE, _F, _F)
        return self.code[before::4].count(Opcode.MULTIPLY_BY_LINE) // pairs

    def easy_power(self) -> None:
        """Raises f to (q^6 - 1)(q^2 + 1). Its inverse is the product of its other conjugates, over its norm to Fq2."""
        self.emit(Opcode.CONJUGATE, _A, _F)
        self._multiply(_B, _F, _A)
        self._frobenius(_C, _B, 2)
        self._frobenius(_D, _C, 2)
        self._multiply(_C, _C, _D)
        self._multiply(_B, _B, _C)
        self.emit(Opcode.INVERT, _B, _B)
        self._multiply(_F, _A, _A, _B, _C)
        self._frobenius(_A, _F, 2)
        self._multiply(_F, _F, _A)

    def hard_power_of_bn(self) -> None:
        two_z, six_z, six_zz, e = _A, _B, _C, _D
        self._power_by_seed(two_z, _F)
        self._multiply(two_z, two_z, two_z)
        self._multiply(six_z, two_z, two_z, two_z)
        self._power_by_seed(six_zz, six_z)
        self._power_by_seed(e, six_zz)
        self._multiply(e, e, e, six_zz, six_z)
        second, lowest = six_z, six_zz
        self._divide(second, e, two_z)
        self._multiply(lowest, six_zz, e, _F)
        self._divide(_F, second, _F)
        for digit in e, second, lowest:
            self._frobenius(_F, _F, 1)
            self._multiply(_F, _F, digit)

    def hard_power_of_bls12(self) -> None:
        for base in _F, _A:
            self._power_by_seed(_B, base)
            self._divide(_A, _B, base)
        self._power_by_seed(_B, _A)
        self._frobenius(_A, _A, 1)
        self._multiply(_A, _A, _B)
        self._power_by_seed(_B, _A)
        self._power_by_seed(_B, _B)
        self._divide(_B, _B, _A)
        self._frobenius(_A, _A, 2)
        self._multiply(_A, _A, _B, _F, _F)
        self._multiply(_F, _F, _A)

    def _multiply(self, target: int, left: int, *factors: int) -> None:
        for factor in factors:
            self.emit(Opcode.MULTIPLY, target, left, factor)
            left = target

    def _divide(self, target: int, left: int, right: int) -> None:
        """Divides in the cyclotomic subgroup, where the conjugate is the inverse."""
        self.emit(Opcode.CONJUGATE, _SPARE, right)
        self._multiply(target, left, _SPARE)

    def _frobenius(self, target: int, source: int, times: int) -> None:
        for left in [source] + [target] * (times - 1):
            self.emit(Opcode.FROBENIUS, target, left)

    def _power_by_seed(self, target: int, base: int) -> None:
        self.emit(Opcode.CONJUGATE, _INVERSE_BASE, base)
        self.emit(Opcode.CONJUGATE, _BASE, _INVERSE_BASE)
        sign = 1 if self._twist.seed > 0 else -1
        powers = {sign: _BASE, -sign: _INVERSE_BASE}
        left = powers[1]
        for digit in _signed_digits(abs(self._twist.seed)):
            self._multiply(target, left, left, *[powers[digit]] if digit else [])
            left = target
