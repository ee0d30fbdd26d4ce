// The steps of WHIR that are no sumcheck, NTT or hash.

#include "extension.h"

// Adds a combination of the columns of a matrix to a table.
KERNEL(256) void add_columns(GLOBAL const fe *matrix, u32 width, GLOBAL const ext *scales, GLOBAL ext *table,
                             u32 height) {
    FOR_GRID (row, height) {
        ext sum = table[row];
        for (u32 column = 0; column < width; column++)
            sum = ext_add(sum, ext_scale(scales[column], matrix[column * height + row]));
        table[row] = sum;
    }
}

// Adds the eq tables of some points, which eq_halves has factored, to `count` entries of a table from `first` on.
KERNEL(256) void add_eq_tables(GLOBAL const ext *halves, u32 points, u32 low_bits, u32 bits, GLOBAL ext *table,
                               u32 first, u32 count) {
    u32 low = 1u << low_bits, both = low + (1u << (bits - low_bits));
    FOR_GRID (i, count) {
        u32 entry = first + i;
        ext sum = table[entry];
        for (u32 at = 0; at < points * both; at += both)
            sum = ext_add(sum, ext_mul(halves[at + (entry & (low - 1))], halves[at + low + (entry >> low_bits)]));
        table[entry] = sum;
    }
}

// Evaluates a polynomial whose coefficients are the rows of a matrix of four columns, by Horner's rule in x^lanes.
// The lanes divide the rows.
KERNEL(128) void evaluate_rows(GLOBAL const fe *matrix, u32 height, GLOBAL const ext *x, GLOBAL ext *partials,
                               u32 lanes) {
    FOR_GRID (lane, lanes) {
        ext stride = ext_pow(*x, lanes), sum = ext_zero();
        for (u32 step = height / lanes; step-- > 0;) {
            ext coefficient;
            UNROLL for (u32 k = 0; k < 4; k++)
                coefficient.lanes[k] = matrix[k * height + step * lanes + lane];
            sum = ext_add(ext_mul(sum, stride), coefficient);
        }
        partials[lane] = ext_mul(sum, ext_pow(*x, lane));
    }
}

// Turns samples into queries of `bits` bits, and gives the power of `root` that each stands for.
KERNEL(128) void take_queries(GLOBAL const fe *samples, u32 bits, u32 root, GLOBAL u32 *queries, GLOBAL ext *points,
                              u32 count) {
    FOR_GRID (i, count) {
        queries[i] = fe_to_plain(samples[i]).words[0] & ((1u << bits) - 1);
        points[i] = ext_of(fe_pow(fe_of(root), fe_of(queries[i])));
    }
}
