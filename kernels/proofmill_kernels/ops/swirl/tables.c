// The operations on tables of extension elements that SWIRL's sumchecks share.
//
// A kernel that sums has `lanes` threads, each of which leaves a row of partial sums.

#include "extension.h"

// Adds up a matrix of `words` words into one of `count`, whose rows are as long.
KERNEL(256) void sum_rows(GLOBAL const fe *rows, u32 words, GLOBAL fe *out, u32 count) {
    FOR_GRID (i, count) {
        fe sum = fe_zero();
        for (u32 word = i; word < words; word += count) sum = fe_add(sum, rows[word]);
        out[i] = sum;
    }
}

// Without `exponents`, they count from 0.
KERNEL(128) void ext_powers(GLOBAL const ext *base, GLOBAL const u32 *exponents, GLOBAL ext *out, u32 count) {
    FOR_GRID (i, count) out[i] = ext_pow(*base, exponents ? exponents[i] : i);
}

// Writes eq of the point's last s coordinates from out[2^s] on, for every s.
KERNEL(128) void eq_suffixes(GLOBAL const ext *point, u32 bits, GLOBAL ext *out) {
    FOR_GRID (i, (2u << bits) - 1) {
        u32 length = 31 - leading_zeros(i + 1);
        out[i + 1] = eq_at(point + bits - length, length, i + 1);
    }
}

// Writes two short tables for each of some points, whose outer product is eq(point): that of its `low_bits` first
// coordinates, and that of the others. A point's first `squared` coordinates are its seed's repeated squares, and the
// rest are `tail`. Point s is weighted by gamma^(s + 1), if there is a gamma. `slope` is 1, or 2 for 1 - 2 x in place
// of 1 - x.
KERNEL(128) void eq_halves(GLOBAL const ext *seeds, u32 squared, GLOBAL const ext *tail, GLOBAL const ext *gamma,
                           u32 slope, u32 low_bits, u32 bits, GLOBAL ext *out, u32 count) {
    u32 low = 1u << low_bits, both = low + (1u << (bits - low_bits));
    FOR_GRID (i, count) {
        u32 point = i / both, entry = i % both;
        bool is_high = entry >= low;
        u32 index = is_high ? (entry - low) << low_bits : entry;
        ext x = ext_zero(), product = is_high && gamma ? ext_pow(*gamma, point + 1) : ext_one();
        NO_UNROLL for (u32 j = 0; j < (is_high ? bits : low_bits); j++) {
            x = j >= squared ? tail[j - squared] : j ? ext_mul(x, x) : seeds[point];
            if (is_high && j < low_bits) continue;
            product = ext_mul(product, index >> j & 1 ? x : ext_sub(ext_one(), slope == 2 ? ext_add(x, x) : x));
        }
        out[i] = product;
    }
}

// Multiplies a square matrix of the base field, in row-major order, by each of the vectors that lie end to end.
KERNEL(256) void matrix_products(GLOBAL const fe *matrix, u32 size, GLOBAL const ext *vectors, GLOBAL ext *out,
                                 u32 count) {
    FOR_GRID (i, count) {
        u32 row = i % size;
        ext sum = ext_zero();
        for (u32 k = 0; k < size; k++) sum = ext_add(sum, ext_scale(vectors[i - row + k], matrix[row * size + k]));
        out[i] = sum;
    }
}

// Replaces each chunk by its interpolant's value at the point whose Lagrange basis is given.
KERNEL(128) void fold_chunks(GLOBAL const ext *table, GLOBAL const ext *basis, u32 skip_bits, GLOBAL ext *out,
                             u32 count) {
    FOR_GRID (i, count) {
        ext sum = ext_zero();
        for (u32 y = 0; y < 1u << skip_bits; y++) sum = ext_add(sum, ext_mul(table[(i << skip_bits) + y], basis[y]));
        out[i] = sum;
    }
}

// Binds the lowest bit of a table's index.
KERNEL(256) void fold_pairs(GLOBAL const ext *table, GLOBAL const ext *x, GLOBAL ext *out, u32 count) {
    FOR_GRID (i, count) out[i] = ext_fold(table[2 * i], table[2 * i + 1], *x);
}

// One round of the sumcheck of a b: its values at 1 and 2.
KERNEL(256) void product_round(GLOBAL const ext *a, GLOBAL const ext *b, u32 pairs, GLOBAL ext *partials, u32 lanes) {
    FOR_GRID (lane, lanes) {
        ext at_one = ext_zero(), at_two = ext_zero();
        for (u32 i = lane; i < pairs; i += lanes) {
            ext x = a[2 * i + 1], y = b[2 * i + 1];
            at_one = ext_add(at_one, ext_mul(x, y));
            at_two = ext_add(at_two, ext_mul(ext_sub(ext_add(x, x), a[2 * i]), ext_sub(ext_add(y, y), b[2 * i])));
        }
        partials[2 * lane] = at_one;
        partials[2 * lane + 1] = at_two;
    }
}

// An index of all ones gives zero.
KERNEL(256) void gather_entries(GLOBAL const ext *table, GLOBAL const u32 *indices, GLOBAL ext *out, u32 count) {
    FOR_GRID (i, count) out[i] = ~indices[i] ? table[indices[i]] : ext_zero();
}
