// The Poseidon2 permutation. The prelude gives its width, degree, rounds, constants and diagonal.

#include "field.h"

// The round constants of the full rounds, and then of the partial ones. Each is stored less p, so that adding it to an
// element gives the S-box its signed input with no reduction.
CONSTANT i32 round_constants[] = {ROUND_CONSTANTS};

// Adds a round constant and applies the S-box, x^3 or x^7.
INLINE fe add_and_raise(fe a, i32 constant_less_p) {
    i32 x = (i32)a.words[0] + constant_less_p, square = signed_product(x, x), cube = signed_product(square, x);
    return fe_of_signed(SBOX_DEGREE == 3 ? cube : signed_product(cube, signed_product(square, square)));
}

// The external linear layer: each four lanes are multiplied by the circulant matrix (2, 3, 1, 1), and then every lane
// gains the sum of the lanes that equal it modulo 4.
INLINE void mix_externally(fe *state) {
    fe sums[4];
    UNROLL for (int block = 0; block < WIDTH / 4; block++) {
        fe *x = state + 4 * block;
        fe front = fe_add(x[0], x[1]), back = fe_add(x[2], x[3]), all = fe_add(front, back);
        fe with_second = fe_add(all, x[1]), with_fourth = fe_add(all, x[3]);
        x[3] = fe_add(with_fourth, fe_double(x[0]));
        x[1] = fe_add(with_second, fe_double(x[2]));
        x[0] = fe_add(with_second, front);
        x[2] = fe_add(with_fourth, back);
        UNROLL for (int i = 0; i < 4; i++)
            sums[i] = block ? fe_add(sums[i], x[i]) : x[i];
    }
    UNROLL for (int i = 0; i < WIDTH; i++)
        state[i] = fe_add(state[i], sums[i % 4]);
}

// Returns a / 2^bits. As 2^bits divides p - 1, 2^-bits is -(p - 1) / 2^bits, so the low bits need only a short product.
INLINE fe halved(fe a, const int bits) {
    return fe_of_signed((i32)((a.words[0] >> bits) - (a.words[0] & ((1u << bits) - 1)) * ((MODULUS - 1) >> bits)));
}

// sum + a factor / 2^bits, where the factor is small.
INLINE fe plus_multiple(fe sum, fe a, const int factor, const int bits) {
    const int size = factor < 0 ? -factor : factor;
    fe multiple = bits ? halved(a, bits) : size == 1 ? a : fe_double(a);
    if (size > 2) multiple = fe_add(multiple, size == 3 ? a : multiple);
    return factor < 0 ? fe_sub(sum, multiple) : fe_add(sum, multiple);
}

INLINE void partial_round(fe *state, i32 constant_less_p) {
    fe sum = state[1]; // of the others first, which need not wait for the S-box
    UNROLL for (int i = 2; i < WIDTH; i++)
        sum = fe_add(sum, state[i]);
    state[0] = add_and_raise(state[0], constant_less_p);
    sum = fe_add(sum, state[0]);
#define MIX_LANE(i, factor, bits) state[i] = plus_multiple(sum, state[i], factor, bits);
    FOR_DIAGONAL(MIX_LANE)
}

// One copy of each kind of round, which keeps a kernel within the instruction cache.
INLINE void permute(fe *state) {
    mix_externally(state);
    NO_UNROLL for (int half_index = 0, used = 0; half_index < 2; half_index++) {
        NO_UNROLL for (int round = 0; round < FULL_ROUNDS / 2; round++, used += WIDTH) {
            UNROLL for (int i = 0; i < WIDTH; i++)
                state[i] = add_and_raise(state[i], round_constants[used + i]);
            mix_externally(state);
        }
        NO_UNROLL for (int round = 0; round < PARTIAL_ROUNDS && !half_index; round++)
            partial_round(state, round_constants[FULL_ROUNDS * WIDTH + round]);
    }
}
