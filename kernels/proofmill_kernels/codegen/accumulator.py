"""The accumulator in which generated PTX sums the word products of a multiplication and of a Montgomery reduction."""

from collections.abc import Sequence

from proofmill_kernels.codegen.assembly import Assembly, Word, chained


class Accumulator:
    """A sum of word products, kept as two numbers: the products that start at even words, and those at odd words.

    In each, the halves of a product fall on an aligned pair of registers, so that ptxas fuses `mad.lo.cc` and
    `madc.hi.cc` into one wide multiply-add.
    """

    def __init__(self, code: Assembly, start: Sequence[Word] = ()) -> None:
        self._code = code
        self._halves: tuple[dict[int, Word], dict[int, Word]] = (dict(enumerate(start)), {})

    def add_row(self, factor: Word, words: Sequence[Word], position: int, *, carry_in: bool = False) -> None:
        """Adds factor * words at `position`. The caller knows that the whole sum ends where this product does.

        A carry that comes in goes to the second word, and needs an even number of words.
        """
        top = position + len(words)
        # The products that reach the top word come first, so that the others' carry can join it. In a register of its
        # own, that carry would need a zero beside it for the next row.
        reaching = (len(words) - 1) % 2
        self._add_products(factor, words[reaching::2], position + reaching, top, carry_in)
        if self._add_products(factor, words[1 - reaching :: 2], position + 1 - reaching, top, carry=False):
            half = self._halves[(position + reaching) % 2]
            half[top] = self._code.emit("addc.u32", half[top], 0)

    def cancel_word(self, position: int, modulus: Sequence[int]) -> None:
        """Does one step of Montgomery reduction: adds the multiple of the modulus that clears the lowest word."""
        own, other = self._halves[position % 2], self._halves[1 - position % 2]
        carries = position in other
        if carries:
            own[position] = self._code.emit("add.cc.u32", own[position], other[position])
        multiple = self._code.emit("mul.lo.u32", own[position], -pow(modulus[0], -1, 2**32) % 2**32)
        self.add_row(multiple, modulus, position, carry_in=carries)

    def total(self, start: int, stop: int) -> list[Word]:
        even, odd = ([half.get(i, 0) for i in range(start, stop)] for half in self._halves)
        alone = next((i for i, pair in enumerate(zip(even, odd, strict=True)) if 0 not in pair), len(even))
        below = [x or y for x, y in zip(even[:alone], odd[:alone], strict=True)]
        return below + self._code.chain("add", even[alone:], odd[alone:])

    def _add_products(self, factor: Word, words: Sequence[Word], position: int, top: int, carry: bool) -> bool:
        """Adds a chain of products, each two words above the last, and returns whether a carry may come out."""
        half, emit = self._halves[position % 2], self._code.emit
        for word in words:
            low, high = half.get(position, 0), half.get(position + 1, 0)
            half[position] = emit(chained("mad.lo", carry_in=carry, carry_out=True), factor, word, low)
            # A product, a word and a carry always fit two words.
            carry = high != 0 and position + 1 < top
            half[position + 1] = emit(chained("mad.hi", carry_in=True, carry_out=carry), factor, word, high)
            position += 2
        return carry
