// The element-wise steps of a PLONK proof, over the scalar field. Columns of 2^size_bits rows lie end to end.

#include "field.h"

#define WIRES 3

// The columns of a key, as in key.py, and of a proof, as in proof.py. The circuit's commitments add one each to both.
enum { QL, QR, QM, QO, QK, SIGMA, FIRST_ROW = SIGMA + WIRES, QCP };
enum { GRAND_PRODUCT = WIRES, PUBLIC_INPUTS, COMMITTED };

typedef struct {
    fe beta, gamma;
    fe labels[WIRES]; // beta g^k times the coset's shift, where g^k w^i is the name of row i of wire k
} permutation_challenges;

typedef struct {
    permutation_challenges permutation;
    fe alpha;
    fe inverse_vanishing; // 1 / (x^n - 1), which is the same all over a coset
} quotient_challenges;

// Returns w to the power of a position's bit reversal. Positions 2 k and 2 k + 1 are half a turn apart.
INLINE fe root_power(GLOBAL const fe *twiddles, u32 position) {
    fe power = twiddles[position / 2];
    return position & 1 ? fe_neg(power) : power;
}

// The rows must be distinct.
KERNEL(256) void add_at_rows(GLOBAL fe *column, GLOBAL const u32 *rows, GLOBAL const fe *values, u32 count) {
    FOR_GRID (i, count) column[rows[i]] = fe_add(column[rows[i]], values[i]);
}

// Reduces polynomials of `length` coefficients modulo X^n - c.
KERNEL(256) void reduce_polynomials(GLOBAL const fe *polynomials, u32 length, GLOBAL const fe *c, GLOBAL fe *out,
                                    u32 count, u32 size_bits) {
    u32 size = 1u << size_bits;
    FOR_GRID (i, count) {
        GLOBAL const fe *terms = polynomials + (i >> size_bits) * length + (i & (size - 1));
        u32 block = (length - 1 - (i & (size - 1))) >> size_bits;
        fe sum = terms[block << size_bits];
        NO_UNROLL while (block-- > 0)
            sum = fe_add(fe_mul(sum, *c), terms[block << size_bits]);
        out[i] = sum;
    }
}

// Computes each row's product of (wire + beta name + gamma). The names are `sigmas` or, without those, the rows' own.
KERNEL(256) void permutation_factors(GLOBAL const fe *wires, GLOBAL const fe *sigmas, GLOBAL const fe *twiddles,
                                     GLOBAL const permutation_challenges *challenges, GLOBAL fe *out, u32 size_bits) {
    u32 size = 1u << size_bits;
    FOR_GRID (i, size) {
        fe product = fe_one(), x = sigmas ? product : root_power(twiddles, reversed(i, size_bits));
        NO_UNROLL for (u32 k = 0; k < WIRES; k++) {
            fe name = fe_mul(sigmas ? sigmas[k * size + i] : x, sigmas ? challenges->beta : challenges->labels[k]);
            product = fe_mul(product, fe_add(fe_add(wires[k * size + i], challenges->gamma), name));
        }
        out[i] = product;
    }
}

// Computes the quotient on one coset of the rows, from the key's and the proof's values there, all bit-reversed.
KERNEL(128) void plonk_quotient(GLOBAL const fe *key, GLOBAL const fe *proof, u32 commitments,
                                GLOBAL const fe *twiddles, GLOBAL const quotient_challenges *challenges, GLOBAL fe *out,
                                u32 size_bits) {
    u32 size = 1u << size_bits;
    GLOBAL const permutation_challenges *permutation = &challenges->permutation;
    FOR_GRID (i, size) {
        GLOBAL const fe *fixed = key + i, *own = proof + i;
        u32 next = reversed((reversed(i, size_bits) + 1) & (size - 1), size_bits);
        fe x = root_power(twiddles, i), before = own[GRAND_PRODUCT * size], after = proof[GRAND_PRODUCT * size + next];
        fe start = fe_mul(fe_sub(before, fe_one()), fixed[FIRST_ROW * size]);
        NO_UNROLL for (u32 k = 0; k < WIRES; k++) {
            fe wire = fe_add(own[k * size], permutation->gamma);
            before = fe_mul(before, fe_add(wire, fe_mul(permutation->labels[k], x)));
            after = fe_mul(after, fe_add(wire, fe_mul(permutation->beta, fixed[(SIGMA + k) * size])));
        }
        fe sum = fe_mul(challenges->alpha, fe_add(fe_sub(after, before), fe_mul(challenges->alpha, start)));

        fe right = own[size];
        sum = fe_add(sum, fe_mul(own[0], fe_add(fixed[QL * size], fe_mul(fixed[QM * size], right))));
        sum = fe_add(sum, fe_add(fe_mul(fixed[QR * size], right), fe_mul(fixed[QO * size], own[2 * size])));
        sum = fe_add(sum, fe_add(fixed[QK * size], own[PUBLIC_INPUTS * size]));
        NO_UNROLL for (u32 j = 0; j < commitments; j++)
            sum = fe_add(sum, fe_mul(fixed[(QCP + j) * size], own[(COMMITTED + j) * size]));
        out[i] = fe_mul(sum, challenges->inverse_vanishing);
    }
}
