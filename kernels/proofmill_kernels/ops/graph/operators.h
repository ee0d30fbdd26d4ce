// circom's operators, on plain integers below the modulus. Most signals of large circuits are bits, for which
// Montgomery form would cost a conversion at every shift, mask and comparison.

#include "field.h"

INLINE fe from_word(u64 word) {
    fe a = {{(u32)word, (u32)(word >> 32)}};
    return a;
}

INLINE bool is_word(fe a) {
    a.words[0] = 0;
    return fe_is_zero(a);
}

INLINE bool is_negative(fe a) { return integer_less(fe_half_modulus(), a); }

INLINE bool signed_less(fe a, fe b) { return is_negative(a) == is_negative(b) ? integer_less(a, b) : is_negative(a); }

INLINE fe product(fe a, fe b) {
    if (is_word(a) && is_word(b)) return from_word((u64)a.words[0] * b.words[0]);
    if (is_word(a) && a.words[0] < 2) return a.words[0] ? b : a;
    if (is_word(b) && b.words[0] < 2) return b.words[0] ? a : b;
    return fe_mul(fe_from_plain(a), b);
}

// Keeps as many bits as the modulus has, and reduces what is left.
INLINE fe masked(fe a) {
    a.words[WORDS - 1] &= ~0u >> leading_zeros(fe_modulus().words[WORDS - 1]);
    if (!fe_is_reduced(a)) integer_subtract(&a, fe_modulus());
    return a;
}

// The 32 bits from `bit` on, of which those outside the number are zero.
INLINE u32 bits_at(const fe *a, i32 bit) {
    i32 word = bit >> 5;
    u64 low = (u32)word < WORDS ? a->words[word] : 0, high = (u32)(word + 1) < WORDS ? a->words[word + 1] : 0;
    return (u32)((high << 32 | low) >> (bit & 31));
}

// A negative count shifts the other way.
INLINE fe shifted(fe a, fe count, bool is_left) {
    if (is_negative(count)) count = fe_neg(count), is_left = !is_left;
    if (!is_word(count) || count.words[0] >= 32 * WORDS) return fe_zero();
    i32 first = is_left ? -(i32)count.words[0] : (i32)count.words[0];
    fe result;
    UNROLL for (int i = 0; i < WORDS; i++)
        result.words[i] = bits_at(&a, first + 32 * i);
    return masked(result);
}

// Long division of integers, which gives the quotient or the remainder. Both are zero if b is.
NOINLINE fe divided(fe a, fe b, bool wants_remainder) {
    fe quotient = fe_zero(), remainder = fe_zero();
    if (fe_is_zero(b)) return b;
    if (is_word(a) && is_word(b)) return from_word(wants_remainder ? a.words[0] % b.words[0] : a.words[0] / b.words[0]);
    for (u32 bit = integer_bit_length(&a); bit-- > 0;) {
        integer_add(&remainder, remainder);
        remainder.words[0] |= integer_bit(&a, bit);
        if (!integer_less(remainder, b)) {
            integer_subtract(&remainder, b);
            quotient.words[bit / 32] |= 1u << bit % 32;
        }
    }
    return wants_remainder ? remainder : quotient;
}

// The square root that is not negative, by Tonelli and Shanks's method, or zero if there is none.
NOINLINE fe square_root(fe plain) {
    const fe one = fe_one(), half = fe_half_modulus(), a = fe_from_plain(plain);
    if (!fe_equal(fe_pow(a, half), one)) return fe_zero();
    fe odd = half, nonresidue = one;
    u32 order = 1;
    for (; !integer_bit(&odd, 0); order++) integer_take_bits(&odd, 1);
    while (fe_equal(fe_pow(nonresidue, half), one)) nonresidue = fe_add(nonresidue, one);

    // Throughout, root^2 = a error, and the error's order is less than the generator's, which is 2^order.
    fe generator = fe_pow(nonresidue, odd), error = fe_pow(a, odd);
    integer_take_bits(&odd, 1);
    fe root = fe_mul(a, fe_pow(a, odd));
    for (; order > 1; order--) {
        fe sign = error, squared = fe_square(generator);
        for (u32 i = 2; i < order; i++) sign = fe_square(sign);
        if (!fe_equal(sign, one)) root = fe_mul(root, generator), error = fe_mul(error, squared);
        generator = squared;
    }
    root = fe_to_plain(root);
    return is_negative(root) ? fe_neg(root) : root;
}
